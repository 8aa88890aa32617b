"""Reads the changed files: what to review, what to skip, and the secrets among them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from reviewbot.analysis import secrets
from reviewbot.core.change import FileChange, SourceFile
from reviewbot.core.filetypes import is_secret_file
from reviewbot.core.findings import Finding
from reviewbot.core.text import decode
from reviewbot.git.objects import MAX_FILE_BYTES, Blobs
from reviewbot.masking.masker import Masker
from reviewbot.review.former import as_known
from reviewbot.review.skips import Skips
from reviewbot.review.workspace import Workspace

# Unmasked: old and new.
Texts = dict[FileChange, tuple[str, str]]


@dataclass
class Material:
    """Every changed file is in exactly one of `texts`, `skipped` and `unreadable`."""

    texts: Texts = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    # These should have been reviewed, so they make the review incomplete.
    unreadable: dict[str, str] = field(default_factory=dict)
    leaks: list[secrets.Leak] = field(default_factory=list)

    def masked(self, masker: Masker) -> dict[str, SourceFile]:
        """Call this once the masker has seen all that it will, so that it hides the same everywhere."""
        return {
            file.path: SourceFile(file, masker.mask(old, file.old_path), masker.mask(new, file.path))
            for file, (old, new) in self.texts.items()
        }


def read(
    workspace: Workspace, admit: Callable[[Texts], None] = lambda texts: None, known: Sequence[Finding] = ()
) -> Material:
    """`admit` can refuse the texts before the slow work on them starts."""
    material = Material()
    skips = Skips(workspace.files, workspace.config.settings.ignore, workspace.trusted.base)
    too_large, leaks = f"over {MAX_FILE_BYTES // 10**6} MB", {}
    for file in workspace.files:
        old, new, whole = both_sides(workspace.blobs, file)
        reason = skips.reason(file, old, new)
        if is_secret_file(file.old_path) != is_secret_file(file.path) and file.edits:
            material.unreadable[file.path] = (
                "one of its names is a secret file's, so it cannot be shown; rename it on its own"
            )
        elif reason:
            material.skipped[file.path] = (
                reason if whole else f"{reason}; scanned in part, as it is {too_large}"
            )
        elif not whole:
            material.unreadable[file.path] = f"{too_large}; add it to `ignore` if it needs no review"
        else:
            material.texts[file] = (old, new)
            continue
        leaks[file.path] = secrets.leaks(file, old, new, workspace.masker)
    admit(material.texts)
    for file, sides in material.texts.items():
        leaks[file.path] = secrets.leaks(file, *sides, workspace.masker)
    material.leaks = [
        leak for file in workspace.files for leak in as_known(leaks[file.path], file, workspace.blobs, known)
    ]
    return material


def both_sides(blobs: Blobs, file: FileChange) -> tuple[str, str, bool]:
    """The old and new text, and whether they are whole. A binary file is read for the text inside it."""
    sides = blobs.content(file.old_mode, file.old_blob), blobs.content(file.new_mode, file.new_blob)
    old, new = (data.decode("latin-1") if file.binary else decode(data) for data in sides)
    return old, new, max(map(len, sides)) <= MAX_FILE_BYTES
