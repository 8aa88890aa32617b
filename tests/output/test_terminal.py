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

    def printed(report):
        terminal.print_report(report, Library(), path="review.md")
        return capsys.readouterr().out

    return printed


def test_a_blocker_is_shown_in_full_and_the_rest_briefly(show):
    text = show(samples.full())
    for expected in [
        "   41 │ def refund(self, request, order_id):\n  ▌42 │     order = Order",
        "Scenario  1. Sign in as any customer.",
        "+ order = get_object_or_404(",
        "Check     Post a refund",
        "order.items = await fetchItems",
        "nit · dismissed",
        "Reason: The gateway's contract",
        "Money moves before anything is checked",
        "package-lock.json  lock file",
        "Uncommitted changes in 2 files were left out.",
        "1 critical, 2 major, 1 minor, 1 nit (1 dismissed)",
        "20% raised by two or more",
        "direct 2/4, indirect 1/2",
        "5 spawned, 4 returned",
        "48,210 in, 3,904 out",
    ]:
        assert expected in text
    assert "for (const order of orders)" not in text


def test_both_verdicts_come_last_with_the_commands_that_apply(show):
    ending = show(samples.full(incomplete=["indirect timed out"])).partition("✗ Blocked: 2 findings")[2]
    assert "! Incomplete" in ending and "indirect timed out" in ending
    assert re.findall(r"^  reviewbot (.*?)  ", ending, re.MULTILINE) == [
        "walk",
        'dismiss CR-001 --reason "..."',
        "show --html",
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
    text = show(samples.report([finding]))
    assert "860 more lines" in text and len(text) < 3000


def test_finding_view_shows_a_lesser_finding_in_full(capsys):
    terminal.console().print(terminal.finding_view(samples.FINDINGS[2], Phrases()))
    assert "for (const order of orders)" in capsys.readouterr().out


def test_the_preview_shows_the_plan_and_who_pays(capsys):
    terminal.print_preview(samples.preview())
    text = " ".join(capsys.readouterr().out.split())
    for expected in [
        "shop/tasks.py added, +12 -0",
        "Skipped package-lock.json lock file",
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
    output = on_terminal(f"show(samples.full(language={language!r}))", columns=50)
    assert "\x1b[35mdef\x1b[0m" in output
    [too_long] = [line for line in plain(output).splitlines() if cell_len(line) > 50]
    assert "long-name-" * 9 in too_long


def test_no_color_is_honoured():
    output = on_terminal("show(samples.full())", NO_COLOR="1")
    assert not COLOUR.search(output) and "`request.user`" in output


def test_text_cannot_drive_the_terminal_or_be_read_as_markup():
    text = "[link=x]a[/] :smile: \x1b]0;title\x07\x1b[2J\r\x9b\u202e"
    output = plain(on_terminal(f"show(samples.saying({text!r}))", columns=200))
    assert printable(output) == output
    assert r"[link=x]a[/] :smile: \x1b]0;title" in output


def test_text_is_no_command_in_an_actions_log(show, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    text = show(samples.saying("::stop-commands::x\n##[error]y"))
    assert not re.search(r"^\s*::|##\[", text, re.MULTILINE)
    assert "::stop-commands::x" in text.replace("\u200b", "")


def test_a_stream_that_is_not_utf8_gets_the_whole_report():
    text = piped("show(samples.full(notes=['한']))", PYTHONIOENCODING="ascii")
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
