"""What reviewbot adds to the model's time in a real repository, through `diff`, the hook and `pr`.

Usage: python -m benchmarks.real_size REPOSITORY [--commits N] [--through diff|hook|pr ...]

The repository's latest commits are reviewed in turn, each as a branch of its parent, by a model that answers
at once. The first review starts from an empty home folder. Each later one is run twice, and the second run
finds every answer in the cache. The repository itself is not changed.
"""

import argparse
import resource
import statistics
from contextlib import contextmanager
from pathlib import Path

from benchmarks.support import measure, scratch_project
from tests.support.github import GitHub
from tests.support.model_server import Config, ModelServer
from tests.support.project import REVIEWBOT

WAYS = ("diff", "hook", "pr")


@contextmanager
def new_machine(source):
    """A project that borrows the objects of `source`, with its GitHub and its model."""
    with (
        scratch_project() as project,
        GitHub(project) as github,
        ModelServer(Config(reply='{"findings": [], "verdicts": []}')) as model,
    ):
        objects = project.git("rev-parse", "--path-format=absolute", "--git-path", "objects", cwd=source)
        for git_dir in (project.root / ".git", github.bare):
            (git_dir / "objects/info/alternates").write_text(f"{objects}\n")
        del project.env["KF_RULE_CACHE_DIR"]
        project.env["OPENAI_BASE_URL"] = f"{model.url}/v1"
        project.configure(engine="openai:m")
        yield project, github, model


def propose(project, github, commit, way):
    """Checks a commit out as a branch of its parent, and returns the command that reviews it."""
    branch = f"change-{commit[:8]}"
    # The checkout fails for files that the source lacks, which a review does not need.
    project.call("git", "checkout", "-q", "-f", "-b", branch, commit)
    for ref in ("refs/heads/main", "refs/remotes/origin/main"):
        project.git("update-ref", ref, f"{commit}^")
    for ref, target in (("main", f"{commit}^"), (branch, commit))[: 2 if way == "pr" else 1]:
        github.git("update-ref", f"refs/heads/{ref}", target)
    if way == "hook":
        measure(project, REVIEWBOT, "hook", "install")
        return "git", "push", "--dry-run", "origin", branch
    return (REVIEWBOT, "pr", github.open_pull().number, "--post") if way == "pr" else (REVIEWBOT, "diff")


def timed(project, model, argv):
    """Seconds on the clock, CPU seconds of the processes that were waited for, and model calls."""

    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, calls = cpu(), len(model.requests)
    seconds, _ = measure(project, *argv, expect=(0, 1))
    return seconds, cpu() - before, len(model.requests) - calls


def cell(runs):
    seconds, cpu, calls = map(statistics.median, zip(*runs, strict=True))
    return f"{seconds:.2f} s (at most {max(runs)[0]:.2f}; {cpu:.2f} CPU; {calls:g} calls)"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=lambda name: Path(name).resolve())
    parser.add_argument("--commits", type=int, default=7, help="how many reviews follow the first")
    parser.add_argument("--through", nargs="+", choices=WAYS, default=WAYS)
    options = parser.parse_args()
    print("| Through | First review | Next, median | Cached rerun, median |\n|---|--:|--:|--:|")
    for way in options.through:
        with new_machine(options.repository) as (project, github, model):
            latest = ("rev-list", "--first-parent", "--reverse", f"-{options.commits + 1}", "HEAD")
            runs = []
            for commit in project.git(*latest, cwd=options.repository).split():
                argv = propose(project, github, commit, way)
                runs.append([timed(project, model, argv) for _ in range(2)])
            new, again = zip(*runs, strict=True)
            print(f"| `{way}` | {cell(new[:1])} | {cell(new[1:])} | {cell(again[1:])} |", flush=True)


if __name__ == "__main__":
    main()
