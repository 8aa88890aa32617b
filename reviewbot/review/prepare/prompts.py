"""Fills the prompt templates."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from reviewbot import __version__
from reviewbot.config.load import Config
from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.core.notebook import is_notebook
from reviewbot.core.text import MASK, one_line, quoted, show_path
from reviewbot.review.prepare.guidelines import merged
from reviewbot.review.prepare.lenses import DIRECT, Lens
from reviewbot.review.prepare.shards import Part, conventions_of
from reviewbot.workspace import listing

_LISTED_PATHS = 60


@dataclass(frozen=True)
class Prompts:
    """Renders the reviewers' prompts for one change."""

    config: Config
    # All the paths of the change.
    changed: Sequence[str] = ()
    # What the author says the change is for, masked.
    intent: str = ""
    # What the user wants reviewers to look at hardest, masked.
    focus: str = ""

    def reviewer(
        self,
        lens: Lens,
        parts: Sequence[Part],
        dismissed: Iterable[Finding] = (),
        history: Sequence[str] = (),
        new_lines: Sequence[str] = (),
        commit_messages: str = "",
    ) -> str:
        shown = {part.file.path for part in parts}
        checklists = (checklist for part in parts for checklist in part.checklists if lens == DIRECT)
        return self.config.library.render(
            "prompts/reviewer.md.j2",
            mask=MASK,
            language=self.config.language,
            brief=self.config.library.text(f"rules/lenses/{lens.name}.md").strip(),
            severity_guide=self.config.library.text("rules/severity.md").strip(),
            strict=self.config.settings.strict,
            guidelines=merged(guideline for part in parts for guideline in part.guidelines),
            checklists=list(dict.fromkeys(checklists)),
            conventions=list(map(dict, conventions_of(parts))) if lens == DIRECT else [],
            history=history,
            new_lines=new_lines,
            has_long_lines=any(
                listing.has_notes(text) for part in parts for text in (part.text, *part.related)
            ),
            has_notebook=any(map(is_notebook, shown)),
            deep=lens.deep,
            intent=quoted(self.intent),
            commit_messages=quoted(commit_messages),
            focus=one_line(self.focus),
            dismissed=[
                f"{brief(finding)}. Reason: {one_line(finding.dismissal.reason, 400)}"
                for finding in dismissed
                if finding.dismissal
            ],
            elsewhere=listed_paths([path for path in self.changed if path not in shown]),
            listings=[part.text for part in parts],
            excerpts=list(dict.fromkeys(text for part in parts for text in part.related)),
        )

    def edition(self, lens: Lens) -> str:
        """Returns a digest that changes whenever the instructions for this lens do."""
        # A blank prompt shows included templates but not the conditional parts, so the source counts too.
        source = self.config.library.text("templates/prompts/reviewer.md.j2")
        return digest(__version__, source, Prompts(self.config).reviewer(lens, []))


def brief(finding: Finding) -> str:
    """Names a finding in one line."""
    return one_line(f"{finding.place}: {finding.title}", 300)


def listed_paths(paths: Collection[str]) -> str:
    return abridged(list(map(show_path, paths)), _LISTED_PATHS)


def abridged(names: Sequence[str], limit: int = 5) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if names[limit:] else "")
