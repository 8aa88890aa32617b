import asyncio
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from reviewbot.engines import process
from reviewbot.engines.base import EngineError, Fault
from tests.support.project import ROOT

# A child, a grandchild, and an orphan in a session of its own. Each writes down its id.
ORPHAN = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(60)"
FAMILY = f"""
sleep 60 & echo $! >> pids
({sys.executable} -ISc '{ORPHAN}' >> pids &)
echo $$ >> pids
while [ $(wc -l < pids) -lt 3 ]; do sleep 0.01; done
"""
HOST = """
import pathlib, sys
from tests.support.cli_ask import Caller
command = ("sh", "-c", sys.argv[1])
Caller("mine", pathlib.Path.cwd(), {"PATH": "/usr/bin:/bin"}, type="command", command=command).ask()
"""


def eventually(condition):
    deadline = time.monotonic() + 15
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def family(machine):
    path = machine.workdir / "pids"
    return [int(word) for word in path.read_text().split()] if path.exists() else []


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def assert_all_gone(machine):
    assert len(family(machine)) == 3
    eventually(lambda: not any(map(alive, family(machine))))


def run(machine, script, **options):
    work = process.run(["/bin/sh", "-c", script], cwd=machine.workdir, env={"PATH": os.defpath}, **options)
    return asyncio.run(asyncio.wait_for(work, 30))


def test_descendants_that_hold_the_pipes_neither_hang_the_call_nor_survive_it(machine):
    assert run(machine, f"{FAMILY} echo done").stdout == "done\n"
    assert_all_gone(machine)


def test_cancelling_ends_every_descendant(machine):
    caller = machine.shell(f"{FAMILY} trap '' TERM INT HUP; wait")

    async def cancel():
        call = asyncio.ensure_future(caller.engine.ask(caller.request()))
        await asyncio.to_thread(eventually, lambda: len(family(machine)) == 3)
        call.cancel()
        await asyncio.wait([call])
        return call.cancelled()

    assert caller.run(cancel())
    assert_all_gone(machine)


def test_cancelling_at_any_moment_of_the_start_leaks_nothing(machine):
    caller = machine.shell("exec sleep 60")

    async def cancel_early():
        before = psutil.Process().num_fds()
        for steps in range(30):
            call = asyncio.ensure_future(caller.engine.ask(caller.request()))
            for _ in range(steps):
                await asyncio.sleep(0)
            call.cancel()
            await asyncio.wait([call])
        return psutil.Process().num_fds() - before

    children = set(psutil.Process().children())
    assert caller.run(cancel_early()) <= 0
    eventually(lambda: set(psutil.Process().children()) <= children)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_reviewbot(machine, stop):
    script = f'echo "$REVIEWBOT_SCHEMA" > schema-path; {FAMILY} wait'
    with subprocess.Popen(
        [sys.executable, "-c", HOST, script],
        cwd=machine.workdir,
        env={"PYTHONPATH": str(ROOT)},
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as host:
        eventually(lambda: len(family(machine)) == 3)
        os.killpg(host.pid, stop)
    assert_all_gone(machine)
    scratch = Path((machine.workdir / "schema-path").read_text().strip()).parent
    eventually(lambda: not scratch.exists())


@pytest.mark.parametrize("steps", range(1, 5))
def test_ctrl_c_while_a_program_starts_does_not_hang(tmp_path, steps):
    async def interrupted():
        call = asyncio.create_task(process.run(["/bin/sleep", "60"], cwd=tmp_path, env={}))
        for _ in range(steps):
            await asyncio.sleep(0)
        for task in asyncio.all_tasks() - {asyncio.current_task()}:  # As asyncio.run does.
            task.cancel()
        await asyncio.wait([call], timeout=10)
        assert call.cancelled()

    asyncio.run(interrupted())


def test_one_call_ending_leaves_the_others_running(machine):
    slow, quick = (
        machine.shell("while [ ! -e go ]; do sleep 0.01; done; echo slow"),
        machine.shell("echo quick"),
    )

    async def both():
        waiting = asyncio.ensure_future(slow.engine.ask(slow.request()))
        await quick.engine.ask(quick.request())
        (machine.workdir / "go").touch()
        return await waiting

    assert slow.run(both()).text == "slow\n"


def test_a_large_prompt_arrives_whole_and_need_not_be_read(machine):
    prompt = "결제\n" * 500_000
    assert run(machine, "cat", stdin=prompt).stdout == prompt
    assert run(machine, "echo unread", stdin=prompt).stdout == "unread\n"


@pytest.mark.parametrize(
    ("script", "options"),
    [
        ("yes", {}),
        ("yes >&2", {}),
        ("cat /dev/zero", {"on_line": len}),
        ("yes $(printf %09999d 0)", {"on_line": len}),
        ("yes", {"on_line": len, "stdout_to_file": True}),
    ],
)
def test_a_flood_fails(machine, script, options):
    with pytest.raises(EngineError, match="MB of output") as caught:
        run(machine, script, **options)
    assert caught.value.fault is Fault.FAILED


@pytest.mark.parametrize("to_file", [False, True])
def test_output_comes_as_it_is_written_in_whole_lines(machine, to_file):
    seen = []

    def log(text):
        seen.append(text)
        (machine.workdir / "heard").touch()

    script = r"printf 'caf\303'; while [ ! -e heard ]; do sleep 0.01; done; printf '\251\nend'"
    run(machine, script, log=log, stdout_to_file=to_file)
    assert [text for text in seen if text] == ["café\n", "end"]


def test_last_words_do_not_begin_with_half_a_word():
    assert process.Finished(1, "", f"key {'k' * 300} was refused").summary == "exit status 1: was refused"


def test_a_stopped_program_leaves_its_unfinished_line_without_the_last_half_word(tmp_path):
    lines = []

    async def stop_at_first_output():
        argv = ("/bin/sh", "-c", "printf 'test_hangs half'; /bin/sleep 60")
        run = process.run(argv, cwd=tmp_path, env={}, on_line=lines.append, log=lambda _: task.cancel())
        task = asyncio.create_task(run)
        await asyncio.wait([task])

    asyncio.run(stop_at_first_output())
    assert lines == ["test_hangs "]
