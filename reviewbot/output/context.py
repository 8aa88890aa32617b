"""The values that the Markdown and HTML templates share.

They are plain data: a pydantic model's methods, such as `parse_file`, would lead out of the sandbox.
"""

from typing import Any

from reviewbot import __version__
from reviewbot.core.findings import Finding
from reviewbot.core.report import Report
from reviewbot.output import listing, overview, wording
from reviewbot.output.phrases import Phrases, phrases_for
from reviewbot.storage.library import Library


def template_values(report: Report, library: Library) -> dict[str, Any]:
    t = phrases_for(report.metadata.language, library)
    data = report.model_dump(mode="json")
    for values, finding in zip(data["findings"], report.findings, strict=True):
        values |= _finding(finding, t)
        for place_values, place in zip(values["other_places"], finding.other_places, strict=True):
            place_values["place"] = place.place
    for values, dropped in zip(data["dropped"], report.dropped, strict=True):
        values["place"] = dropped.place
    for values, fixed in zip(data["fixed"], report.fixed, strict=True):
        values["place"] = fixed.place
    for values, focus in zip(data["metadata"]["deep_focus"], report.metadata.deep_focus, strict=True):
        values["trigger"] = wording.trigger(focus)
    for values, task in zip(data["metadata"]["tasks"], report.metadata.tasks, strict=True):
        values["ran_on"] = wording.engine(task.engine, task.model)
        values["time"] = wording.duration(task.seconds)
        values["tokens"] = wording.tokens(task.tokens_in, task.tokens_out, t)
        values["setbacks"] = wording.setbacks(task, t)
    for values in data["files"]:
        values["why"] = overview.why_not_reviewed(values["reason"], t)
    by_id = {values["id"]: values for values in data["findings"]}
    return {
        "t": t,
        "report": data,
        "version": __version__,
        "headlines": wording.headlines(report, t),
        "overview": overview.template_values(report, t),
        "progress": wording.progress(report, t),
        "seen": wording.seen_ids(report),
        "top": [by_id[finding.id] for finding in wording.top_findings(report)],
        "shown": [values for values in data["findings"] if values["tier"] != "folded"],
        "folded": [values for values in data["findings"] if values["tier"] == "folded"],
        "convention_notes": wording.convention_notes(report, t),
        "size": wording.size(report.files, t),
        "reviewed": sum(file.reviewed for file in report.files),
        "run_facts": wording.run_facts(report, t),
        "time": wording.duration(report.metadata.seconds),
    }


def _finding(finding: Finding, t: Phrases) -> dict[str, Any]:
    return {
        "place": finding.place,
        "ratings": wording.ratings(finding, t),
        "caveat": wording.caveat(finding, t),
        "convention": wording.convention(finding, t),
        "why_not_blocking": wording.covered(finding, t),
        "language": listing.language(finding.file),
        "source": listing.source(finding),
        "change": listing.change(finding),
        "explanation": wording.explanation(finding, t),
        "check": wording.check(finding, t),
        "provenance": wording.provenance(finding, t),
        "other_words": [member.model_dump(mode="json") for member in wording.other_words(finding)],
    }
