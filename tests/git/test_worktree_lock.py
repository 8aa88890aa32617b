"""git cannot fetch while a worktree is half made, as when the lead works on two issues at once."""

import time
from concurrent.futures import ThreadPoolExecutor

from reviewbot.git.remotes import Source
from reviewbot.git.repo import Repo
from reviewbot.storage.files import locked


def test_a_fetch_waits_for_a_worktree_that_is_being_added(project):
    project.commit({"a.txt": "a\n"})
    project.git("clone", "-q", ".", "../clone")
    project.commit({"a.txt": "b\n"})
    repo = Repo.discover(project.folder / "clone")
    repo.run("worktree", "add", "--detach", str(project.folder / "added"))
    head = repo.common_dir / "worktrees/added/HEAD"
    finished = head.read_text()
    with ThreadPoolExecutor(1) as pool, locked(repo.worktree_lock):
        # This is what `git worktree add` writes first.
        head.write_text("0" * 40 + "\n")
        fetched = pool.submit(Source(repo, "origin", {}).fetch, "refs/heads/main", "refs/heads/main")
        time.sleep(0.3)
        head.write_text(finished)
    assert fetched.result()[1] == project.git("rev-parse", "HEAD")
