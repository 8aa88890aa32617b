import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from reviewbot.core.text import printable
from reviewbot.output import terminal
from reviewbot.output.highlight import highlight
from reviewbot.output.phrases import Phrases
from reviewbot.storage.library import Library
from tests.output import samples
from tests.output.terminals import on_terminal, piped, plain, start

COLOUR = re.compile(r"\x1b\[(\d+;)*(3\d|9\d)[;m]")


@pytest.fixture
def show(capsys, monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def printed(report, **flags):
        terminal.print_report(report, Library(), path="review.md", **flags)
        return capsys.readouterr().out

    return printed


def test_verbose_shows_each_finding_in_full_and_the_statistics(show):
    text = show(samples.full(), verbose=True)
    for expected in [
        "   41 │ def refund(self, request, order_id):\n  ▌42 │     order = Order",
        "Scenario  1. Sign in as any customer.",
        "+ order = get_object_or_404(",
        "Check     Post a refund",
        "order.items = await fetchItems",
        "nit · dismissed",
        "Reason    The gateway's contract",
        "Money moves before anything is checked",
        "package-lock.json  it is a lock file",
        "Uncommitted changes in 2 files were left out.",
        "1 critical, 2 major, 1 minor, 1 nit (1 dismissed)",
        "20% raised by two or more",
        "direct 2/4, indirect 1/2",
        "5 spawned, 4 returned",
        "48,210 in, 3,904 out",
    ]:
        assert expected in text
    usual = show(samples.full())
    assert not re.search("for \\(const order|Money moves|Deep focus|Consensus|spawned|48,210", usual)
    for expected in (
        "package-lock.json  it is a lock file",
        "2 long lines were cut",
        "Uncommitted",
        "Reason: The gate",
    ):
        assert expected in usual


@pytest.mark.parametrize("columns", [80, 100])
def test_a_usual_review_fits_one_screen(columns):
    text = plain(on_terminal("show(samples.ranked())", columns=columns))
    assert len(text.splitlines()) <= 42
    assert re.findall(r"(?m)^CR-00(\d)", text) == list("123456") and "CR-007" not in text
    for expected in (
        "Also at shop/admin.py:7-8",
        "+ on_commit(",
        "10 findings folded",
        "reviewbot show --all",
    ):
        assert expected in text


def test_a_blocker_gets_the_rows_that_are_left(show):
    text = show(samples.ranked(1, 0))
    assert all(label in text for label in ("▌44", "Why ", "Scenario ", "Check ", "harm 70/100"))


def test_a_notable_finding_states_its_problem_where_there_is_room(show):
    finding = samples.finding(severity="minor", problem="Feeds are lost.", recommendation="Rename them.")
    assert "  Feeds are lost.\n  Fix: Rename them.\n" in show(samples.report([finding]))


def test_a_short_blocker_whose_only_fix_is_code_shows_that_code(capsys):
    code = {"before": "a = 1", "after": "a = 2"}
    finding = samples.finding(blocking=True, quote="a = 1", recommendation_code=code)
    terminal.console().print(terminal.finding_view(finding, Phrases(), brief=True))
    assert "+ a = 2" in capsys.readouterr().out


def test_the_report_ends_with_every_blocker_however_many(show):
    lines = show(samples.ranked(40)).splitlines()
    assert [line.split()[0] for line in lines[-40:]] == [f"CR-{n:03}" for n in range(1, 41)]
    assert len(lines) < 120 and lines[-1].endswith("gateway_959.py:44")


def test_a_pass_with_folded_findings_says_that_there_are_some(show):
    report = samples.ranked(0, 0, 2)
    assert show(report).endswith("Passed: 2 findings, none blocking (2 folded).\n")
    assert "CR-002" not in show(report) and "CR-002" in show(report, all_findings=True)


def test_a_scenario_that_repeats_the_problem_is_said_once(show):
    finding = samples.finding(blocking=True, reproduction="It  fails.")
    assert show(samples.report([finding]), verbose=True).count("fails.") == 1


def test_a_reviewer_has_no_more_unique_findings_than_it_raised(show):
    stats = {"lenses": {"direct": {"raised": 1, "unique": 3}}}
    assert "direct 1/1" in show(samples.full(stats=stats), verbose=True)


def test_both_verdicts_come_last_with_the_commands_that_apply(show):
    ending = show(samples.full(incomplete=["indirect timed out"])).partition("review.md")[2]
    assert "! Incomplete" in ending and "indirect timed out\n✗ Blocked: 2 findings" in ending
    assert re.findall(r"^  reviewbot (.*?)  ", ending, re.MULTILINE) == [
        "walk",
        'dismiss CR-001 --reason "..."',
        "show --verbose",
        "backlog",
        "doctor",
    ]


def test_a_clean_review_is_a_few_lines(show):
    lines = show(samples.report()).splitlines()
    assert len(lines) <= 7 and lines[-1] == "✓ Passed: No findings in 2 files."


@pytest.mark.parametrize("files", [[], [samples.file("a.png", reviewed=False, reason="binary")]])
def test_a_change_with_nothing_to_review_says_so(show, files):
    assert "Passed: Nothing was reviewed" in show(samples.report(files=files))


@pytest.mark.parametrize("fields", [{"verdict": "incomplete"}, {"verdict": "pass", "incomplete": ["a"]}])
def test_an_incomplete_review_never_reads_as_passed(show, fields):
    text = show(samples.report(**fields))
    assert "Incomplete" in text and "Passed" not in text and "reviewbot walk" not in text


def test_many_skipped_files_do_not_hide_a_rare_reason(show):
    images = [samples.file(f"{n}.png", reviewed=False, reason="binary") for n in range(500)]
    text = show(samples.report(files=[*images, samples.file("z.py", reviewed=False, reason="timed out")]))
    assert "z.py  timed out" in text and "and 493 more" in text and text.count("\n") < 20


def test_a_huge_quote_is_bounded(show):
    finding = samples.finding(blocking=True, lines="1-900", quote="x" * 9000 + "\ny" * 899)
    assert len(show(samples.report([finding]))) < 1000
    text = show(samples.report([finding]), verbose=True)
    assert "860 more lines" in text and len(text) < 3000


def test_finding_view_shows_a_lesser_finding_in_full(capsys):
    terminal.console().print(terminal.finding_view(samples.FINDINGS[2], Phrases()))
    assert "for (const order of orders)" in capsys.readouterr().out


def test_the_preview_shows_the_plan_and_who_pays(capsys):
    terminal.print_preview(samples.preview())
    text = " ".join(capsys.readouterr().out.split())
    for expected in [
        "shop/tasks.py added, +12 -0",
        "Skipped package-lock.json it is a lock file",
        "reliability a Celery task shop/tasks.py:18",
        "Shards 1 4 files",
        "claude your Claude subscription",
        "codex not usable: not logged in",
        "indirect claude:opus 4 files, about 14,200 tokens",
        "2 tasks, about 28,400 tokens, 1 file from the cache. No model was called.",
    ]:
        assert expected in text


def test_a_pipe_gets_whole_lines_without_colour_or_padding():
    text = piped("show(samples.full())", COLUMNS="30")
    assert samples.FINDINGS[0].problem in text and "long-name-" * 9 in text
    assert "\x1b" not in text and " \n" not in text


@pytest.mark.parametrize("language", ["en", "ko"])
def test_a_narrow_terminal_wraps_everything_but_paths(language):
    report = f"samples.full(language={language!r})"
    output = on_terminal(f"show({report}); show({report}, verbose=True)", columns=50)
    assert "\x1b[35mdef\x1b[0m" in output
    too_long = [line for line in plain(output).splitlines() if cell_len(line) > 50]
    assert ["long-name-" * 9 in line for line in too_long] == [True, True]


def test_no_color_is_honoured():
    output = on_terminal("show(samples.full())", NO_COLOR="1")
    assert not COLOUR.search(output) and "`request.user`" in output


def test_text_cannot_drive_the_terminal_or_be_read_as_markup():
    text = "[link=x]a[/] :smile: \x1b]0;title\x07\x1b[2J\r\x9b\u202e"
    output = plain(on_terminal(f"r = samples.saying({text!r}); show(r); show(r, verbose=True)", columns=200))
    assert printable(output) == output
    assert r"[link=x]a[/] :smile: \x1b]0;title" in output


def test_text_is_no_command_in_an_actions_log(show, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    text = show(samples.saying("::stop-commands::x\n##[error]y"))
    assert not re.search(r"^\s*::|##\[", text, re.MULTILINE)
    assert "::stop-commands::x" in text.replace("\u200b", "")


def test_a_stream_that_is_not_utf8_gets_the_whole_report():
    text = piped("show(samples.full(notes=['한']), verbose=True)", PYTHONIOENCODING="ascii")
    assert ">42 |" in text and "\\ud55c" in text and "x Blocked" in text


def test_a_reader_that_leaves_does_not_change_the_exit_code():
    reader, writer = os.pipe()
    os.close(reader)
    process = start("show(samples.full()); sys.exit(3)", {}, stdout=writer)
    os.close(writer)
    assert process.wait() == 3


@pytest.mark.parametrize(("run", "report"), [(on_terminal, "report"), (piped, "full")])
def test_heavy_libraries_load_only_when_needed(run, report):
    code = f"""
from reviewbot.core.events import Events
from reviewbot.output import formats, progress
with progress.progress(Events()): pass
show(samples.{report}())
formats.render(samples.full(), "markdown", Library())
print("loaded", [name for name in ("pygments", "rich.live", "markdown_it") if name in sys.modules])
"""
    assert "loaded []" in run(code)


@given(
    st.lists(st.text("ab \t\"'#/*<>\\`{\ufeff", max_size=12), max_size=5),
    st.sampled_from(["py", "tsx", "php", "md", "html", "yml", "console", "unknown", ""]),
)
def test_highlighting_never_changes_the_code(lines, language):
    assert ["".join(text for _, text in runs) for runs in highlight(lines, language)] == lines
