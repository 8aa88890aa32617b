"""The project's check command. As it runs code that an agent wrote, it needs approval and a sandbox."""

import asyncio
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal

from pydantic import Field

from reviewbot.config.load import read_user_file
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.model import Model
from reviewbot.core.notebook import is_notebook
from reviewbot.core.settings import Settings
from reviewbot.core.text import MASK, printable, show_path
from reviewbot.engines import process
from reviewbot.engines.base import EngineError
from reviewbot.engines.program import scratch_folder
from reviewbot.git.branches import Worktree
from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.repo import Repo
from reviewbot.git.snapshot import NOT_TEXT, snapshot
from reviewbot.masking.masker import Masker
from reviewbot.storage.json_file import JsonFile
from reviewbot.workspace.project import Project
from reviewbot.workspace.workspace import Workspace
from reviewbot.writing.sandbox import Sandbox

KEPT_OUTPUT = 6_000
NOT_FOUND = 127
GRANT_HINT = "the sandbox hides the network and your home folder; give it what it needs with --grant"


class CheckResult(Model):
    """The outcome of the check on one tree."""

    command: str
    status: Literal["passed", "failed", "not_run"]
    # Why it failed, or was not run.
    reason: str = ""
    exit_code: int | None = None
    # The end of a failed check's output, from a run with the tracked text files masked.
    output: str = ""
    seconds: float = 0


class _ApprovedCommands(Model):
    version: int = 1
    commands: list[str] = Field(default_factory=list)


class Check:
    """Runs the check command, one run at a time, and remembers the result for each git tree."""

    def __init__(
        self, repo: Repo, command: str, settings: Settings, masker: Masker, environ: Mapping[str, str]
    ) -> None:
        self.command = command
        self.sandbox = Sandbox(repo, settings.sandbox, environ)
        self.repo = repo
        self._seconds = settings.check.timeout
        self._masker = masker
        self._lock = asyncio.Lock()
        self._results: dict[str, CheckResult] = {}
        self._approvals = JsonFile(repo.state / "checks.json", _ApprovedCommands, _ApprovedCommands)

    @classmethod
    def of(cls, source: Project | Workspace) -> "Check | None":
        """The check that the settings name, if any."""
        settings = source.config.settings
        command = settings.check.command
        return cls(source.repo, command, settings, source.masker, source.environ) if command else None

    @property
    def is_approved(self) -> bool:
        return self.command in self._approvals.read().commands

    def approve(self) -> None:
        with self._approvals.editing() as approved:
            approved.commands = sorted({*approved.commands, self.command})

    async def run(self, worktree: Worktree) -> CheckResult:
        """Checks the branch's last commit. Whatever the command writes in the worktree is undone."""
        unapproved = None if self.is_approved else "you have not approved it"
        if reason := unapproved or self.sandbox.unavailable_reason:
            return CheckResult(command=self.command, status="not_run", reason=reason)
        tree = self.repo.text("rev-parse", f"{worktree.head}^{{tree}}")
        async with self._lock:
            if tree not in self._results:
                self._results[tree] = await self._run_and_explain(worktree)
        return self._results[tree]

    async def _run_and_explain(self, worktree: Worktree) -> CheckResult:
        """A run on the real files decides. If it fails, the output comes from a rerun with secrets masked.

        The first run's output is not safe to show, since code can print a secret in an encoded form.
        """
        real = await self._run(worktree, {})
        if real.status == "passed" or not (masked := await asyncio.to_thread(self._masked_files, worktree)):
            return real
        rerun = await self._run(worktree, masked)
        if rerun.status == "passed":
            reason = "it passes with the repository's secrets masked, so its output is withheld"
            return CheckResult(command=self.command, status="failed", reason=reason)
        if rerun.exit_code != real.exit_code:
            rerun.exit_code = None  # The masking may be why the command could not start.
        rerun.reason += ", when run again with the repository's secrets masked"
        return rerun

    def _masked_files(self, worktree: Worktree) -> dict[str, bytes]:
        """The masked content of each tracked file that holds a secret, by path."""
        tree, files = Tree(self.repo, Blobs(self.repo), worktree.head), {}
        with snapshot(tree, self._masker) as folder:
            for path in (path for path, entry in tree.entries.items() if entry.regular):
                if self._masker.withholds(path):
                    files[path] = b""
                    continue
                shown = (folder / path).read_bytes() if (folder / path).is_file() else None
                # The snapshot lacks agent configuration, binary and large files, and notebooks' outputs.
                if shown is None or shown.startswith(NOT_TEXT.encode()) or is_notebook(path):
                    shown = self._masked_bytes(worktree.path / path, path)
                if MASK.encode() in shown and shown != tree.read(path):
                    files[path] = shown
        return files

    def _masked_bytes(self, file: Path, path: str) -> bytes:
        """The file with its secrets masked and every other byte kept. Empty if it holds no secret."""
        text = file.read_bytes().decode("latin-1") if file.is_file() else ""
        masked = self._masker.mask(text, path)
        # A secret that was stored as UTF-16 shows only without the zero bytes.
        if "\0" in masked and self._masker.hidden_values(narrow := masked.replace("\0", ""), path):
            masked = self._masker.mask(narrow, path)
        return masked.encode("latin-1") if masked != text else b""

    async def _run(self, worktree: Worktree, replacements: Mapping[str, bytes]) -> CheckResult:
        started, output, code = time.monotonic(), list[str](), None
        with worktree.disposable(), scratch_folder() as scratch:
            for path, data in replacements.items():
                # On a case-insensitive file system, this path may lead to a symlink, which is skipped.
                if (file := worktree.path / path).resolve() == file:
                    file.write_bytes(data)
            argv, env = self.sandbox.confine(self.command, worktree.path, scratch)
            try:
                async with asyncio.timeout(self._seconds):
                    done = await process.run(
                        argv, cwd=worktree.path, env=env, on_line=output.append, scratch=scratch
                    )
                # The command's stderr is redirected to its stdout, so this stderr is the sandbox's own.
                output.append(done.stderr)
                code, reason = done.code, f"exit status {done.code}"
            except TimeoutError:
                reason = f"no end in {self._seconds:g} s; check.timeout allows more"
            except EngineError as error:
                reason = str(error)
        result = CheckResult(command=self.command, status="passed", exit_code=code)
        result.seconds = round(time.monotonic() - started, 2)
        if code != 0:
            result.status, result.reason = "failed", reason
            result.output = printable(self._masker.mask("\n".join(output)).strip()[-KEPT_OUTPUT:])
        return result


def seek_approval(check: Check, *, typed: bool, yes: bool, ask: Callable[[str], bool] | None) -> None:
    """Records the user's approval of the check command, or raises.

    A command that was `typed` is approved. `yes` approves one from the user's own settings, but not one
    from a repository's.
    """
    if check.is_approved:
        return
    command = check.command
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
    check.approve()
