"""Runs a program so that it cannot outlive its call, hang it, or flood it."""

import asyncio
import os
import signal
import string
import tempfile
import uuid
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, Popen
from threading import Thread

from reviewbot.core.text import decode
from reviewbot.engines.base import EngineError, Fault

MEGABYTE = 1 << 20
# This limits output that is kept or logged whole, and any one line.
MAX_KEPT = 8 * MEGABYTE
# This limits a stream of events, which is read and then discarded.
MAX_STREAMED = 64 * MEGABYTE
CALL_VARIABLE = "REVIEWBOT_CALL"
# Half a secret cannot be recognised and masked, so a word that was cut is dropped.
_WORD = string.ascii_letters + string.digits + "_-+/="

# The watcher's input is a pipe that only reviewbot holds. Its second `read` returns when the call is over
# or reviewbot is dead, even by SIGKILL. A descendant that left the process group is found by the mark
# in its environment. `[=]` keeps grep from matching its own command line.
_WATCHER = f"""
read -r group; read -r _
[ -z "$group" ] || kill -s KILL -- "-$group"
for _ in 1 2 3 4 5; do
  if [ -e /proc/self/environ ]; then
    strays=$(grep -ls "{CALL_VARIABLE}[=]$1" /proc/[0-9]*/environ | cut -d/ -f3)
  else
    strays=$(ps -AEww -o pid= -o command= | grep "{CALL_VARIABLE}[=]$1" | awk '{{print $1}}')
  fi
  [ -n "$strays" ] || break
  kill -s KILL $strays
done
[ -z "$2" ] || rm -rf -- "$2"
"""


@dataclass(frozen=True)
class Finished:
    """The exit code and output of a program that has ended."""

    code: int
    # This is empty if the output went to `on_line`.
    stdout: str
    stderr: str

    @property
    def summary(self) -> str:
        """The exit status and the last lines of output, for an error message."""
        ending = f"killed by signal {-self.code}" if self.code < 0 else f"exit status {self.code}"
        lines = (self.stderr.strip() or self.stdout.strip())[-8192:].splitlines()
        # Node ends with a stack trace, which hides the message above it.
        words = " ".join([line for line in lines if not line.startswith("    at ")][-3:])
        if len(words) > 240:
            words = words[-240:].lstrip(_WORD).lstrip()
        return f"{ending}: {words}" if words else ending


class _Output:
    """One of the child's output streams, handed on in whole lines so that no secret is logged in halves."""

    def __init__(self, stack: ExitStack, take: Callable[[str], None], *, keep: bool, to_file: bool) -> None:
        if to_file:
            self.source = self.sink = stack.enter_context(tempfile.TemporaryFile()).fileno()  # noqa: SIM115
        else:
            self.source, self.sink = os.pipe()
            stack.callback(os.close, self.source)
            # With the write end held open, the pipe never reaches EOF. Reading stops when the child exits.
            stack.callback(os.close, self.sink)
            os.set_blocking(self.source, False)
        self.to_file = to_file
        self.kept = bytearray()
        self._take = take
        self._keep = keep
        self._size = 0
        self._line = bytearray()

    def read(self) -> bool:
        """Reads one chunk of output, and says whether there was any."""
        try:
            data = os.pread(self.source, 65536, self._size) if self.to_file else os.read(self.source, 65536)
        except BlockingIOError:
            return False
        self._size += len(data)
        if self._keep:
            self.kept += data
        written = os.fstat(self.source).st_size if self.to_file else self._size
        if written > MAX_STREAMED or max(len(self.kept), len(self._line)) > MAX_KEPT:
            raise EngineError(Fault.FAILED, f"stopped after it wrote {written // MEGABYTE} MB of output")
        whole, newline, rest = data.rpartition(b"\n")
        if newline:
            self._line += whole + newline
            self.flush()
        self._line += rest
        return bool(data)

    def flush(self, *, cut: bool = False) -> None:
        if self._line:
            self._take(self._line.decode(errors="replace").rstrip(_WORD if cut else ""))
            self._line.clear()


def _exit_of(child: Popen[bytes]) -> asyncio.Future[int]:
    """A future for the child's exit code.

    asyncio's own subprocesses are not used, as they hang if Ctrl-C cancels every task while one is starting.
    """
    ended: Future[int] = Future()
    ended.set_running_or_notify_cancel()
    Thread(target=lambda: ended.set_result(child.wait()), daemon=True).start()
    return asyncio.wrap_future(ended)


@asynccontextmanager
async def _watcher(mark: str, scratch: Path | None) -> AsyncIterator[int]:
    """Starts the watcher, and yields its pipe. On leaving, every process with the mark is killed."""
    read_end, write_end = os.pipe()
    watcher = None
    try:
        watcher = Popen(  # noqa: ASYNC220 - see `_exit_of`
            ["/bin/sh", "-c", _WATCHER, "reviewbot-watcher", mark, scratch or ""],
            stdin=read_end,
            stdout=DEVNULL,
            stderr=DEVNULL,
            cwd="/",
            env={"PATH": f"{os.defpath}:{os.environ.get('PATH', '')}", "LC_ALL": "C"},
            start_new_session=True,
        )
        yield write_end
    finally:
        os.close(write_end)
        os.close(read_end)
        if watcher:
            with suppress(TimeoutError):
                await asyncio.wait_for(_exit_of(watcher), 2)


async def _follow(child: Popen[bytes], outputs: Sequence[_Output], log: Callable[[str], None]) -> None:
    """Read until the child exits. Its descendants may hold the pipes for ever."""
    loop = asyncio.get_running_loop()
    woken = asyncio.Event()
    exited = _exit_of(child)
    exited.add_done_callback(lambda _: woken.set())
    pipes = [output.source for output in outputs if not output.to_file]
    for pipe in pipes:
        loop.add_reader(pipe, woken.set)
    # A file gives no notice of new data.
    poll_seconds = None if len(pipes) == len(outputs) else 0.05
    try:
        while not exited.done():
            with suppress(TimeoutError):
                async with asyncio.timeout(poll_seconds):
                    await woken.wait()
            woken.clear()
            if sum(output.read() for output in outputs):
                log("")  # Part of a line also shows that the program has not hung.
    finally:
        for pipe in pipes:
            loop.remove_reader(pipe)
        if child.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
        with suppress(TimeoutError):
            await asyncio.wait_for(exited, 2)


async def run(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    stdin: str = "",
    log: Callable[[str], None] = lambda _: None,
    on_line: Callable[[str], None] | None = None,
    stdout_to_file: bool = False,
    scratch: Path | None = None,
) -> Finished:
    """Run a program to its end, with its output going to `log`.

    With `on_line`, each line of standard output goes there instead, and is not kept. The folder
    `scratch` is deleted at the end, even if reviewbot has been killed by then.
    """

    def take_stdout(text: str) -> None:
        if on_line is None:
            log(text)
        else:
            for line in text.removesuffix("\n").split("\n"):
                on_line(line)

    mark = uuid.uuid4().hex
    with ExitStack() as stack:
        # Unlike a pipe, a temporary file takes the whole prompt without blocking, even if it is never read.
        prompt = stack.enter_context(tempfile.TemporaryFile())
        prompt.write(stdin.encode(errors="replace"))
        prompt.seek(0)
        out = _Output(stack, take_stdout, keep=on_line is None, to_file=stdout_to_file)
        err = _Output(stack, log, keep=True, to_file=False)
        async with _watcher(mark, scratch) as watcher_pipe:
            try:
                child = Popen(  # noqa: ASYNC220 - see `_exit_of`
                    argv,
                    stdin=prompt,
                    stdout=out.sink,
                    stderr=err.sink,
                    cwd=cwd,
                    env={**env, CALL_VARIABLE: mark},
                    start_new_session=True,
                )
            except OSError as error:
                message = f"cannot start {argv[0]}: {error.strerror}; check that it runs from a shell"
                raise EngineError(Fault.UNAVAILABLE, message) from None
            os.write(watcher_pipe, b"%d\n" % child.pid)
            try:
                await _follow(child, (out, err), log)
            except asyncio.CancelledError:
                # An unfinished line often says where the program hung.
                out.flush(cut=True)
                err.flush(cut=True)
                raise
        for output in (out, err):
            while output.read():
                pass
            output.flush()
    return Finished(child.returncode, decode(bytes(out.kept)), err.kept[-8192:].decode(errors="replace"))
