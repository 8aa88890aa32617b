"""A repository opened for the review of one change."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from reviewbot.config.load import Config
from reviewbot.config.notes import unused_configuration
from reviewbot.config.trusted import TrustedFiles
from reviewbot.core.change import FileChange
from reviewbot.core.filetypes import is_secret_file
from reviewbot.git import ancestry
from reviewbot.git.diff import changed_files
from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.repo import Repo
from reviewbot.git.target import Target
from reviewbot.masking.masker import Masker
from reviewbot.workspace.former_secret_files import former_secret_files


class MaskedTree:
    """A tree's files as agents may see them: masked, and without secret files. It is a `Codebase`."""

    def __init__(self, tree: Tree, masker: Masker) -> None:
        self.tree = tree
        self._masker = masker
        self._texts: dict[str, str | None] = {}

    def text(self, path: str) -> str | None:
        if path not in self._texts:
            text = None if self._masker.withholds(path) or path in self.tree.absent else self.tree.text(path)
            self._texts[path] = text and self._masker.mask_stored(text, path, self.tree.entries[path].blob)
        return self._texts[path]

    def files_with(
        self, words: Collection[str], among: Callable[[str], object] = bool
    ) -> dict[str, set[str]]:
        found = self.tree.files_with(words, among)
        return {path: held for path, held in found.items() if not self._masker.withholds(path)}


@dataclass
class Workspace:
    """One change, with the settings that apply to it and its masked code. `Project` opens it."""

    repo: Repo
    target: Target
    config: Config
    trusted: TrustedFiles
    head: MaskedTree
    masker: Masker
    environ: Mapping[str, str]

    def __post_init__(self) -> None:
        """Tells the masker the present names of renamed secret files, before anything is read."""
        self._secret_names = self.follow_secret_files(self.target.base, self.target.head)
        commit = self.repo.commit(self.target.head) or self.repo.head
        trees = (Tree(self.repo, self.blobs, self.target.base), self.head.tree)
        # The old names of the files that were secret files, at the base and at the head.
        self.former_at_base, self.former_at_head = former_secret_files(trees, commit) if commit else ({}, {})
        self.masker.renamed |= frozenset(self.former_at_head)
        self.masker.expect(self.head.tree.local_texts())

    @property
    def blobs(self) -> Blobs:
        return self.head.tree.blobs

    @cached_property
    def files(self) -> list[FileChange]:
        target, names = self.target, self._secret_names
        files = changed_files(self.repo, self.blobs, target.base, target.head, target.paths)
        self.head.tree.recheck_absent()
        # In a very large change, git may find renames in these paths that it gave up on for the whole tree.
        self.masker.renamed |= {
            file.path for file in files if file.old_path != file.path and is_secret_file(file.old_path)
        }
        # git sees a rename only where the paths cover both names.
        if outside := [names[file.path] for file in files if file.status == "added" and file.path in names]:
            return changed_files(self.repo, self.blobs, target.base, target.head, [*target.paths, *outside])
        return files

    def blob_at(self, path: str) -> str | None:
        """The blob that the reviewed tree has at this path, if it has one."""
        entry = self.head.tree.entries.get(path)
        return entry.blob if entry else None

    def is_unmerged(self, path: str) -> bool:
        """Whether the reviewed tree and the target branch differ at this path."""
        return self.head.tree.entries.get(path) != self.trusted.base.entries.get(path)

    def follow_secret_files(self, base: str, head: str) -> dict[str, str]:
        """Withholds the secret files that were renamed. Returns their old names by their new ones."""
        # Pairing renames is slow on a large change.
        if base == head or not any(map(is_secret_file, ancestry.deleted(self.repo, base, head))):
            return {}
        renames = ancestry.renames(self.repo, base, head)
        names = {new: old for old, new in renames.items() if is_secret_file(old)}
        self.masker.renamed |= frozenset(names)
        return names

    def settings_notes(self) -> list[str]:
        """Notes on settings, rules or templates that the change edits but that do not apply to its review."""
        paths = {path for file in self.files for path in (file.old_path, file.path)}
        return unused_configuration(self.trusted, self.config, self.head.tree, paths)
