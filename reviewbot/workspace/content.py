"""The real content of a changed file, and what of it cannot be shown to a reviewer."""

from dataclasses import dataclass, replace

from reviewbot.core.change import SUBMODULE, FileChange
from reviewbot.core.encoding import misleading_declaration
from reviewbot.core.filetypes import is_asset, may_be_text
from reviewbot.core.reading import Reading, reading_of
from reviewbot.core.stand_ins import LFS, tool_behind
from reviewbot.core.text import decode
from reviewbot.git.diff import edits_between, is_binary_change
from reviewbot.git.objects import MAX_FILE_BYTES, Blobs
from reviewbot.git.repo import Repo
from reviewbot.git.uncommitted import is_uncommitted_work

TOO_LARGE = f"over {MAX_FILE_BYTES // 10**6} MB"
# Files with these endings hold ciphertext even in a checkout.
_ENCRYPTED = (".age", ".enc", ".encrypted")
_OR_IGNORE = "add it to `ignore` if it needs no review"


@dataclass(frozen=True)
class Content:
    """Both sides of a changed file, unmasked. The edits of `change` count the lines of these readings."""

    change: FileChange
    old: Reading
    new: Reading
    whole: bool = True
    encrypted_or_absent: bool = False
    # Why the file has nothing to review.
    skipped: str | None = None
    # Why the file cannot be reviewed, although it should be.
    unreadable: str | None = None
    # What reviewers do not see of a file that they do review.
    remark: str | None = None


def content_of(repo: Repo, blobs: Blobs, file: FileChange) -> Content:
    if (file.new_mode or file.old_mode) == SUBMODULE:
        return _submodule(file)
    old, new = blobs.sides(file)
    if file.old_blob == file.new_blob and is_binary_change(blobs, file):
        file = replace(file, binary=True)  # Git does not say whether an unedited file is binary.
    before, after = (
        Reading(data.decode("latin-1")) if file.binary else reading_of(path, decode(data))
        for path, data in ((file.old_path, old), (file.path, new))
    )
    content = Content(file, before, after, whole=max(len(old), len(new)) <= MAX_FILE_BYTES)
    if tool := tool_behind(new if file.new_blob else old):
        return _stand_in(replace(content, encrypted_or_absent=True), tool)
    if not content.whole:
        return replace(content, unreadable=f"{TOO_LARGE}; {_OR_IGNORE}")
    is_script = file.path.endswith((".py", ".pyw")) or new.startswith(b"#!")
    if is_script and (name := misleading_declaration(new)):
        reason = f"it declares the encoding {name}, in which it is other code than it seems; save it as UTF-8"
        return replace(content, unreadable=reason)
    if tool := tool_behind(old):
        remark = f"its earlier version is kept by {tool} and could not be read, so all of it was shown as new"
        return _compared(repo, replace(content, old=Reading(""), remark=remark))
    return _compared(repo, content) if before.file_lines or after.file_lines else content


def _compared(repo: Repo, content: Content) -> Content:
    """Replaces the edits that git found between the stored bytes with those between the readings."""
    file, old, new = content.change, content.old, content.new
    content = replace(content, change=replace(file, edits=edits_between(repo, old.text, new.text)))
    if old.text and new.text and not (old.unshown or new.unshown) and not (old.file_lines and new.file_lines):
        content = replace(content, remark="its line ends changed to or from CR, which was not shown")
    if not new.unshown or file.old_blob == file.new_blob:
        return content
    if old.text == new.text and file.status == "modified":
        return replace(content, skipped="only the notebook's outputs or metadata changed, and no cell")
    return replace(content, remark=content.remark or "read as its cells, without outputs and metadata")


def _submodule(file: FileChange) -> Content:
    content = Content(file, Reading(""), Reading(""))
    if is_uncommitted_work(file.new_blob):
        return replace(
            content,
            unreadable="it is a submodule or nested repository whose work is not committed here;"
            f" run reviewbot inside it, or {_OR_IGNORE}",
        )
    what = f"now at commit {file.new_blob[:12]}" if file.new_blob else "removed"
    return replace(content, skipped=f"submodule, {what}; its code was not read")


def _stand_in(content: Content, tool: str) -> Content:
    """Skips or refuses a file for which git holds only a pointer or ciphertext that `tool` wrote."""
    file = content.change
    # Git LFS is meant for binary files, so an LFS file of unknown type is assumed to be binary.
    if all(not may_be_text(path) if tool == LFS else is_asset(path) for path in (file.path, file.old_path)):
        return replace(content, skipped=f"binary, kept by {tool}")
    if file.path.endswith(_ENCRYPTED) and file.old_path.endswith(_ENCRYPTED):
        return replace(content, skipped="encrypted")
    if file.old_blob == file.new_blob:
        return replace(content, skipped=f"only its name or mode changed; its content is kept by {tool}")
    if not file.new_blob:
        return replace(content, skipped=f"deleted; its content was kept by {tool} and could not be read")
    if tool == LFS:
        reason = (
            "its content is not in this clone's Git LFS store; run `git lfs fetch` for the reviewed commit,"
        )
    else:
        reason = f"git holds only what {tool} wrote in place of its content; review it by other means,"
    return replace(content, unreadable=f"{reason} or {_OR_IGNORE}")


def both_sides(blobs: Blobs, file: FileChange) -> tuple[str, str]:
    """Returns the old and new text in git's own lines. A binary file is read for the text inside it."""
    old, new = (data.decode("latin-1") if file.binary else decode(data) for data in blobs.sides(file))
    return old, new
