"""What the lead writes to GitHub. Text from a model or an issue mentions no one, and closes nothing."""

import re
from dataclasses import dataclass

from reviewbot.core.text import one_line
from reviewbot.github import markers
from reviewbot.github.markers import Marker
from reviewbot.github.pr.comments import fits
from reviewbot.github.signatures import Trust
from reviewbot.lead.documents.split import IssueScope, SplitIssue
from reviewbot.masking.masker import Masker
from reviewbot.output import escape
from reviewbot.output.joblog import BREAK
from reviewbot.storage.library import Library

# The most characters of one text in a post.
_LONGEST_TEXT = 12_000
_LINKING = re.compile(r"(?i)@|#(?=\d)|\bgh(?=-\d)|:(?=//)")
# A description may become a commit's message, where backticks do not stop "closes #1" from closing.
_CLOSING = re.compile(r"(?i)\b[cfr](?=(?:lose[sd]?|ix(?:e[sd])?|esolve[sd]?)\b\W*\S{0,200}(?:#|gh-|/)\d)")


class ItemMarker(Marker):
    """The hidden marker at the end of an epic's issue."""

    kind = "item"

    epic: str
    # The item's body is left out.
    item: SplitIssue
    # How many issues the epic has.
    total: int


class WorkMarker(Marker):
    """The hidden marker at the end of a pull request's description."""

    kind = "work"

    issue: int
    fence: IssueScope


@dataclass(frozen=True)
class Posts:
    """Renders titles and bodies, masked and escaped."""

    library: Library
    masker: Masker
    trust: Trust | None = None

    def title(self, text: str) -> str:
        """A title or a commit's subject. Neither can quote text, so mentions and links are broken up."""
        return _LINKING.sub(rf"\g<0>{BREAK}", one_line(self.masker.mask(text), 200))

    def text(self, name: str, limit: int = _LONGEST_TEXT, /, **values: object) -> str:
        def safe(text: str) -> str:
            masked = self.masker.mask(text)
            return _CLOSING.sub(rf"\g<0>{BREAK}", masked if len(masked) <= limit else f"{masked[:limit]}…")

        return self.library.render(
            f"reports/lead-{name}.md.j2",
            prose=lambda text: escape.paragraphs(safe(text)),
            inline=lambda text: escape.inline(safe(text)),
            code=lambda text: escape.code(safe(text)),
            **values,
        )

    def marked(self, name: str, marker: Marker, /, **values: object) -> str:
        """A body that ends with `marker`, with its texts shortened until GitHub accepts its length."""
        limit = _LONGEST_TEXT
        while not fits(body := markers.marked(self.text(name, limit, **values), marker)) and limit > 100:
            limit //= 2
        return self.trust.signed_description(body) if self.trust else body
