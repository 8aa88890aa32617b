"""Parses syntax trees with ast-grep, and caches them."""

from functools import lru_cache

from ast_grep_py import SgNode, SgRoot

# Larger files are data or bundles, and a tree takes about forty times the memory of its text.
MAX_PARSED_CHARACTERS = 1_000_000


@lru_cache(maxsize=64)
def parse(text: str, language: str) -> SgNode:
    """Parses the text in `language`, which is one of `languages.LANGUAGES`."""
    return SgRoot(text, language).root()


def text_of(node: SgNode, field: str) -> str:
    child = node.field(field)
    return child.text() if child else ""


def children_of(node: SgNode, field: str) -> list[SgNode]:
    child = node.field(field)
    return child.named_children() if child else []


def kind_of(node: SgNode | None) -> str:
    return node.kind() if node else ""


def lines_of(node: SgNode) -> range:
    place = node.range()
    ends_with_line_break = place.end.column == 0 and place.end.line > place.start.line
    return range(place.start.line + 1, place.end.line + (1 if ends_with_line_break else 2))
