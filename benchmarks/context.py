"""Times `context.gather` on a repository's real changes, and measures what it adds to them.

python benchmarks/context.py REPOSITORY main..feature     one change
python benchmarks/context.py REPOSITORY --commits 100     each of the latest commits
python benchmarks/context.py REPOSITORY HEAD --show       also print what was picked
"""

import argparse
import resource
import statistics
import subprocess
from pathlib import Path

from reviewbot.analysis import context, symbols, syntax
from reviewbot.core.change import SourceFile
from reviewbot.core.text import decode, printable
from reviewbot.git.diff import changed_files
from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.repo import Repo


def load(repo, blobs, revision):
    """The text files of a commit or of `A..B`, and the tree that they lead to."""
    base, head = revision.split("..") if ".." in revision else (f"{revision}^", revision)
    files = [
        SourceFile(
            change,
            decode(blobs.content(change.old_mode, change.old_blob)),
            decode(blobs.content(change.new_mode, change.new_blob)),
        )
        for change in changed_files(repo, blobs, base, head)
        if not change.binary
    ]
    return files, Tree(repo, blobs, head)


def sizes(file, found):
    """Bytes of changed lines, of unchanged lines around them, and of excerpts."""
    changed = [file.new_lines[n - 1] for n in file.change.added]
    changed += [file.old_lines[n - 1] for n in file.change.removed]
    around = [file.new_lines[n - 1] for span in found.spans for n in span if n not in file.change.added]
    excerpts = [line for excerpt in found.excerpts for line in excerpt.lines]
    return [sum(len(line.encode()) + 1 for line in lines) for lines in (changed, around, excerpts)]


def show(file, found):
    print(printable(f"\n== {file.path}"), *(f"{span.start}-{span[-1]}" for span in found.spans))
    for excerpt in found.excerpts:
        print(printable("\n    ".join([f"-- {excerpt.path}:{excerpt.start} {excerpt.why}", *excerpt.lines])))
    for omission in found.omissions:
        places = [f"{path}:{line}" for path, line in omission.places] + ["and more"] * omission.has_more
        print(printable(f"-- not shown, {omission.why}: {', '.join(places)}"))


def cpu_seconds():
    """The processor time of this process, and of the git commands that have ended."""
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("revision", nargs="?", default="HEAD", help="a commit, or A..B")
    parser.add_argument("--commits", type=int, help="measure this many commits, ending at the revision")
    parser.add_argument("--show", action="store_true", help="print the spans and excerpts")
    options = parser.parse_args()

    ask = ["git", "-C", options.repository, "rev-parse", "--absolute-git-dir"]
    git_dir = Path(subprocess.check_output(ask, text=True).strip())
    repo = Repo(git_dir, git_dir, git_dir)
    blobs = Blobs(repo)
    revisions = [options.revision]
    if options.commits:
        only = ("--no-merges", "--min-parents=1", f"--max-count={options.commits}")
        revisions = repo.text("rev-list", *only, options.revision).split()

    seconds, measured = [], []
    for revision in revisions:
        files, tree = load(repo, blobs, revision)
        syntax.parse.cache_clear()
        symbols.outline.cache_clear()
        start = cpu_seconds()
        found = context.gather(files, tree)
        seconds.append(cpu_seconds() - start)
        for file in files:
            measured.append(sizes(file, found[file.path]))
            if options.show:
                show(file, found[file.path])

    changed, around, excerpts = (sum(row[column] for row in measured) / 1000 for column in range(3))
    print(f"{len(revisions)} changes of {len(measured)} files, in a tree of {len(tree.entries):,} files")
    print(f"CPU seconds: median {statistics.median(seconds):.3f}, longest {max(seconds):.3f}")
    print(f"KB: {changed:,.0f} changed, {around:,.0f} around the edits, {excerpts:,.0f} in excerpts")


if __name__ == "__main__":
    main()
