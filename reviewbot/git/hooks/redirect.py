"""Points git at a hooks folder of reviewbot's, where the usual one belongs to the project or another tool."""

import os
import re
import shlex
import shutil
from pathlib import Path

from reviewbot.git.hooks import scripts
from reviewbot.git.hooks.scripts import EXECUTABLE, is_ours
from reviewbot.git.repo import Repo
from reviewbot.storage.files import write_atomic

_CONFIG = "reviewbot.config"
_ALL_HOOKS = """applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg
commit-msg post-commit pre-rebase post-checkout post-merge pre-push post-rewrite pre-auto-gc""".split()  # noqa: SIM905


def hooks_folder(repo: Repo) -> Path:
    """Where git looks for hooks now."""
    return Path(repo.text("rev-parse", "--path-format=absolute", "--git-path", "hooks"))


class Redirect:
    """reviewbot's hooks folder, whose scripts forward to the hooks that git would otherwise run."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self.folder = repo.state / "hooks"
        self.link = repo.common_dir / "reviewbot-hooks"

    def scope(self) -> str:
        """The `git config` option for the file in which core.hooksPath must be overridden."""
        found = self._repo.text("config", "--show-scope", "--default=", "core.hooksPath")
        return "--worktree" if found.startswith("worktree") else "--local"

    def install(self, hooks: list[str], scope: str) -> None:
        files = filter(Path.is_file, hooks_folder(self._repo).glob("*"))
        for hook in {*_ALL_HOOKS, *(path.name for path in files if "." not in path.name)}:
            earlier = f'"$folder"/{shlex.quote(hook)}'
            if hook in hooks:
                script = scripts.shim(hook, earlier, [scripts.OWN_FOLDER])
            else:
                script = scripts.forwarder(earlier)
            write_atomic(self.folder / hook, script, mode=EXECUTABLE)
        self._point_git_here(scope)

    def _point_git_here(self, scope: str) -> None:
        """Sets two hook paths: an absolute one for linked worktrees, a relative one to survive a move."""
        repo, own = self._repo, self.folder
        config, in_place = own / _CONFIG, own / "in-place.config"
        if not repo.ask("config", "core.hooksPath"):
            # Git follows this link before `..`, and so reaches reviewbot's folder. overcommit and Git LFS
            # shorten the path as text, and so go on writing their hooks to .git/hooks.
            self.link.unlink(missing_ok=True)
            self.link.symlink_to(own.relative_to(repo.common_dir))
            own = self.link / "../hooks"
        repo.run("config", "--file", str(in_place), "core.hooksPath", str(own))
        anywhere = own.relative_to(repo.common_dir.parent) if repo.common_dir.name == ".git" else own
        repo.run("config", "--file", str(config), "core.hooksPath", str(anywhere))
        place = re.sub(r"[*?\[\\]", r"\\\g<0>", str(repo.common_dir))
        for pattern in (place, f"{place}/"):
            repo.run("config", "--file", str(config), f"includeIf.gitdir:{pattern}.path", in_place.name)
        home = repo.git_dir if scope == "--worktree" else repo.common_dir
        repo.run("config", scope, "--add", "include.path", os.path.relpath(config, home))

    def uninstall(self, scope: str) -> list[str]:
        """Removes the folder, and returns remarks on other tools' hooks that could not be moved back."""
        self._repo.run("config", scope, "--unset-all", "include.path", f"/{_CONFIG}$", ok=(0, 5))
        self.link.unlink(missing_ok=True)
        remarks = self._hand_back_hooks()
        shutil.rmtree(self.folder, ignore_errors=True)
        return remarks

    def _hand_back_hooks(self) -> list[str]:
        """Moves what another tool wrote into reviewbot's folder to where git looks for hooks again."""
        folder, remarks = hooks_folder(self._repo), []
        for hook in self.folder.glob("*"):
            if hook.suffix == ".config" or is_ours(hook):
                continue
            target = folder / hook.name
            if os.path.lexists(target) or not folder.is_dir():
                target = self._repo.state / "displaced-hooks" / hook.name
                target.parent.mkdir(exist_ok=True)
                remarks.append(f"Another tool wrote a {hook.name} hook, which is now {target}.")
            shutil.move(hook, target)
        return remarks
