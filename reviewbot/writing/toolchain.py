"""The programs and libraries that a check needs from outside the system's own folders."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from reviewbot.git.repo import Repo, path_list

# These are found beside the `bin` folder of an installation or a version manager. They are listed by
# name, because the parent folder may also hold a registry's token.
_INSTALLATION_PARTS = (
    "bin", "shims", "lib", "lib64", "libexec", "include", "conf", "pyvenv.cfg",
    "versions", "version", "installs", "plugins", "pyenv.d", "rbenv.d",
)  # fmt: skip
_GO_ROOT = ("pkg", "src", "VERSION", "go.env")
_IN_HOME = (".rustup", ".cargo/registry", "go/pkg/mod", ".m2/repository", ".local/share/mise/installs")
_DEPENDENCIES = ("node_modules", "vendor")


def dependency_folders(repo: Repo) -> list[str]:
    """The untracked folders of the user's checkout that hold dependencies."""
    paths = (path.rstrip("/") for path in path_list(repo.run("ls-files", "-z", "--others", "--directory")))
    return [
        path
        for path in paths
        if (folder := repo.root / path).is_dir()
        and (folder.name in _DEPENDENCIES or os.path.isfile(folder / "pyvenv.cfg"))  # noqa: PTH113
    ]


def readable_paths(
    repo: Repo, installed: list[str], command: str, search_path: str, home: Path
) -> list[Path]:
    """The folders on PATH, the programs that the command names, and those programs' installations."""
    folders = [Path(folder) for folder in search_path.split(os.pathsep)]
    folders += [repo.root / path / "bin" for path in installed]
    found = {path for folder in folders for path in _installation(folder, home)}
    for word in re.findall(r"[^\s;&|()'\"]+", command):
        if (program := shutil.which(word, path=search_path)) and program.startswith("/"):
            for file in (Path(program), Path(program).resolve()):
                found |= {file, *(_installation(file.parent, home) if file.parent.name == "bin" else ())}
    found |= {home / name for name in _IN_HOME}
    return sorted(
        path
        for path in found
        if os.path.exists(path)  # noqa: PTH110
        and not any(map(path.resolve().is_relative_to, [repo.root, repo.common_dir]))
        and not any(private.resolve().is_relative_to(path.resolve()) for private in (home, repo.root))
    )


def _installation(folder: Path, home: Path) -> Iterator[Path]:
    """A folder of programs, the rest of its installation, and a virtual environment's base Python."""
    yield folder
    if folder.name not in ("bin", "shims") or folder.parent == home:
        return
    yield from (folder.parent / name for name in _INSTALLATION_PARTS)
    if os.path.isdir(folder.parent / "pkg/tool"):  # noqa: PTH112
        yield from (folder.parent / name for name in _GO_ROOT)
    with suppress(OSError):
        settings = (folder.parent / "pyvenv.cfg").read_text(errors="replace")
        for base in re.findall(r"(?m)^home\s*=\s*(/.*\S)", settings):
            for place in {Path(base), Path(base).resolve(), (folder / "python").resolve().parent}:
                yield from (place.parent / name for name in _INSTALLATION_PARTS)
