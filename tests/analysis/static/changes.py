"""A change held in memory, as the static reviewer gets it."""

import re
from difflib import SequenceMatcher

from reviewbot.analysis.static import check
from reviewbot.core.change import Edit, FileChange, SourceFile
from reviewbot.core.text import split_lines
from reviewbot.storage.library import Library


class Tree:
    def __init__(self, files):
        self.files = files

    def text(self, path):
        return self.files.get(path)

    def files_with(self, words):
        return [
            path for path, text in self.files.items() if not set(words).isdisjoint(re.findall(r"\w+", text))
        ]


def source_file(path, old, new, old_path=None):
    steps = SequenceMatcher(None, split_lines(old or ""), split_lines(new or ""), False).get_opcodes()
    edits = tuple(
        Edit(range(a + 1, b + 1), range(c + 1, d + 1)) for tag, a, b, c, d in steps if tag != "equal"
    )
    status = "added" if old is None else "deleted" if new is None else "renamed" if old_path else "modified"
    modes = [None if text is None else "100644" for text in (old, new)]
    return SourceFile(
        FileChange(path, old_path or path, status, *modes, None, None, edits), old or "", new or ""
    )


def review(old, new, *, rules=None, language="en", renames=None, **options):
    """`new` holds the changed files, with None for a deleted one. `renames` maps new paths to old ones."""
    renames = renames or {}
    files = [
        source_file(path, old.get(renames.get(path, path)), new[path], renames.get(path)) for path in new
    ]
    tree = {
        path: text for path, text in (old | new).items() if text is not None and path not in renames.values()
    }
    return check(files, Tree(tree), Library(rules), language, **options)
