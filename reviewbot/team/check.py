"""The project's check command. It runs code that an agent wrote, so only once approved, and sandboxed."""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import Literal

from pydantic import Field

from reviewbot.config.load import read_user_file
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.model import Model
from reviewbot.core.settings import Settings
from reviewbot.core.text import printable, show_path
from reviewbot.engines import process
from reviewbot.engines.base import EngineError
from reviewbot.engines.program import scratch_folder
from reviewbot.git.branches import Worktree
from reviewbot.git.repo import Repo
from reviewbot.masking.masker import MASK, Masker
from reviewbot.storage.files import locked, read_stored, write_atomic
from reviewbot.team.sandbox import Sandbox
from reviewbot.team.writer import masked_copy

KEPT_OUTPUT = 6_000
NOT_FOUND = 127
GRANT_HINT = "the sandbox hides the network and your home folder; give it what it needs with --grant"


class Checked(Model):
    command: str
    status: Literal["passed", "failed", "not_run"]
    # Why it failed, or was not run.
    reason: str = ""
    exit_code: int | None = None
    # The end of a failed check's output, masked.
    output: str = ""
    seconds: float = 0


class _Approved(Model):
    version: int = 1
    commands: list[str] = Field(default_factory=list)


def is_approved(repo: Repo, command: str) -> bool:
    return command in (read_stored(repo.state / "checks.json", _Approved) or _Approved()).commands


def approve(repo: Repo, command: str) -> None:
    path = repo.state / "checks.json"
    with locked(path.with_suffix(".lock")):
        commands = (read_stored(path, _Approved) or _Approved()).commands
        write_atomic(path, _Approved(commands=sorted({*commands, command})).model_dump_json(indent=2))


class Check:
    """One at a time, and once for each tree."""

    def __init__(
        self, repo: Repo, command: str, settings: Settings, masker: Masker, environ: Mapping[str, str]
    ) -> None:
        self.command = command
        self.sandbox = Sandbox(repo, settings.sandbox, environ)
        self.repo = repo
        self._seconds = settings.check.timeout
        self._masker = masker
        self._turn = asyncio.Lock()
        self._results: dict[str, Checked] = {}

    @classmethod
    def of(cls, repo: Repo, settings: Settings, masker: Masker, environ: Mapping[str, str]) -> "Check | None":
        """None where no check is set."""
        command = settings.check.command
        return cls(repo, command, settings, masker, environ) if command else None

    async def run(self, worktree: Worktree) -> Checked:
        """On the branch's last commit, unmasked. Whatever it writes there is undone."""
        unapproved = None if is_approved(self.repo, self.command) else "you have not approved it"
        if reason := unapproved or self.sandbox.obstacle:
            return Checked(command=self.command, status="not_run", reason=reason)
        tree = self.repo.text("rev-parse", f"{worktree.head}^{{tree}}")
        async with self._turn:
            if tree not in self._results:
                self._results[tree] = await self._run(worktree)
        return self._results[tree]

    async def _run(self, worktree: Worktree) -> Checked:
        started, output, code = time.monotonic(), list[str](), None
        with worktree.disposable(), scratch_folder() as scratch:
            argv, env = self.sandbox.confine(self.command, worktree.path, scratch)
            try:
                async with asyncio.timeout(self._seconds):
                    done = await process.run(
                        argv, cwd=worktree.path, env=env, on_line=output.append, scratch=scratch
                    )
                # The command's errors join its output, so these are the sandbox's own.
                output.append(done.stderr)
                code, reason = done.code, f"exit status {done.code}"
            except TimeoutError:
                reason = f"no end in {self._seconds:g} s; check.timeout allows more"
            except EngineError as error:
                reason = str(error)
        result = Checked(command=self.command, status="passed", exit_code=code)
        result.seconds = round(time.monotonic() - started, 2)
        if code != 0:
            result.status, result.reason = "failed", reason
            result.output = await self._masked("\n".join(output), worktree)
        return result

    async def _masked(self, output: str, worktree: Worktree) -> str:
        """A test prints a value without the name that marked it as a secret, so all are looked for."""
        async with masked_copy(self.repo, worktree.head, self._masker) as copy:
            values = copy.hidden_values()
        output = self._masker.mask(output)
        for value in sorted((value for value in values if len(value) >= 6), key=len, reverse=True):
            output = output.replace(value, MASK)
        return printable(output.strip()[-KEPT_OUTPUT:])


def seek_approval(check: Check, *, typed: bool, yes: bool, ask: Callable[[str], bool] | None) -> None:
    """Typing a command approves it. `yes` approves one from the user's own file, not a repository's."""
    repo, command = check.repo, check.command
    if is_approved(repo, command):
        return
    own = (read_user_file().get("check") or {}).get("command") == command
    question = (
        f"The check is: {show_path(command)}\n"
        "It will run code that an agent wrote, in a sandbox. Approve it for this repository?"
    )
    if not (typed or (yes and own) or (ask and ask(question))):
        raise ReviewbotError(
            f"you have not approved the check command: {show_path(command)}",
            hint="read it, then approve it once by passing it with --check; or pass --no-check",
        )
    approve(repo, command)
