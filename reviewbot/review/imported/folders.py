"""Finds the folder that a tool ran in, which is where the relative paths of its SARIF start."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from posixpath import basename, join

from reviewbot.core.findings import Finding
from reviewbot.core.text import PLACEHOLDER, plural, show_path, squeeze
from reviewbot.git.objects import Tree


@dataclass
class RelativePaths:
    """The findings of one input file whose paths start from the same unknown folder."""

    file: str
    # The folder's absolute path on the machine that ran the tool, if the file gives it.
    base: str
    # These are positions in the list of all input findings.
    positions: list[int] = field(default_factory=list)


def place_in_folders(
    findings: list[Finding], groups: Sequence[RelativePaths], tree: Tree, root: Path
) -> list[str]:
    """Makes each group's paths relative to the repository's root. Returns notes on what was assumed."""
    by_name, notes = defaultdict(list), []
    for path in tree.entries if groups else ():
        by_name[basename(path)].append(path)
    for group in groups:
        own = [findings[position] for position in group.positions]
        best = _best_folders(own, by_name, tree, root)
        likely = [folder for folder in _likely_folders(group, root) if folder in best]
        if not likely and best[1:]:
            notes.append(
                f"The paths in {group.file} fit {plural(len(best), 'folder')}, such as {show_path(best[0])}."
                " Put the file in the folder that its tool ran in."
            )
        elif folder := [*likely, *best, ""][0]:
            notes.append(f"The paths in {group.file} were read as starting from {show_path(folder)}.")
            for finding in own:
                finding.file = os.path.normpath(join(folder, finding.file))
    return notes


def _best_folders(
    findings: Sequence[Finding], by_name: dict[str, list[str]], tree: Tree, root: Path
) -> list[str]:
    """Returns the folders with the most of the findings' files, and then the most of their quotes."""
    files: Counter[str] = Counter()
    for name in {finding.file for finding in findings}:
        paths = (path for path in by_name.get(basename(name), ()) if path.endswith(f"/{name}"))
        files.update(path.removesuffix(f"/{name}") for path in paths)
        if name in tree.entries or os.path.lexists(root / name):
            files[""] += 1
    best = _most(files)
    if not best[1:]:
        return best
    code = lru_cache(maxsize=1)(lambda path: squeeze(tree.text(path) or ""))
    # The tree is not masked, so a quote is looked for without its hidden values.
    quotes = sorted(
        (finding.file, squeeze(max(PLACEHOLDER.split(finding.quote), key=len)))
        for finding in findings
        if finding.quote
    )
    return _most(
        {folder: sum(quote in code(join(folder, name)) for name, quote in quotes) for folder in best}
    )


def _most(counts: dict[str, int]) -> list[str]:
    highest = max(counts.values(), default=0)
    return sorted(folder for folder, count in counts.items() if count == highest)


def _likely_folders(group: RelativePaths, root: Path) -> list[str]:
    """Lists the ends of the stated folder, the input file's own folder, the current one and the root."""
    parts = group.base.strip("/").split("/") if group.base else []
    here = (Path(group.file).resolve().parent, Path.cwd())
    inside = ["/".join(folder.relative_to(root).parts) for folder in here if folder.is_relative_to(root)]
    return [*("/".join(parts[start:]) for start in range(len(parts))), *inside, ""]
