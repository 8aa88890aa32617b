import re

import pytest

from reviewbot.core.errors import ReviewbotError
from reviewbot.output import markdown
from reviewbot.storage.library import Library
from tests.output import samples


def render(report, project=None):
    return markdown.render(report, Library(project))


def test_the_report_opens_with_the_verdict_and_ends_with_the_trace():
    text = render(samples.full(incomplete=["indirect timed out"]))
    assert re.findall("^## (.*)", text, re.MULTILINE) == [
        "Top priorities",
        "Themes",
        "Notes",
        "Findings",
        "Done well",
        "Coverage",
        "Dropped findings",
        "Validation warnings",
        "Run",
    ]
    opening = text.partition("## ")[0]
    assert "**Blocked:**" in opening and "**Incomplete:**" in opening and "indirect timed out" in opening


@pytest.mark.parametrize(
    "expected",
    [
        f"```py\n{samples.REFUND}\n```",
        "**Scenario:**\n\n1. Sign in as any customer.\n2. Send",
        "**Impact:** Money leaves",
        "```diff\n-        order = Order.objects.get(pk=order_id)\n+        order = get_object_or_404(",
        "**Check:** Post a refund",
        "**Check:** None was given",
        "Sources: direct, security_deep (DR-001, CR-SEC-001)",
        "Severity changed: critical needs a criterion",
        "As CR-SEC-001 put it (critical): Missing ownership check",
        "**Dismissed:** The gateway's contract",
        "removed code, numbered as before the change",
        "| `shop/payments.py` → `shop/gateway.py` | renamed |",
        "| **no**: it is a lock file |",
        "| in part: 2 long lines were cut |",
        "Reason: the serializer requires it",
        "Deep focus: reliability, a Celery task (`shop/tasks.py:18`)",
        "fell back from codex; codex: quota (usage limit reached)",
    ],
)
def test_the_report_holds_each_expected_text(expected):
    assert expected in render(samples.full())


def test_folded_findings_come_last_with_their_ratings():
    shown, _, folded = render(samples.ranked(1, 1, 1)).partition("## Folded findings")
    assert "CR-003" not in shown and "- `shop/admin.py:7-8`: The bulk action" in shown
    assert "### CR-003" in folded and "harm 10/100, attention 15/100" in folded and "\n## " not in folded


def test_a_member_who_said_the_same_is_not_repeated():
    member = {"source": "DR-001", "title": "A  title", "problem": "It fails.", "severity": "major"}
    assert "put it" not in render(samples.report([samples.finding(members=[member])]))


def test_a_clean_review_has_no_empty_sections():
    assert re.findall("^## (.*)", render(samples.report()), re.MULTILINE) == ["Coverage", "Run"]


def test_a_file_name_cannot_choose_a_fence_that_github_acts_on():
    finding = samples.finding(file="a.mermaid", quote="graph")
    assert "```\ngraph\n```" in render(samples.report([finding]))


def test_a_project_overrides_the_template():
    template = "{{ report.verdict }}{% for f in top %} {{ code(f.place) }}{% endfor %}"
    text = render(samples.report([samples.finding()]), {"templates/reports/review.md.j2": template})
    assert text == "pass `app.py:3`\n"


def test_a_template_gets_data_without_methods_that_read_files():
    with pytest.raises(ReviewbotError, match="parse_file"):
        render(samples.report(), {"templates/reports/review.md.j2": "{{ report.parse_file('x') }}"})
