import re

import pytest

from reviewbot.core.errors import ReviewbotError
from reviewbot.output import html, markdown, terminal
from reviewbot.output.phrases import Phrases, phrases_for
from reviewbot.storage.library import Library
from tests.output import samples
from tests.support.project import ROOT

GERMAN = "templates/locales/de.yaml"


def test_korean_has_exactly_the_phrases_in_use_with_their_slots():
    sources = [*(ROOT / "reviewbot").rglob("*.py"), *(ROOT / "templates").rglob("*.j2")]
    used = {phrase for path in sources for phrase in re.findall(r'\bt\(\s*"([^"]+)"', path.read_text())}
    [korean] = Library().documents("templates/locales/ko.yaml")
    assert set(korean) == used
    for english, translated in korean.items():
        assert re.search("[가-힣]", translated)
        assert set(re.findall(r"\{\w+\}", english)) == set(re.findall(r"\{\w+\}", translated))


def test_every_report_has_korean_headings_and_unchanged_values(capsys):
    report = samples.full(language="ko")
    terminal.print_report(report, Library(), path=None, verbose=True)
    for text in (capsys.readouterr().out, markdown.render(report, Library()), html.render(report, Library())):
        assert all(
            word in text for word in ("재현 조건", "공통 원인", "critical", "followup", "shop/views.py")
        )
        assert not re.search("Scenario|Themes|Blocked|Tokens", text)


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("ko_KR", "문제"),
        ("KO-kr", "문제"),
        ("fr", "Problem"),
        ("../locales/ko", "Problem"),
        ("de_AT", "Fehler"),
    ],
)
def test_a_language_takes_the_nearest_locale(language, expected):
    t = phrases_for(language, Library({GERMAN: '"Problem": "Fehler"'}))
    assert t("Problem") == expected


def test_a_phrase_that_a_locale_lacks_stays_english():
    assert phrases_for("de", Library({GERMAN: ""}))("{n} file(s)", n=1200) == "1,200 files"


def test_values_are_not_read_as_patterns():
    assert Phrases()("{n} file(s) by {who}", n=1, who="{n}(s)") == "1 file by {n}(s)"


@pytest.mark.parametrize("content", ["- a list", '"yes": yes', "a: [b"])
def test_a_broken_locale_is_named(content):
    with pytest.raises(ReviewbotError, match=r"\.harness/templates/locales/de\.yaml"):
        phrases_for("de", Library({GERMAN: content}))
