"""A CLI's settings that the user keeps for one project, such as `.claude/settings.local.json`."""

from collections.abc import Callable
from pathlib import Path

from reviewbot.core.errors import ReviewbotError
from reviewbot.engines.common import Json
from reviewbot.git.repo import Repo


def own_project_settings(name: str, read: Callable[[Path], Json]) -> Json:
    """What `read` finds in this file of the current checkout, if git ignores the file.

    A tracked file is never read, because the change under review could send the code anywhere with it.
    """
    here = Path.cwd()
    root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), None)
    if root is None or not (root / name).is_file():
        return {}
    repo = Repo.discover(root)
    # This lists nothing for a path behind a symlink or inside a submodule.
    if not repo.run("ls-files", "--others", "--", name) or not (found := read(root / name)):
        return {}
    if repo.run("ls-files", "--others", "--exclude-standard", "--", name):
        raise ReviewbotError(
            f"{name} says where to send code, but it may be part of the change, since git does not ignore it",
            hint="if it is your own file, add it to .git/info/exclude",
        )
    return found
