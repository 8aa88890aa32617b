"""What a change does, where a person should look, and in which order to read its files."""

from pydantic import Field

from reviewbot.core.model import Model

# The files that no group of a model names are gathered under this title.
OTHER_FILES = "Other files"


class KeyPlace(Model):
    """A place in the change that deserves a person's eyes. It need not have a defect."""

    file: str
    line: int | None = None
    why: str = ""


class FileGroup(Model):
    """Changed files that serve one purpose."""

    title: str
    files: list[str]


class QuotedPlace(KeyPlace):
    """A key place with the text of its line, by which it is found again after an edit or a rebase."""

    quote: str = ""


class WrittenOverview(Model):
    """An overview as a model wrote it, kept so that later reviews of the change need not ask again."""

    text: str
    # A digest of the edits of each file that the text describes, by path.
    edits: dict[str, str]
    places: list[QuotedPlace] = Field(default_factory=list)
    groups: list[FileGroup] = Field(default_factory=list)
