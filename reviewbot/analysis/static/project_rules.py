"""Reads a project's own static rules strictly, so that a mistake cannot leave a rule that never matches."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, StringConstraints, ValidationError

from reviewbot.analysis.languages import LANGUAGES
from reviewbot.analysis.patterns import Listed
from reviewbot.analysis.static.ast_grep import MatcherError, search
from reviewbot.analysis.static.built_in import LazyRule, references
from reviewbot.analysis.static.rule import SEVERITIES, Rule, globs
from reviewbot.analysis.static.wording import harms
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import AnyCase, Filled, Severity
from reviewbot.core.model import explain
from reviewbot.core.settings import Category, Section, nearest
from reviewbot.storage.library import Library

_ALIASES = {
    "py": "python",
    "js": "javascript",
    "jsx": "javascript",
    "ts": "typescript",
    "golang": "go",
    "kt": "kotlin",
    "rs": "rust",
    "rb": "ruby",
    "cs": "csharp",
    "c++": "cpp",
    "cc": "cpp",
    "cxx": "cpp",
    "yml": "yaml",
}
_REMEDY = "correct the rule there, or give it `severity: off`; docs/rules.md describes the format"


def _known(word: str, known: list[str]) -> str:
    if word not in known:
        raise ValueError(f"{word!r} is not supported; {nearest(word, known)}")
    return word


def _valid_globs(patterns: list[str]) -> list[str]:
    globs(patterns)
    return patterns


Language = Annotated[
    str, AnyCase, AfterValidator(lambda name: _known(_ALIASES.get(name, name), sorted(LANGUAGES)))
]
Globs = Annotated[list[str], Listed, AfterValidator(_valid_globs)]


class RuleTexts(Section):
    """The wording of a rule's findings in one language."""

    message: str = ""
    note: str = ""
    scenario: str = ""
    remedy: str = ""
    impact: str = ""
    verification: str = ""


class RuleDocument(RuleTexts):
    """Every key that a project's rule may have."""

    id: Annotated[str, StringConstraints(pattern=r"^[^\s,\[\]]+$")]
    language: Annotated[list[Language], Listed] = []  # noqa: RUF012 - pydantic copies defaults
    severity: Annotated[str, AnyCase, AfterValidator(lambda word: _known(word, list(SEVERITIES)))] = "hint"
    rule: dict[str, Any] | None = None
    constraints: dict[str, Any] | None = None
    utils: dict[str, Any] | None = None
    transform: dict[str, Any] | None = None
    files: Globs | None = None
    ignores: Globs | None = None
    certain: bool | None = None
    doubt: dict[str, Any] | None = None
    tests: bool | None = None
    category: Annotated[Category, AnyCase] | None = None
    harm: Annotated[str, AfterValidator(lambda word: _known(word, list(harms())))] | None = None
    needs: Annotated[list[Filled], Listed] | None = None
    invalid: Annotated[list[str], Listed] | None = None
    valid: Annotated[list[str], Listed] | None = None
    ko: RuleTexts | None = None
    # These keys of ast-grep's are accepted and ignored.
    fix: Any = None
    rewriters: Any = None
    labels: Any = None
    metadata: Any = None
    url: Any = None


def read_project_rules(
    library: Library, names: list[str], built_in: Mapping[str, LazyRule]
) -> dict[str, Rule | None]:
    """Rules by id. None stands for a disabled one."""
    rules: dict[str, Rule | None] = {}
    origins: dict[str, str] = {}
    for name in names:
        origin = library.origin(name)
        for number, data in enumerate(library.documents(name), 1):
            id = data.get("id") if isinstance(data, dict) else None
            try:
                if not isinstance(id, str):
                    raise ValueError("a rule is a mapping with an `id`; separate rules with `---`")
                if id in origins:
                    raise ValueError(f"{origins[id]} already has a rule with this id")
                rules[id], origins[id] = _rule(data, origin, built_in), origin
            except (ValueError, RecursionError) as error:
                problem = explain(error) if isinstance(error, ValidationError) else str(error)
                problem = "a YAML alias refers to itself" if isinstance(error, RecursionError) else problem
                raise ReviewbotError(f"{origin}, rule {id or number}: {problem}", hint=_REMEDY) from None
    return rules


def _rule(data: dict[str, Any], origin: str, built_in: Mapping[str, LazyRule]) -> Rule | None:
    id = data["id"]
    if "rule" not in data and id not in built_in:
        advice = nearest(id, list(built_in))
        suggestion = f"; {advice}" if advice.endswith("?") else ""
        raise ValueError(f"it has no `rule`, and no built-in rule has this id{suggestion}")
    # YAML reads a bare `off` as false.
    if str(data.get("severity")).lower() in ("off", "false"):
        return None
    document = RuleDocument.model_validate(data).model_dump(exclude_unset=True, exclude_none=True)
    base = None if "rule" in data else built_in[id].rule
    if base:
        if not base.matcher and (unused := document.keys() & {"doubt", "needs"}):
            raise ValueError(f"`{min(unused)}` works only for ast-grep rules; use `certain` or `ignores`")
        korean = base.document["ko"] | document.get("ko", {})
        document = {**base.document, "language": base.languages, **document, "ko": korean}
    if not document.get("language") or not (base or document.get("rule")):
        raise ValueError("it needs a `language`, such as python, and a `rule`, such as `pattern: eval($X)`")
    severity = SEVERITIES[document.get("severity", "hint")]
    rule = Rule(
        id=id,
        origin=origin,
        built_in=base is not None,
        languages=tuple(document["language"]),
        severity=severity,
        certain=document.get("certain", base is None and severity.at_least(Severity.MAJOR)),
        document=document,
    )
    if rule.matcher:
        _compile(rule)
    return rule


def _compile(rule: Rule) -> None:
    # ast-grep lets an unknown name inside a util pass, and the rule then never matches.
    named = set(references([rule.matcher, rule.document.get("doubt")]))
    if unknown := named.difference(rule.matcher.get("utils", ())):
        raise ValueError(f"`matches: {min(unknown)}` names nothing in its `utils`")
    for language in rule.languages:
        try:
            search(rule, "", language)
            search(rule, "", language, doubtful=True)
        except MatcherError as error:
            raise ValueError(f"ast-grep rejects it for {language}: {error}") from None
