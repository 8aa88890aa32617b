"""What `eval --dry-run` shows, worked out by an evaluation that uses cached answers and calls no model."""

from reviewbot.core.model import Model
from reviewbot.core.report import estimate_tokens
from reviewbot.evaluation import matching, tracing
from reviewbot.evaluation.cases import REVIEWBOT
from reviewbot.evaluation.recall import NOT_ASKED
from reviewbot.evaluation.results import CaseResult, Evaluation
from reviewbot.review.public.steps import COMPARATOR_ROLE


class PlannedCase(Model):
    """The calls that one case would take."""

    id: str
    files: int
    lines: int
    defects: int
    traced: bool
    calls: list[str]
    # These roles are called too, but only if the reviewers raise findings.
    further_calls: list[str]
    estimated_tokens: int
    # Why the case cannot be run.
    problems: list[str]


class Forecast(Model):
    """What `eval --dry-run --format json` prints."""

    format_version: int = 1
    suite: str
    engines: list[str]
    judge: str | None
    calls_recalled: int
    notes: list[str]
    cases: list[PlannedCase]

    @property
    def complete(self) -> bool:
        return not any(case.problems for case in self.cases)


def forecast(dry: Evaluation) -> Forecast:
    shared = dry.model_dump(include={"suite", "engines", "judge", "calls_recalled", "notes"})
    return Forecast(**shared, cases=[_planned(case, judged=bool(dry.judge)) for case in dry.cases])


def _planned(case: CaseResult, *, judged: bool) -> PlannedCase:
    tasks = [(name, task) for name, entry in case.contestants.items() for task in entry.tasks]
    tasks += [(matching.ROLE, case.judge)] if case.judge else []
    due = [(name, task) for name, task in tasks if task.outcome == NOT_ASKED]
    further = []
    if any(name == REVIEWBOT and task.role != COMPARATOR_ROLE for name, task in due):
        # What the comparator is asked depends on answers that are still to come.
        due = [(name, task) for name, task in due if task.role != COMPARATOR_ROLE]
        further.append(COMPARATOR_ROLE)
    if due and judged and not case.judge:
        further.append(tracing.ROLE if case.traced else matching.ROLE)
    return PlannedCase(
        **case.model_dump(include={"id", "files", "lines", "defects", "traced"}),
        calls=[task.id for _, task in due],
        further_calls=further,
        estimated_tokens=estimate_tokens(sum(task.prompt_bytes for _, task in due)),
        problems=[problem for problem in case.problems if not problem.endswith(NOT_ASKED)],
    )
