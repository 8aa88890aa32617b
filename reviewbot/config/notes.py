"""Tells the user which of the repository's settings, rules and templates a review did not use."""

from collections.abc import Collection

from reviewbot.config.load import Config
from reviewbot.config.trusted import LIBRARY, SETTINGS, TrustedFiles, is_configuration
from reviewbot.git.objects import Tree
from reviewbot.git.trust import base_in

_FLAG = "--trust-settings, in a command that has it,"


def unused_configuration(
    files: TrustedFiles, config: Config, head: Tree, changed: Collection[str] = ()
) -> list[str]:
    """Notes for the report. `head` is the tree under review, and `changed` are the paths that it alters."""
    notes = []
    if config.held_back:
        notes.append(
            f"Uncommitted edits to {', '.join(config.held_back)} were not used: they could loosen the review,"
            f" and are part of the change or come from another commit. {_FLAG} applies them."
        )
    if (edit := files.edits.get(SETTINGS)) and base_in(edit.now) != base_in(edit.committed):
        notes.append("Your edit to `base` counts once it is on the default branch. Until then, pass --base.")
    base, repo = files.base, head.repo
    altered = sorted(path for path in changed if is_configuration(path) and path not in files.proposed)
    applied = files.under([SETTINGS, *LIBRARY]) if altered else {}
    if ignored := [path for path in altered if applied.get(path) != head.read(path)]:
        notes.append(
            f"This change alters {', '.join(ignored)}. The target branch's version was used;"
            " --trust-settings applies the new one."
        )
    elif altered and (files.applies_change or any(path in files.edits for path in altered)):
        notes.append(f"This change alters {', '.join(altered)}, and the new version was used.")
    earlier = _altered_earlier(files, head, changed)
    if earlier and base.revision == repo.empty_tree:
        notes.append(
            f"No target branch is known, so {', '.join(earlier)} did not apply. Name the default branch with"
            f" `git remote set-head origin BRANCH`; {_FLAG} applies this branch's version."
        )
    elif earlier:
        notes.append(
            f"This branch alters {', '.join(earlier)}. The target branch's version was used;"
            f" {_FLAG} applies the new one."
        )
    return notes


def _altered_earlier(files: TrustedFiles, head: Tree, changed: Collection[str]) -> list[str]:
    """The files that the branch altered in commits which are not part of the change."""
    base, repo = files.base, head.repo
    differing = [
        path
        for path in sorted(filter(is_configuration, {*base.entries, *head.entries}))
        if base.entries.get(path) != head.entries.get(path)
        and not (path in changed or path in files.proposed or path in files.edits)
    ]
    if not differing:
        return []
    # A file also differs where only the target branch has moved on.
    tip = repo.commit(head.revision) or repo.head
    forked = base.at(tip and repo.ask("merge-base", base.revision, tip))
    return [path for path in differing if forked.entries.get(path) != head.entries.get(path)]
