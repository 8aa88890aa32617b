"""Has a model propose conventions, and lets through only those that the evidence and the guards allow."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import dirname
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field

from reviewbot.analysis.conventions import document
from reviewbot.analysis.conventions.document import MAX_TEXT, Convention, Kind
from reviewbot.analysis.conventions.guard import names_the_protected
from reviewbot.analysis.patterns import EVERYTHING
from reviewbot.backlog.evidence import Evidence
from reviewbot.config.load import Config
from reviewbot.core.errors import IncompleteError
from reviewbot.core.findings import Lenient
from reviewbot.core.text import MASK, one_line, show_json
from reviewbot.review.public.findings import text_likeness
from reviewbot.runner.runner import Runner, Task
from reviewbot.storage.run_folder import slugify

ROLE = "learner"
# A run makes this many proposals at most, besides those that people asked for.
MOST = 5
_MAX_CITATIONS = 8
# Two conventions of one kind on the same files are one if their texts are this alike.
_ALIKE, _ALIKE_IF_REFUSED = 0.8, 0.6
_STOP_WORDS = re.compile(
    r"(?i)\b(stop|don'?t|do not|never|no need to|no longer) (\w+ )?(rais|report|flag|mention|complain|warn)"
    r"|^\W*(ignore|skip)\b|\b(is|are) (fine|ok|okay|intended|intentional|deliberate|acceptable)\b"
)
_KIND_WORDS = {"stop": ("stop", "ignore", "suppress"), "start": ("start", "check")}
_LABEL = re.compile(r"(?i)^\W*(stop raising|start checking)\b:?\s*(?=\S)")


def _kind(value: object) -> object:
    word = str(value).strip().lower()
    return next((kind for kind, words in _KIND_WORDS.items() if word.startswith(words)), value)


def _listed(value: object) -> object:
    return [str(item) for item in (value if isinstance(value, list) else [value])]


class _Proposal(Lenient):
    name: str = ""
    kind: Annotated[Kind, BeforeValidator(_kind)]
    text: str = Field(validation_alias=AliasChoices("text", "convention", "rule"))
    paths: Annotated[list[str], BeforeValidator(_listed)] = Field(default_factory=list)
    reason: str = ""
    evidence: Annotated[list[str], BeforeValidator(_listed)] = Field(default_factory=list)
    same_as: str | None = None


class _Outdated(Lenient):
    name: str
    why: str = ""
    evidence: Annotated[list[str], BeforeValidator(_listed)] = Field(default_factory=list)


class _Reply(Lenient):
    conventions: list[_Proposal]
    outdated: list[_Outdated] = Field(default_factory=list)


@dataclass
class Proposer:
    """Turns evidence into proposals. Those that are `accepted`, `waiting` or `refused` are not made again."""

    evidence: Sequence[Evidence]
    # The ids of the evidence that no model has read yet.
    new: Collection[str]
    accepted: Sequence[Convention]
    waiting: Sequence[Convention]
    refused: Sequence[Convention]
    # The repository's files.
    files: Collection[str]
    proposals: list[Convention] = field(default_factory=list, init=False)
    # The grounds for retiring accepted conventions, by their names.
    outdated: dict[str, str] = field(default_factory=dict, init=False)
    # A sentence about each proposal that was held back.
    notes: list[str] = field(default_factory=list, init=False)

    async def propose(self, config: Config, runner: Runner, workdir: Path) -> None:
        backends = runner.pool.backends(ROLE, "strong", prefer="claude")
        outcome = await runner.run(Task(ROLE, ROLE, self._prompt(config), _Reply, backends, workdir))
        if outcome.reply is None:
            raise IncompleteError(
                f"the model proposed nothing. {outcome.record.error}", hint="run it again; nothing was lost"
            )
        unanswered = {one.id: one for one in self.evidence if one.kind == "request" and one.id in self.new}
        room = MOST
        for proposal in outcome.reply.conventions:
            cited = self._cited(proposal.evidence)
            requests = [one for one in cited if unanswered.pop(one.id, None)]
            if requests or room:
                room -= self._consider(proposal, cited) and not requests
        for request in unanswered.values():
            self._consider(self._as_written(request), [request])
        names = {one.name for one in self.accepted}
        for one in outcome.reply.outdated:
            if one.name in names and (cited := self._cited(one.evidence)):
                self.outdated[one.name] = one_line(f"{one.why} {cited[0].summary}", 500)

    def _prompt(self, config: Config) -> str:
        def brief(conventions: Sequence[Convention]) -> list[str]:
            return [
                f"`{one.name}` ({one.scope}). {one.statement} {one.reason}".strip() for one in conventions
            ]

        return config.library.render(
            f"prompts/{ROLE}.md.j2",
            mask=MASK,
            language=config.language,
            most=MOST,
            evidence=show_json([self._case(number, one) for number, one in enumerate(self.evidence, 1)]),
            accepted=brief(self.accepted),
            waiting=brief(self.waiting),
            refused=brief(self.refused),
        )

    def _case(self, number: int, evidence: Evidence) -> dict[str, Any]:
        case = {"id": f"E{number}", **evidence.model_dump(exclude={"id", "finding"})}
        if finding := evidence.finding:
            case |= {"title": finding.title, "problem": one_line(finding.problem, 300), "code": finding.quote}
        case["new"] = evidence.id in self.new
        return {key: value for key, value in case.items() if value}

    def _cited(self, written: Sequence[str]) -> list[Evidence]:
        numbers = {
            int(digits) for name in written for digits in re.findall(r"(?i)(?:^|\bE)(\d{1,6})\b", name)
        }
        return [one for number, one in enumerate(self.evidence, 1) if number in numbers]

    def _as_written(self, request: Evidence) -> _Proposal:
        """A request that the model passed over is still proposed, in the person's own words."""
        words = (word.strip("`\"',;:()").rstrip(".") for word in request.words.split())
        named = (word for word in words if "/" in word or "*" in word or word in self.files)
        paths = [word for word in named if self._matches_a_file(word)]
        kind: Kind = "stop" if _STOP_WORDS.search(request.words) else "start"
        reason = f"{request.by} asked for it."
        return _Proposal(kind=kind, text=request.words, paths=paths, reason=reason)

    def _consider(self, proposal: _Proposal, cited: Sequence[Evidence]) -> bool:
        """Adds the proposal, or a note on why it is held back. Returns whether it was added."""
        if proposal.kind == "stop":
            cited = [one for one in cited if one.kind != "fixed"]
        text = one_line(_LABEL.sub("", proposal.text), MAX_TEXT)
        convention = Convention(
            name=self._free_name(slugify(proposal.name or text, 40, max_words=5) or "convention"),
            kind=proposal.kind,
            text=text,
            paths=self._paths(proposal.paths, cited),
            reason=one_line(proposal.reason or next((one.words for one in cited if one.words), ""), MAX_TEXT),
            evidence=tuple(one.citation for one in cited[-_MAX_CITATIONS:]),
        )
        objection = "no evidence supports it" if not cited else objection_to(convention)
        if objection := objection or next(self._repeats(convention, proposal.same_as, cited), None):
            self.notes.append(f'Not proposed, because {objection}: "{one_line(text, 80)}"')
        else:
            self.proposals.append(convention)
        return not objection

    def _repeats(self, new: Convention, same_as: str | None, cited: Sequence[Evidence]) -> Iterator[str]:
        """Says which conventions it repeats, going by its evidence, its words and the model's own answer."""
        groups = {
            "was refused": self.refused,
            "is accepted already": self.accepted,
            "is proposed already": [*self.waiting, *self.proposals],
        }
        ids = {one.id for one in cited}
        for state, conventions in groups.items():
            for old in (old for old in conventions if old.kind == new.kind):
                shared = len(ids & old.cited)
                # One comment can ask for two things, so proposals of one run may share their evidence.
                has_its_evidence = old not in self.proposals and (
                    shared > 0 if conventions is self.refused else shared == len(ids)
                )
                if has_its_evidence or (same_as or "").strip("` ") == old.name or self._reads_like(new, old):
                    yield f"it repeats {old.name}, which {state}"

    def _reads_like(self, new: Convention, old: Convention) -> bool:
        if text_likeness(new.text, old.text) < (_ALIKE_IF_REFUSED if old in self.refused else _ALIKE):
            return False
        return new.paths == old.paths or any(new.covers(path) and old.covers(path) for path in self.files)

    def _paths(self, written: Sequence[str], cited: Sequence[Evidence]) -> tuple[str, ...]:
        """The globs that match any file, or failing those the folders of the evidence."""
        files = [one.file for one in cited if one.file]
        globs = document.globs_in(", ".join(map(one_line, written)))
        usable = tuple(glob for glob in globs if self._matches_a_file(glob.removeprefix("!"), files))
        if any(not glob.startswith("!") for glob in usable):
            return usable
        folders = (f"{dirname(file)}/**" if dirname(file) else f"/{file}" for file in files)
        return tuple(dict.fromkeys(folders)) or EVERYTHING

    def _matches_a_file(self, glob: str, others: Sequence[str] = ()) -> bool:
        probe = Convention(name="", kind="start", text="", paths=(glob,))
        try:
            return any(map(probe.covers, (*others, *self.files)))
        except ValueError:
            return False

    def _free_name(self, wanted: str) -> str:
        taken = {one.name.lower() for one in (*self.accepted, *self.waiting, *self.refused, *self.proposals)}
        names = (wanted if number == 1 else f"{wanted}-{number}" for number in range(1, len(taken) + 2))
        return next(name for name in names if name not in taken)


def objection_to(convention: Convention) -> str | None:
    """Why the convention may not be offered or accepted, or None if it may."""
    if convention.kind == "stop" and names_the_protected(convention.text):
        return document.FORBIDDEN
    try:
        document.check(convention)
    except ValueError as error:
        return str(error)
    return None
