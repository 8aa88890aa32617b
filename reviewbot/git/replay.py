"""Throwaway repositories that hold one change, and the repositories that they borrow objects from."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.remotes import TIMEOUT
from reviewbot.git.repo import Repo
from reviewbot.storage.files import locked, write_atomic


def open_at(folder: Path) -> Repo | None:
    """Opens the repository, bare or not, that is at exactly this folder. None if there is none."""
    folder = folder.resolve()
    git_dir = folder / ".git" if (folder / ".git").exists() else folder
    repo = Repo(folder, git_dir, git_dir)
    return repo if folder.is_dir() and repo.ask("rev-parse", "--git-dir") else None


def fetch(folder: Path, url: str, commits: Sequence[str]) -> Repo:
    """Brings these commits, without their history, into a bare repository."""
    with locked(folder.with_name(f"{folder.name}.lock")):
        repo = open_at(folder) or _create(folder, "sha256" if len(commits[0]) == 64 else "sha1")
        refs = (f"{commit}:refs/cases/{commit}" for commit in commits)
        # Git's other transports can start a program that the address names.
        env = {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file"}
        repo.run("fetch", "--quiet", "--no-tags", "--depth=1", "--", url, *refs, env=env, timeout=TIMEOUT)
    return repo


@contextmanager
def throwaway(home: Path, object_source: Repo | None = None) -> Iterator[Repo]:
    """An empty repository that can read the objects of `object_source`. It is deleted with its snapshots."""
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.TemporaryDirectory(dir=home) as folder:
        hashes = object_source.text("rev-parse", "--show-object-format") if object_source else "sha1"
        repo = _create(Path(folder, "store"), hashes)
        # Snapshots lie beside the git directory, so that a git started in one finds no repository.
        repo.snapshots = Path(folder, "snapshots")
        if object_source:
            objects = object_source.run("rev-parse", "--path-format=absolute", "--git-path", "objects")
            write_atomic(repo.git_dir / "objects/info/alternates", objects)
            # Without this list, git would fail at the parents that a shallow clone lacks.
            shallow = object_source.text("rev-parse", "--path-format=absolute", "--git-path", "shallow")
            with suppress(FileNotFoundError):
                write_atomic(repo.git_dir / "shallow", Path(shallow).read_bytes())
        yield repo


def lost_files(repo: Repo, revision: str) -> dict[str, str]:
    """The blobs that a tree names and the repository lacks, by path."""
    tree = Tree(repo, Blobs(repo), revision)
    return {path: tree.entries[path].blob for path in tree.absent}


def commit_tree(repo: Repo, revision: str, parent: str) -> str:
    """A commit on `parent` with the files of a revision, and without that revision's message or history."""
    tree = repo.text("rev-parse", f"{revision}^{{tree}}")
    return _commit(repo, [f"from {parent}\n", f'M 040000 {tree} ""\n'])


def commit_files(repo: Repo, files: Mapping[str, str]) -> str:
    commands = []
    for path, text in files.items():
        commands.append(f"M 100644 inline {_quoted(path)}\ndata {len(text.encode())}\n{text}\n")
    return _commit(repo, commands)


def _commit(repo: Repo, commands: Sequence[str]) -> str:
    header = "commit refs/heads/case\nmark :1\ncommitter reviewbot <> 0 +0000\ndata 0\n"
    script = f"{header}{''.join(commands)}\nget-mark :1\n"
    return repo.text("fast-import", "--quiet", "--force", stdin=script.encode())


def _quoted(path: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in path.encode()) + '"'


def _create(folder: Path, hashes: str) -> Repo:
    folder.mkdir(parents=True, exist_ok=True)
    repo = Repo(folder, folder, folder)
    repo.run("init", "--quiet", "--bare", "--template=", f"--object-format={hashes}")
    return repo
