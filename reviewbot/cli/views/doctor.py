"""The screen of `reviewbot doctor`."""

from reviewbot.output.plain import table
from reviewbot.review.diagnosis import Diagnosis


def diagnosis_text(found: Diagnosis) -> str:
    rows = []
    for engine in found.engines:
        state = "in use" if engine.usable and engine.chosen else "ready" if engine.usable else "unusable"
        rows.append((engine.name, state, engine.detail))
        if engine.remedy:
            rows.append(("", "", engine.remedy))
    sections = [f"Engines\n{table(rows, margin=2)}"]
    for heading, facts in (("Roles", found.roles), ("Set-up", found.facts)):
        if facts:
            sections.append(f"{heading}\n{table(facts.items(), margin=2)}")
    verdict = "Ready to review." if found.ready else "No model is usable, so no review can pass. See above."
    return "\n\n".join([*sections, verdict])
