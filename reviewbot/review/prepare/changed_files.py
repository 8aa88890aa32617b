"""Reads the changed files: what to review, what to skip, and the secrets among them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from reviewbot.analysis import secrets
from reviewbot.core.change import Edit, FileChange, Side, SourceFile
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.filetypes import is_secret_file
from reviewbot.core.reading import Reading
from reviewbot.core.text import decode, split_lines
from reviewbot.masking.masker import Masker
from reviewbot.review.locate.anchor import Locator
from reviewbot.review.prepare.skips import Skips
from reviewbot.workspace.content import TOO_LARGE, Content, content_of
from reviewbot.workspace.workspace import Workspace

# Skipped files count towards neither limit.
MAX_FILES = 10_000
MAX_DIFF_BYTES = 50_000_000

# The unmasked old and new text of each file.
FileTexts = dict[FileChange, tuple[str, str]]


@dataclass
class ChangedFiles:
    """The files of a change. Each is in exactly one of `texts`, `skipped` and `unreadable`."""

    texts: FileTexts = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    # These files should have been reviewed, so they make the review incomplete.
    unreadable: dict[str, str] = field(default_factory=dict)
    leaks: list[secrets.Leak] = field(default_factory=list)
    # What reviewers are not shown of the files in `texts`.
    remarks: dict[str, str] = field(default_factory=dict)
    # The readings whose lines are not the ones that git counts.
    renumbered: dict[tuple[str, Side], Reading] = field(default_factory=dict)

    def masked(self, masker: Masker) -> dict[str, SourceFile]:
        """Returns the masked files. Call this once the masker has seen all secrets, so none is missed."""
        return {
            file.path: SourceFile(file, masker.mask(old, file.old_path), masker.mask(new, file.path))
            for file, (old, new) in self.texts.items()
        }


def read_change(
    workspace: Workspace, check_size: Callable[[FileTexts], None] = lambda texts: None
) -> ChangedFiles:
    """Reads and scans a change. `check_size` may refuse the texts before they are scanned, which is slow."""
    changed = ChangedFiles()
    skips = Skips(workspace.files, workspace.config.settings.ignore, workspace.trusted.base)
    leaks, shown, size = {}, [], 0
    for file in workspace.files:
        content = content_of(workspace.repo, workspace.blobs, _without_secret_past(workspace, file))
        sides: dict[Side, Reading] = {"old": content.old, "new": content.new}
        changed.renumbered |= {(file.path, side): text for side, text in sides.items() if text.file_lines}
        reason = _skip_reason(content, skips)
        if is_secret_file(file.old_path) != is_secret_file(file.path) and file.edits:
            changed.unreadable[file.path] = (
                "one of its names is a secret file's, so it cannot be shown; rename it on its own"
            )
        elif reason:
            changed.skipped[file.path] = reason
        elif (old_name := workspace.former_at_head.get(file.path)) and file.edits:
            changed.unreadable[file.path] = (
                f"it still holds lines of the secret file {old_name}; remove them, or add it to `ignore`"
            )
        elif old_name or (file.old_path in workspace.former_at_base and not file.new_blob):
            changed.skipped[file.path] = "secret file"
        elif content.unreadable:
            changed.unreadable[file.path] = content.unreadable
        else:
            changed.texts[content.change] = (content.old.text, content.new.text)
            changed.remarks |= {file.path: content.remark} if content.remark else {}
            shown.append(content)
            size += _edited_size(content)
            _check_limits(len(shown), size)
            continue
        leaks[file.path] = _leaks(content, workspace.masker)
    check_size(changed.texts)
    leaks |= {content.change.path: _leaks(content, workspace.masker) for content in shown}
    changed.leaks = [leak for file in workspace.files for leak in leaks[file.path]]
    return changed


def locator_of(workspace: Workspace) -> Locator:
    """Makes a locator for work on a change outside a review."""
    return Locator(
        read_change(workspace).masked(workspace.masker), workspace.head, workspace.head.tree.entries
    )


def _edited_size(content: Content) -> int:
    old, new = content.old.text.split("\n"), content.new.text.split("\n")
    spans = (
        (lines, span) for edit in content.change.edits for lines, span in ((old, edit.old), (new, edit.new))
    )
    return sum(sum(map(len, lines[span.start - 1 : span.stop - 1])) + len(span) for lines, span in spans)


def _check_limits(files: int, size: int) -> None:
    if files > MAX_FILES or size > MAX_DIFF_BYTES:
        limit = f"{MAX_FILES:,} files" if files > MAX_FILES else f"{MAX_DIFF_BYTES // 10**6} MB of diff"
        raise ReviewbotError(
            f"the change is over the limit of {limit} to review",
            hint="add vendored code to the `ignore` setting, or name some paths or a shorter range",
        )


def _without_secret_past(workspace: Workspace, file: FileChange) -> FileChange:
    """Presents a former secret file as new once its secret lines are gone, so that no diff shows them."""
    was_secret = file.old_path in workspace.former_at_base and file.path not in workspace.former_at_head
    if not was_secret or not file.new_blob:
        return file
    lines = range(1, len(split_lines(decode(workspace.blobs.read(file.new_blob)))) + 1)
    return FileChange(
        file.path, file.path, "added", None, file.new_mode, None, file.new_blob, (Edit(range(1, 1), lines),)
    )


def _skip_reason(content: Content, skips: Skips) -> str | None:
    file = content.change
    # Ciphertext always looks binary, so looking binary is no reason to skip an encrypted file.
    judged = replace(file, binary=False) if content.encrypted_or_absent else file
    reason = skips.reason(judged, content.old.text, content.new.text) or content.skipped
    return f"{reason}; scanned in part, as it is {TOO_LARGE}" if reason and not content.whole else reason


def _leaks(content: Content, masker: Masker) -> list[secrets.Leak]:
    old, new = (reading.text + reading.unshown for reading in (content.old, content.new))
    found = secrets.leaks(content.change, old, new, masker)
    return [replace(leak, file_line=leak.line and content.new.file_line(leak.line)) for leak in found]
