"""What `reviewbot rules list` and `reviewbot rules test` show."""

from collections.abc import Iterator
from dataclasses import dataclass

from reviewbot.analysis.static.ast_grep import MatcherError, search
from reviewbot.analysis.static.catalog import Catalog
from reviewbot.analysis.static.ruff import RuffError, run_ruff
from reviewbot.analysis.static.rule import Rule
from reviewbot.core.errors import IncompleteError
from reviewbot.core.findings import Severity
from reviewbot.core.text import one_line
from reviewbot.storage.library import Library


@dataclass(frozen=True)
class RuleSummary:
    """One row of `reviewbot rules list`."""

    id: str
    # Several languages are joined by commas.
    language: str
    severity: Severity
    certain: bool
    title: str
    origin: str
    examples: int


@dataclass(frozen=True)
class ExampleFailure:
    """An example on which its rule does not behave as it claims."""

    rule: str
    origin: str
    example: str
    problem: str


def list_rules(library: Library) -> list[RuleSummary]:
    """Every rule in force: the built-in ones, then the project's."""
    return [
        RuleSummary(
            id=rule.id,
            language=", ".join(rule.languages),
            severity=rule.severity,
            certain=rule.certain,
            title=one_line(rule.texts("en").get("message", rule.id)),
            origin=rule.origin,
            examples=len(list(_examples(rule))),
        )
        for rule in Catalog(library).rules()
    ]


def run_examples(library: Library) -> list[ExampleFailure]:
    """Check that each rule matches its `invalid` examples and none of its `valid` ones."""
    cases = [(rule, *example) for rule in Catalog(library).rules() for example in _examples(rule)]
    for_ruff = [(rule, example) for rule, example, _ in cases if "ruff" in rule.document]
    codes = {code for rule, _ in for_ruff for code in rule.document["ruff"]}
    try:
        results = run_ruff([("example.py", example) for _, example in for_ruff], codes) if codes else []
    except RuffError as error:
        raise IncompleteError(f"ruff could not run: {error}", hint="reinstall reviewbot") from None
    linted = {example: {d.code for d in found} for (_, example), found in zip(for_ruff, results, strict=True)}

    failures = []
    for rule, example, expected in cases:
        try:
            outcomes = list(_outcomes(rule, example, linted))
        except MatcherError as error:
            problem = f"ast-grep failed: {error}"
        else:
            needs = rule.document.get("needs")
            if not outcomes:
                problem = "cannot be run, as this rule needs a whole change"
            elif any(outcome != expected for outcome in outcomes):
                problem = "must match, but does not" if expected else "must not match, but does"
            elif expected and needs and not any(word in example for word in needs):
                problem = "must match, but holds none of the rule's `needs`"
            else:
                continue
        failures.append(ExampleFailure(rule.id, rule.origin, example, problem))
    return failures


def _examples(rule: Rule) -> Iterator[tuple[str, bool]]:
    yield from ((example, True) for example in rule.document.get("invalid", ()))
    yield from ((example, False) for example in rule.document.get("valid", ()))


def _outcomes(rule: Rule, example: str, linted: dict[str, set[str]]) -> Iterator[bool]:
    if rule.matcher:
        yield from (bool(search(rule, example, language)) for language in rule.languages)
    elif "ruff" in rule.document:
        yield not linted[example].isdisjoint(rule.document["ruff"])
