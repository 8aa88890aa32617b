"""Helps a person fix a finding in the working tree, with no agent."""

from pathlib import Path

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.core.text import decode
from reviewbot.review.public.findings import FileVersion, Replacement, replacement
from reviewbot.storage.files import inside, write_atomic


class WorkingFile:
    """The file that a finding is about, as the working tree has it now."""

    def __init__(self, root: Path, finding: Finding) -> None:
        self.path = inside(root, finding.file).resolve()
        if not self.path.is_file() or ".git" in map(str.lower, self.path.relative_to(root).parts):
            raise ReviewbotError(
                f"{finding.file} is not in your working tree", hint="check out the reviewed branch"
            )
        self._finding, self._data = finding, self.path.read_bytes()

    def proposed_change(self) -> Replacement | None:
        """The finding's proposed change, if it can be applied safely."""
        change = replacement(self._finding, decode(self._data))
        if change is None or b"\0" in self._data:
            return None
        # New lines are written as UTF-8, which a file in another encoding can take only if they are ASCII.
        is_utf8 = self._data.decode(errors="replace").encode() == self._data
        return change if is_utf8 or "".join(change.lines).isascii() else None

    def apply(self, change: Replacement) -> None:
        if self.path.read_bytes() != self._data:
            raise ReviewbotError(f"{self._finding.file} was edited meanwhile", hint="press w again")
        write_atomic(self.path, applied(self._data, change), mode=self.path.stat().st_mode)

    def line(self) -> int:
        """The line where the finding's code is now."""
        reported = self._finding.span
        finder = FileVersion(self._finding.file, decode(self._data)).finder
        spans = finder.exactly(self._finding.quote or "") or [reported]
        return min(spans, key=lambda span: abs(span.start - reported.start)).start or 1


def applied(data: bytes, change: Replacement) -> bytes:
    """Applies the change and keeps every other byte: line ends, byte order mark and final newline."""
    lines = data.split(b"\n")
    first, last = lines[change.span.start - 1], lines[change.span[-1] - 1]
    # A file's last line may lack a line end, so the line end is then copied from the line above.
    model = lines[max(0, min(change.span.start, len(lines) - 1) - 1)]
    end = b"\r" if model.endswith(b"\r") else b""
    new = [line.encode() + end for line in change.lines]
    if new and not last.endswith(b"\r"):
        new[-1] = new[-1].removesuffix(b"\r")
    lines[change.span.start - 1 : change.span[-1]] = new
    mark = b"\xef\xbb\xbf" if change.span.start == 1 and first.startswith(b"\xef\xbb\xbf") else b""
    return mark + b"\n".join(lines)
