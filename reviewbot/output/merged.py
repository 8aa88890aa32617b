"""What a merge adds to the terminal's report."""

from reviewbot.core.findings import Finding
from reviewbot.core.report import Report
from reviewbot.core.text import one_line
from reviewbot.output import wording


def with_sources(report: Report) -> Report:
    """Prefixes each problem with who raised it and in what words, so that a wrong merge hides nothing."""
    findings = [finding.model_copy(update={"problem": _problem(finding)}) for finding in report.findings]
    return report.model_copy(update={"findings": findings})


def _problem(finding: Finding) -> str:
    titles = {member.source: f": {member.title}" for member in wording.other_words(finding)}
    lines = [one_line(f"- {source}{titles.get(source, '')}") for source in finding.sources]
    return "\n".join([*lines, finding.problem]).strip()
