"""Changed files and codebases, made from text."""

import difflib
import re

from reviewbot.core.change import Edit, FileChange, SourceFile
from reviewbot.core.text import split_lines


def source(path, new, old=None, old_path=None):
    """Builds a changed file. `new` or `old` is None if the file is absent on that side."""
    matcher = difflib.SequenceMatcher(None, split_lines(old or ""), split_lines(new or ""), autojunk=False)
    edits = tuple(
        Edit(range(a + 1, b + 1), range(c + 1, d + 1))
        for tag, a, b, c, d in matcher.get_opcodes()
        if tag != "equal"
    )
    status = "added" if old is None else "deleted" if new is None else "renamed" if old_path else "modified"
    modes = [None if text is None else "100644" for text in (old, new)]
    change = FileChange(path, old_path or path, status, *modes, None, None, edits)
    return SourceFile(change, old or "", new or "")


class Tree:
    """A `Codebase` that finds words as `git grep -w -F` does."""

    def __init__(self, files):
        self.files = {path: text for path, text in files.items() if text is not None}
        self.searches = []

    def text(self, path):
        return self.files.get(path)

    def files_with(self, words, among=bool):
        self.searches.append(set(words))
        patterns = {word: re.compile(rf"(?<!\w){re.escape(word)}(?!\w)", re.ASCII) for word in words}
        found = {
            path: {word for word in words if word in text and patterns[word].search(text)}
            for path, text in self.files.items()
            if among(path)
        }
        return {path: held for path, held in found.items() if held}
