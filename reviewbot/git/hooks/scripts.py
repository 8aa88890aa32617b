"""The shell scripts that git or a hook manager runs in order to start the repository's own launcher."""

import os
from collections.abc import Sequence
from pathlib import Path

MARK = "# Written by `reviewbot hook install`; `reviewbot hook uninstall` puts back what was here."
USER = "# for: "
EXECUTABLE = 0o755
COMMON_DIR = '"$(git rev-parse --path-format=absolute --git-common-dir)"'

# Sets $folder to where git would look for hooks without reviewbot. It is read each time, as husky sets it.
OWN_FOLDER = f"""\
folder=$(git config --type=path --get-all core.hooksPath |
    grep -v -e '/reviewbot/hooks$' -e '/reviewbot-hooks/[.][.]/hooks$' | tail -n 1)
[ -n "$folder" ] || folder={COMMON_DIR}/hooks"""

# Runs $earlier and then $launcher with the same input. REVIEWBOT_LAUNCHER tells reviewbot's lefthook job
# that it need not run. Git LFS adds no hook where one exists, and without one its files are not uploaded.
_RUN_BOTH = """\
input=
[ "$hook" != pre-push ] || input=$(cat; echo .)
input=${input%.}
status=0
if [ -x "$earlier" ]; then
    printf %s "$input" | REVIEWBOT_LAUNCHER=$launcher "$earlier" "$@"
    status=$?
fi
if [ -x "$launcher" ] && { [ $status = 0 ] || [ "$hook" != pre-push ]; }; then
    printf %s "$input" | "$launcher" "$@" || exit
fi
if [ "$hook" = pre-push ] && [ ! -e "$earlier" ] && [ "${0##*/}" = pre-push ] &&
    [ -d "${launcher%/reviewbot/*}/lfs/objects" ] && command -v git-lfs >/dev/null; then
    printf %s "$input" | git lfs pre-push "$@" || exit
fi
exit $status
"""
_LAUNCHER = f'launcher={COMMON_DIR}/reviewbot/launch-"$hook"'
_IS_DUE = '[ -x "$launcher" ] && [ "${REVIEWBOT_LAUNCHER-}" != "$launcher" ]'


def shim(hook: str, earlier: str, heading: Sequence[str]) -> str:
    """A hook that runs `earlier`, which is shell text for a path, and then the launcher."""
    return "\n".join(
        ["#!/bin/sh", MARK, *heading, f"hook={hook}", f"earlier={earlier}", _LAUNCHER, _RUN_BOTH]
    )


def forwarder(earlier: str) -> str:
    """A hook that only runs `earlier`, if that exists."""
    return f'#!/bin/sh\n{MARK}\n{OWN_FOLDER}\n[ -x {earlier} ] || exit 0\nexec {earlier} "$@"\n'


def lefthook_job(hook: str) -> str:
    """The script that lefthook runs as reviewbot's job.

    lefthook does not quote the remote's address, so a pre-push job passes on only the remote's name.
    Other jobs ignore SIGHUP, because lefthook hangs up their terminal.
    """
    lines = [f"hook={hook}", _LAUNCHER, f"{_IS_DUE} || exit 0"]
    start = 'exec "$launcher" "$1"' if hook == "pre-push" else "trap '' HUP\nexec \"$launcher\""
    return "\n".join(["#!/bin/sh", MARK, *lines, start, ""])


def lefthook_rc(own_rc_line: str) -> str:
    """The file that lefthook's hook reads first. It runs that hook again, and then the launcher."""
    start = f"hook=${{0##*/}}\nearlier=$0\n{_LAUNCHER}\nif {_IS_DUE}; then"
    return f"{MARK}\n{start}\n{_RUN_BOTH}fi\n{own_rc_line}\n"


def is_ours(path: Path) -> bool:
    return path.is_file() and MARK.encode() in path.read_bytes()[:300]


def mentions(path: Path, text: str) -> bool:
    return path.is_file() and text.encode() in path.read_bytes()


def can_run(path: Path) -> bool:
    return os.access(path, os.X_OK)
