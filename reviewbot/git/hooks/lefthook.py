"""Makes lefthook run reviewbot, through the untracked local configuration of each worktree.

lefthook rewrites its hooks whenever its configuration changes, so a hook file alone does not last. The job
is a script, because lefthook skips a pre-push command when it finds no changed file.
"""

import json
import os
import shlex
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.model import Model
from reviewbot.git.hooks import lefthook_settings as settings
from reviewbot.git.hooks import scripts
from reviewbot.git.hooks.managers import is_lefthooks
from reviewbot.git.repo import Repo
from reviewbot.storage.files import inside, write_atomic

# The hook that gives a new worktree the local configuration.
NEW_WORKTREE_HOOK = "post-checkout"
_LOCAL = settings.LOCAL[0]
_JOBS = "reviewbot.yml"
_RC = '"$(git rev-parse --git-common-dir)/reviewbot/lefthook/rc"'
_HEADING = "# `reviewbot hook install` made this file. Entries that you add to it are kept.\n"


class Entries(Model):
    """What was added to lefthook's configuration."""

    # The folder for local scripts, from a worktree's root.
    folder: str
    hooks: list[str]
    # The texts that were inserted into the local configuration of any worktree.
    insertions: list[str] = Field(default_factory=list)
    # Whether lefthook reads reviewbot's `rc` file, which in turn reads the user's own, `own_rc`.
    rc: bool = False
    own_rc: str = ""

    @property
    def jobs_file(self) -> str:
        return f"{self.folder}/{_JOBS}"

    def script(self, hook: str) -> str:
        return f"{self.folder}/{hook}/reviewbot"

    @property
    def files(self) -> list[str]:
        return [self.jobs_file, *map(self.script, self.hooks)]


class Lefthook:
    """Adds reviewbot's jobs to a repository's lefthook configuration, checks them, and removes them."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._state = repo.state / "lefthook"

    def is_used(self) -> bool:
        return bool(settings.main_file(self._repo.root) or settings.local_file(self._repo.root))

    def plan(self, hooks: Sequence[str]) -> Entries:
        folder = os.path.normpath(self._setting("source_dir_local") or ".lefthook-local")
        if folder.startswith(("/", "..")):
            folder = ".config/lefthook-local"  # lefthook looks there as well.
        entries = Entries(folder=folder, hooks=list(hooks))
        if self.needs_rc(hooks):
            entries.rc, entries.own_rc = True, self._setting("rc")
        planned = (self._insertion(root, entries) for root in self._worktrees())
        entries.insertions = sorted({_new_file(entries), *(edit[1] for edit in planned if edit)}, key=len)
        return entries

    def install(self, entries: Entries) -> None:
        jobs = {hook: {"scripts": {"reviewbot": {"runner": "sh"}}} for hook in entries.hooks}
        configured: settings.Document = {**jobs, **({"rc": _RC} if entries.rc else {})}
        configured["pre-push"]["scripts"]["reviewbot"]["use_stdin"] = True
        files = {entries.script(hook): scripts.lefthook_job(hook) for hook in entries.hooks}
        files[entries.jobs_file] = f"{scripts.MARK}\n{json.dumps(configured, indent=2)}\n"
        if entries.rc:
            write_atomic(self._state / "rc", scripts.lefthook_rc(_rc_line(entries.own_rc)))
        for name, text in (files | {_LOCAL: _new_file(entries)}).items():
            write_atomic(self._state / "files" / name, text)
        for root in self._worktrees():
            if edit := self._insertion(root, entries):
                for name, text in files.items():
                    write_atomic(root / name, text)
                before = _text(root / _LOCAL)
                _rewrite(root / _LOCAL, before[: edit[0]] + edit[1] + before[edit[0] :])

    def new_worktree_launcher(self, entries: Entries) -> str:
        """A script that copies the untracked local configuration into a new worktree."""
        names = shlex.join([*settings.LOCAL, entries.folder])
        return (
            f"#!/bin/sh\n[ -e .git ] && [ ! -L .config ] || exit 0\nfor name in {names}; do\n"
            '    if [ -e "$name" ] || [ -L "$name" ]; then exit 0; fi\ndone\n'
            'cp -R "$(dirname "$0")/lefthook/files/." . || true\n'
        )

    def uninstall(self, entries: Entries, hooks_folder: Path) -> None:
        for root in self._worktrees():
            before = _text(root / _LOCAL)
            if added := next((text for text in entries.insertions[::-1] if text in before), None):
                rest = before.replace(added, "", 1)
                if rest or not added.startswith(_HEADING):
                    _rewrite(root / _LOCAL, rest)
                else:
                    (root / _LOCAL).unlink()
            for name in filter(lambda name: scripts.is_ours(root / name), entries.files):
                (root / name).unlink()
                with suppress(OSError):
                    for parent in Path(name).parents[:-1]:
                        (root / parent).rmdir()
        for hook in filter(is_lefthooks, hooks_folder.glob("*") if entries.rc else ()):
            own = f"{_rc_line(entries.own_rc)}\n\n" if entries.own_rc else ""
            _rewrite(hook, _text(hook).replace(f"{_rc_line(_RC)}\n\n", own))
        shutil.rmtree(self._state, ignore_errors=True)

    def runs(self, entries: Entries, hook: Path) -> bool:
        """Whether this hook file is lefthook's, and is sure to start reviewbot from this worktree."""
        if not (is_lefthooks(hook) and scripts.can_run(hook)):
            return False
        through_rc = scripts.mentions(hook, _RC) and (self._state / "rc").exists()
        return through_rc or (self._has_job(entries, hook.name) and not self._may_skip(hook.name))

    def is_current(self, entries: Entries) -> bool:
        """Whether the entries suit the configuration as it is now."""
        suits = entries.own_rc == self._setting("rc") if entries.rc else not self.needs_rc(entries.hooks)
        return suits and all(self._has_job(entries, hook) for hook in entries.hooks)

    def needs_rc(self, hooks: Iterable[str]) -> bool:
        """Whether a job is not enough, so that reviewbot must start before lefthook does."""
        return self.defines(NEW_WORKTREE_HOOK) or any(map(self._may_skip, hooks))

    def defines(self, hook: str) -> bool:
        return any(hook in document for document in self._own_documents())

    def _may_skip(self, hook: str) -> bool:
        """Whether lefthook may skip the job, through a condition, or give its input to a parallel job."""
        parts = [part for document in self._own_documents() if isinstance(part := document.get(hook), dict)]
        conditional = any(part.get("skip") or "only" in part for part in parts)
        return conditional or (any(part.get("parallel") for part in parts) and "use_stdin" in repr(parts))

    def _has_job(self, entries: Entries, hook: str) -> bool:
        root = self._repo.root
        read = hook in dict(self._documents()).get(root / entries.jobs_file, {})
        return read and scripts.is_ours(root / entries.script(hook))

    def _documents(self) -> Iterator[tuple[Path, settings.Document]]:
        return settings.documents(self._repo.root, self._repo.common_dir)

    def _own_documents(self) -> list[settings.Document]:
        return [document for path, document in self._documents() if not scripts.is_ours(path)]

    def _setting(self, key: str) -> str:
        return next((str(document[key]) for document in self._own_documents()[::-1] if document.get(key)), "")

    def _worktrees(self) -> list[Path]:
        lines = self._repo.run("worktree", "list", "--porcelain").split(b"\n")
        listed = (Path(os.fsdecode(line[9:])) for line in lines if line.startswith(b"worktree "))
        return [root for root in dict.fromkeys([self._repo.root, *listed]) if (root / ".git").exists()]

    def _insertion(self, root: Path, entries: Entries) -> tuple[int, str] | None:
        """The offset and text to insert into the local configuration. None if reviewbot may not edit it."""
        names = (_LOCAL, *entries.files)
        try:
            local, *added = (inside(root, name) for name in names)
            tracked = Repo(root, root / ".git", self._repo.common_dir).run("ls-files", "--", *names)
        except ReviewbotError:
            return None
        taken = any(path.exists() and not scripts.is_ours(path) for path in added)
        if tracked or taken or local.is_symlink():
            return None
        if local.exists():
            return settings.extension(_text(local), entries.jobs_file)
        # lefthook reads only the first local file it finds, so the new one must extend the user's own.
        return 0, _new_file(entries, settings.local_file(root))


def _new_file(entries: Entries, own: str | None = None) -> str:
    return f"{_HEADING}extends: {json.dumps([*filter(None, [own]), entries.jobs_file])}\n"


def _rc_line(rc: str) -> str:
    """The line with which lefthook's hook reads an `rc` file."""
    return f"[ -f {rc} ] && . {rc}" if rc else ""


def _text(path: Path) -> str:
    return path.read_bytes().decode(errors="surrogateescape") if path.is_file() else ""


def _rewrite(path: Path, text: str) -> None:
    mode = path.stat().st_mode & 0o777 if path.exists() else None
    write_atomic(path, text.encode(errors="surrogateescape"), mode=mode)
