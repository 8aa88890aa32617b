"""Which changed lines of a file reached a reviewer, by git and the prompts that the engine recorded."""

import difflib
import itertools
import json
import re
from pathlib import Path

_ROW = re.compile(r"(?m)^(\d+) [-+|] (.*)$")
_PLACEHOLDER = re.compile(r"REDACTED_SECRET(?:_[0-9a-f]{8})?")
# A longer line may be wrapped over several rows, so it is looked for in pieces.
_ONE_ROW, _PIECE = 500, 100
# How much of the text beside a placeholder shows where it stands in a long line.
_CONTEXT = 20


class Prompts:
    """The numbered lines of code in a set of prompts."""

    def __init__(self, texts):
        rows = [(int(number), row.strip()) for text in texts for number, row in _ROW.findall(text)]
        self._rows = {row for _, row in rows}
        self._joined = "".join(row for _, row in rows).replace(" ", "")
        self._masked = {
            (number, *_PLACEHOLDER.split(row)) for number, row in rows if _PLACEHOLDER.search(row)
        }

    def hold(self, number, line):
        """Whether a prompt has this line, even masked or wrapped over several rows."""
        line = line.strip()
        if not line or line in self._rows:
            return True
        for row_number, *parts in self._masked:
            # A row that is nothing but a placeholder would stand for any line.
            if (any(parts) or row_number == number) and re.fullmatch(".+".join(map(re.escape, parts)), line):
                return True
        return len(line) > _ONE_ROW and all(map(self._holds_whole, self._between_masked_values(line)))

    def _between_masked_values(self, line):
        for _, *parts in self._masked:
            for before, after in itertools.pairwise(parts):
                start, end = re.escape(before[-_CONTEXT:]) or "^", re.escape(after[:_CONTEXT]) or "$"
                if before or after:
                    line = re.sub(f"({start}).{{1,{_ONE_ROW}}}?({end})", "\\1\n\\2", line)
        return line.split("\n")

    def _holds_whole(self, text):
        text = text.replace(" ", "")
        starts = [*range(0, len(text) - _PIECE, _PIECE), max(0, len(text) - _PIECE)]
        return all(text[start : start + _PIECE] in self._joined for start in starts)


def changed_lines(project, folder, before, after, old_path, path):
    """The added and removed lines, with their numbers. Raises `LookupError` if git cannot give them."""

    def git(*words):
        if (result := project.call("git", *words, cwd=folder)).code:
            raise LookupError(result.err.strip())
        return result.out

    entries = [
        git("ls-tree", tree, "--", name).split()[1:3] for tree, name in ((before, old_path), (after, path))
    ]
    if any(entry[:1] == ["commit"] for entry in entries):
        yield from _in_submodule(project, Path(folder, path), entries)
        return
    old, new = (_lines(path, git("cat-file", "blob", entry[1])) if entry else [] for entry in entries)
    for kind, *span in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind != "equal":
            yield from enumerate(old[span[0] : span[1]], span[0] + 1)
            yield from enumerate(new[span[2] : span[3]], span[2] + 1)


def _in_submodule(project, folder, entries):
    """The changed lines of a submodule's files, which a reviewer needs in place of its commit id."""
    nothing = project.git("hash-object", "-t", "tree", "/dev/null")
    before, after = (entry[1] if entry else nothing for entry in entries)
    names = project.call("git", "diff", "--name-only", "--no-renames", "-z", before, after, cwd=folder)
    if names.code:
        raise LookupError(names.err.strip())
    for name in names.out.split("\0")[:-1]:
        yield from changed_lines(project, folder, before, after, name, name)


def _lines(path, text):
    if path.endswith(".ipynb"):
        text = "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    return re.split(r"\r\n|\r|\n", text)
