"""The working tree's files of accepted and of refused conventions."""

from collections.abc import Callable
from dataclasses import dataclass

from reviewbot.analysis.conventions import document
from reviewbot.analysis.conventions.document import Convention, Document
from reviewbot.config.trusted import CONVENTIONS
from reviewbot.core.text import decode
from reviewbot.git.objects import Tree
from reviewbot.git.sparse import make_committable, tracked_content
from reviewbot.masking.masker import Masker
from reviewbot.storage.files import inside, locked, read_if_present, write_atomic

REFUSED = ".harness/refused-conventions.md"

_INTRODUCTIONS = {
    CONVENTIONS: """\
# Conventions

`reviewbot learn` proposed these, and a person accepted them. Each counts once it is merged.
Edit them freely: a convention is a heading with one line that starts "Stop raising:" or
"Start checking:", and usually has its paths and its reason.
""",
    REFUSED: """\
# Refused and retired conventions

`reviewbot learn` does not propose these again. They have no effect on reviews.
""",
}


@dataclass(frozen=True)
class ConventionFile:
    """One of the two files. An edit touches only its own section, and keeps the file's line ends."""

    path: str
    # The commit whose conventions are in force.
    trusted: Tree
    masker: Masker

    def checked_out(self) -> Document:
        return self._parse(self._bytes())

    def merged(self) -> Document:
        return self._parse(self.trusted.read(self.path))

    def everywhere(self) -> list[Convention]:
        """The conventions of both versions, since the checked-out branch may be behind or ahead."""
        return list(
            {one.name: one for one in self.merged().conventions + self.checked_out().conventions}.values()
        )

    def add(self, convention: Convention) -> None:
        self._edit(lambda text: f"{text.rstrip()}\n\n{document.render(convention)}")

    def remove(self, name: str) -> None:
        self._edit(lambda text: document.without(text, name))

    def _parse(self, data: bytes | None) -> Document:
        return document.parse(self.masker.mask(decode(data or b"")), self.path)

    def _bytes(self) -> bytes | None:
        data = read_if_present(inside(self.trusted.repo.root, self.path))
        return tracked_content(self.trusted.repo, self.path) if data is None else data

    def _edit(self, change: Callable[[str], str]) -> None:
        repo = self.trusted.repo
        with locked(repo.state / "conventions.lock"):
            make_committable(repo, self.path.rpartition("/")[0])
            data = self._bytes() or b""
            text = change(decode(data) if data.strip() else _INTRODUCTIONS[self.path])
            write_atomic(
                inside(repo.root, self.path), text.replace("\n", "\r\n") if b"\r\n" in data else text
            )
