"""Finds the conventions whose code or reason is gone. It calls no model."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reviewbot.analysis.conventions import document
from reviewbot.analysis.conventions.document import Convention
from reviewbot.config.trusted import CONVENTIONS
from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.git import ancestry
from reviewbot.git.objects import Tree

# This finds words in backticks, and words that can only be code: paths, snake_case and camelCase.
_NAME = re.compile(r"`([\w./-]{3,})(?:\(\))?`|([\w.-]+(?:/[\w.-]+)*\.[a-z]{1,5}\b|\w+_\w+|\w*[a-z][A-Z]\w*)")


class Retirement(NamedTuple):
    """An offer to retire a convention."""

    convention: Convention
    why: str

    @property
    def key(self) -> str:
        return digest(self.convention.name, self.why)


@dataclass(frozen=True)
class RetirementFinder:
    """Something counts as gone only if both the checked-out commit and the trusted one lack it."""

    head: Tree
    trusted: Tree
    # The ids of the dismissals that were taken back.
    undone: Collection[str]
    fixed: Sequence[Finding]
    # The grounds that a model saw in new evidence, by the convention's name.
    outdated: Mapping[str, str]

    def grounds(self, convention: Convention) -> Iterator[str]:
        """Yields each reason to retire the convention."""
        trees, then = (self.head, self.trusted), self._tree_at_acceptance(convention)
        # A convention that is not committed yet may be for code that is not either.
        if then and not any(convention.covers(path) for tree in trees for path in tree.entries):
            yield "No file matches its paths any more."
        if convention.evidence and len(convention.cited & set(self.undone)) == len(convention.evidence):
            yield "Every dismissal that it came from has been taken back."
        for finding in (finding for finding in self.fixed if finding.folded_by == convention.name):
            yield f"It folded a finding that was later fixed: {finding.title} ({finding.place})."
        for found in _NAME.finditer(f"{convention.text} {convention.reason}"):
            name = found[1] or found[2]
            if then and not any(_holds(tree, name) for tree in trees) and _holds(then, name):
                yield f"It rests on `{name}`, which is no longer in the code."
        if convention.name in self.outdated:
            yield self.outdated[convention.name]

    def _tree_at_acceptance(self, convention: Convention) -> Tree | None:
        """The oldest recent commit that has the convention."""
        repo = self.head.repo
        for commit in reversed(ancestry.commits_of(repo, CONVENTIONS, self.head.revision)):
            then = document.parse(ancestry.text_at(repo, commit, CONVENTIONS)).conventions
            if any(one.name == convention.name for one in then):
                return self.head.at(commit)
        return None


def _holds(tree: Tree, name: str) -> bool:
    """Whether the name is a path or a word of the code. In `a.b`, the last word is what counts."""
    inner = f"/{name.strip('/')}/"
    if any(inner in f"/{path}/" for path in tree.entries):
        return True
    word = name.rpartition(".")[2]
    if "/" in name or any(path.endswith(f".{word}") for path in tree.entries) or not word.isidentifier():
        return False
    candidates = tree.files_with([word], lambda path: not path.startswith(".harness/"))
    return any(re.search(rf"\b{word}\b", tree.text(path) or "") for path in candidates)
