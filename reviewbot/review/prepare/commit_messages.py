"""The messages of a change's commits, which tell reviewers what it is for."""

import re
from collections.abc import Collection

from reviewbot.core.text import one_line
from reviewbot.git.history import messages_between
from reviewbot.workspace.workspace import Workspace

_MAX_COMMITS = 12
_MAX_CHARACTERS = 1_800
# Lines such as "Signed-off-by: ..." name people, and say nothing of the change.
_TRAILER = re.compile(r"(?im)^([\w-]+-by|change-id|cc): .*$")


def commit_messages(workspace: Workspace, paths: Collection[str], reviewed: str | None) -> str:
    """Returns the masked messages of the latest commits to these files, oldest first, one on each line.

    The commits up to `reviewed` are left out, since an earlier round was given their messages.
    """
    repo, target = workspace.repo, workspace.target
    head = repo.head if target.uncommitted else target.head
    if not head or target.base == repo.empty_tree:
        return ""
    messages = messages_between(repo, [target.base, *filter(None, [reviewed])], head, paths, _MAX_COMMITS)
    # Each is masked before it is cut, as a cut could split a secret.
    masked = (workspace.masker.mask(_TRAILER.sub("", message)) for message in reversed(messages))
    return "\n".join(f"- {one_line(message, _MAX_CHARACTERS // len(messages))}" for message in masked)
