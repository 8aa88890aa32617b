import os
import signal

import psutil

from reviewbot.core.events import Events
from reviewbot.output.panes.viewer import readable
from reviewbot.output.panes.watch import MAX_IN_A_ROW, panes
from tests.council.scripts import Council, conclusion, script
from tests.support.cmux import OWN, Cmux
from tests.support.engine import until
from tests.support.project import REVIEWBOT
from tests.support.terminal import terminal


def layout(shown):
    """Each pane's id, top, left and text."""
    rows = map(str.split, shown.tmux("list-panes", "-F", "#{pane_id} #{pane_top} #{pane_left}").splitlines())
    return [
        (pane, int(top), int(left), shown.tmux("capture-pane", "-p", "-J", "-t", pane))
        for pane, top, left in rows
    ]


def test_a_council_in_tmux_closes_only_its_own_panes(project):
    council = Council(project)
    script(council.head, chair={"sleep": 4, "json": conclusion()})
    with terminal(project, REVIEWBOT, "council", "Tabs or spaces?", "--panes", columns=140) as shown:
        until(lambda: council.head.calls)
        until(
            lambda: all(
                any(text in pane[3] for pane in layout(shown)) for text in ("chair-1 on", "I stand by it")
            )
        )
        own, chair, one, two = layout(shown)
        assert own[1] < chair[1] < one[1] == two[1] and one[2] < two[2]
        assert "It is worth 80" in one[3] and "two-opinion on two" in two[3]
        # The view is redrawn as the panes resize it, and a capture can fall between two frames.
        until(lambda: any("A one" in line and "B two" in line for line in layout(shown)[0][3].split("\n")))
        users = shown.tmux("split-window", "-d", "-h", "-P", "-F", "#{pane_id}", "sleep 60").strip()
        shown.wait_for("exit=0")
        assert {pane[0] for pane in layout(shown)} == {own[0], users}


def test_a_reviews_panes_go_even_if_reviewbot_is_killed(cart, engine):
    engine.says(delay=3)
    with terminal(cart, REVIEWBOT, "diff", "--panes") as shown:
        until(
            lambda: (
                len(engine.calls) == 2 and any("indirect on scripted" in pane[3] for pane in layout(shown))
            )
        )
        shell = psutil.Process(int(shown.tmux("display-message", "-p", "#{pane_pid}")))
        os.kill(shell.children()[0].pid, signal.SIGKILL)
        until(lambda: len(layout(shown)) == 1)


def test_cmux_gets_panes_status_and_a_notification(project):
    cmux, events, said = Cmux(project), Events(), []
    tasks = [(f"task-{number}", "direct") for number in range(MAX_IN_A_ROW + 2)] + [("comparator",) * 2]
    with panes(events, project.folder, project.env, said.append) as shown:
        for task, role in tasks:
            events.emit("agent_queued", task=task, role=role)
            events.emit("agent_spawn", task=task, role=role, engine="any")
        assert shown.pane_of("task-6") is None
        events.emit("agent_done", task="task-0", role="direct", outcome="ok")
        assert shown.pane_of("task-6").handle == "surface:2"
        events.emit("skill_end", verdict="blocked")
    assert [call[0] for call in cmux.calls("new-split")] == ["down", *["right"] * 5, "down"]
    assert cmux.calls("set-progress")[-1][0] == "0.11" and cmux.calls("clear-status")
    assert cmux.calls("notify") == [["--title", "reviewbot", "--body", "Finished: blocked"]]
    assert (cmux.surfaces, cmux.refused, said) == ({OWN}, False, [])


def test_without_a_multiplexer_it_says_so(tmp_path):
    said = []
    environ = {"PATH": str(tmp_path), "CMUX_WORKSPACE_ID": "1", "CMUX_SURFACE_ID": "1"}
    with panes(Events(), tmp_path, environ, said.append) as shown:
        assert shown is None
    assert "cmux does not answer" in said[0] and "in this terminal" in said[1]


def test_outside_tmux_the_panes_get_a_server_of_their_own(project, tmp_path_factory):
    Council(project)
    sockets = tmp_path_factory.mktemp("s")
    result = project.run("council", "Tabs or spaces?", "--live", env={"TMUX_TMPDIR": str(sockets)})
    assert result.code == 0 and "tmux -L reviewbot-" in result.err and "No further pane" not in result.err
    assert "one ran headless: one has no interactive CLI" in result.out
    assert not list(sockets.glob("*/reviewbot-*"))


def test_a_clis_events_are_shown_as_words():
    assert readable('{"type": "assistant", "message": {"content": [{"text": "Hm."}]}}') == ["Hm."]
    assert readable('{"type": "message", "role": "user", "content": "The prompt"}') == []
    assert readable('{"findings": []}') == ['{"findings": []}']
