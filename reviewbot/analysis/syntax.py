"""Syntax trees, parsed once for all who need them."""

from functools import lru_cache

from ast_grep_py import SgNode, SgRoot

# Larger files are data or bundles, and a tree takes about forty times the memory of its text.
MAX_PARSED_CHARACTERS = 1_000_000


@lru_cache(maxsize=64)
def parse(text: str, language: str) -> SgNode:
    """`language` is one of `languages.LANGUAGES`."""
    return SgRoot(text, language).root()
