"""A question about a finding or a change, with its answer."""

from pydantic import Field

from reviewbot.core.findings import format_span
from reviewbot.core.model import Model


class Excerpt(Model):
    """Masked lines that were read from the snapshot, and not from the model's copy of them."""

    file: str
    start: int
    lines: list[str]
    # Whether the change removed these lines. They are then numbered as before the change.
    removed: bool = False

    @property
    def place(self) -> str:
        return f"{self.file}:{format_span(range(self.start, self.start + len(self.lines)))}"


class Exchange(Model):
    """One question and its answer."""

    question: str
    answer: str
    quotes: list[Excerpt] = Field(default_factory=list)
    # How many of the model's quotes were left out because the snapshot does not have them.
    quotes_not_found: int = 0
    # Whether the answer holds the finding to be wrong, and quotes real code that shows it.
    finding_is_wrong: bool = False
    # The fingerprint of the finding. It is None for a question about the whole change.
    finding: str | None = None
    # The commit or tree that the answer is about.
    head: str = ""
    # Exchanges with the same key ask the same thing about the same code.
    key: str = ""
