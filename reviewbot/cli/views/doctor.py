"""The screen of `reviewbot doctor`."""

from reviewbot.core.settings import RULES
from reviewbot.output.plain import table
from reviewbot.review.diagnosis import Diagnosis


def diagnosis_text(found: Diagnosis) -> str:
    rows = []
    for engine in found.engines:
        state = "in use" if engine.usable and engine.chosen else "ready" if engine.usable else "unusable"
        rows.append((engine.name, state, engine.detail))
        proved = "it read a file and kept the schema" if engine.called and engine.usable else ""
        rows += [("", "", line) for line in (proved, engine.remedy, engine.note) if line]
    sections = [f"Engines\n{table(rows, margin=2)}"]
    for heading, facts in (("Roles", found.roles), ("Set-up", found.facts)):
        if facts:
            sections.append(f"{heading}\n{table(facts.items(), margin=2)}")
    return "\n\n".join([*sections, _verdict(found)])


def _verdict(found: Diagnosis) -> str:
    if found.ready:
        return "Ready to review."
    if ready := [engine.name for engine in found.engines if engine.usable and engine.name != RULES]:
        return f"No review can pass until you choose an engine that is ready, as in --engine {ready[0]}."
    return "No model is usable, so no review can pass. See above."
