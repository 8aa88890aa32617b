"""Words a rule's match as a finding."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from reviewbot.analysis.paths import is_unshipped
from reviewbot.analysis.static.built_in import STATIC, read_bundled
from reviewbot.analysis.static.rule import PLACEHOLDER, RuleMatch
from reviewbot.core.findings import Finding, Severity, format_span
from reviewbot.core.text import one_line, show_path

_QUOTED_LINES = 12
_NAMED_PLACES = 5
_WORDING = f"{STATIC}/wording.yaml"


def harms() -> Mapping[str, Any]:
    return dict(read_bundled(_WORDING)["harms"])


def is_certain(match: RuleMatch) -> bool:
    """Whether the match may block without a model's confirmation."""
    rule = match.rule
    return rule.certain and not match.doubtful and not (rule.built_in and is_unshipped(match.path))


def describe(
    match: RuleMatch,
    lines: list[str],
    language: str,
    *,
    others: Sequence[RuleMatch] = (),
    unexplained: bool = False,
) -> Finding:
    """Words a match as a finding.

    `others` share the match's cause. `unexplained` says that an ignore comment lacks its reason.
    """
    language = "ko" if re.match(r"ko($|[-_])", language.lower()) else "en"
    rule, harm, phrases = match.rule, harms()[match.rule.harm], read_bundled(_WORDING)["phrases"][language]
    span = match.lines[:_QUOTED_LINES]
    places = [f"{show_path(other.path)}:{other.lines[0]}" for other in others[:_NAMED_PLACES]]
    values = {
        "RULE": rule.id,
        "ORIGIN": rule.origin,
        "PLACES": ", ".join(places) + (", …" if len(others) > _NAMED_PLACES else ""),
        "MATCH": one_line(match.text, 80),
    } | {name: one_line(value, 200) for name, value in match.values.items()}
    texts = phrases["defaults"] | harm[language] | rule.texts(language)

    def say(*parts: str | None) -> str:
        sentences = " ".join(part.strip() for part in parts if part)
        return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), sentences)

    certain = is_certain(match)
    return Finding(
        title=one_line(say(texts["message"])) or rule.id,
        severity=rule.severity,
        category=rule.document.get("category", harm["category"]),
        criterion=harm.get("criterion") if rule.severity is Severity.CRITICAL else None,
        file=match.path,
        lines=format_span(span),
        quote="\n".join(lines[span.start - 1 : span.stop - 1]),
        problem=say(texts.get("note", texts["message"]), phrases["others"] if others else None),
        impact=say(texts["impact"]),
        reproduction=say(texts["scenario"]),
        verification=say(texts["verification"]),
        recommendation=say(texts["remedy"], phrases["unexplained"] if unexplained else None),
        reasoning=say(phrases[rule.severity.value], phrases["certain" if certain else "uncertain"]),
        rule=rule.id,
        certain=certain,
        excuse=match.excuse,
    )
