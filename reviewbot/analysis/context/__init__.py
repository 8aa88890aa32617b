"""The code outside a diff that a reviewer needs in order to judge it."""

import gc
from collections import defaultdict
from collections.abc import Sequence

from reviewbot.analysis.context.finder import Finder
from reviewbot.analysis.context.search import Search
from reviewbot.analysis.context.selection import ContextSelector, Excerpt, FileContext, Omission
from reviewbot.core.change import Codebase, SourceFile

__all__ = ["Excerpt", "FileContext", "Omission", "gather"]

_MANY_FILES = 300


def gather(files: Sequence[SourceFile], codebase: Codebase) -> dict[str, FileContext]:
    """Each file's context, by path, from one search of the codebase.

    Pass the whole change: lines that any of its files adds are not offered as excerpts. Apart from that,
    a file's context does not depend on the other files.
    """
    contexts = _contexts(files, codebase)
    if len(files) > _MANY_FILES:
        gc.collect()  # A file and its declarations refer to each other, so only a collection frees them.
    return contexts


def _contexts(files: Sequence[SourceFile], codebase: Codebase) -> dict[str, FileContext]:
    selectors = {file.path: ContextSelector(file) for file in files}
    words: dict[str, set[str]] = defaultdict(set)
    for selector in selectors.values():
        words[selector.new.language] |= selector.words
    search = Search(codebase, words, {path: selector.new for path, selector in selectors.items()})
    finder = Finder(search, {file.path: file.change.added for file in files})
    return {path: selector.context(finder) for path, selector in selectors.items()}
