import os
from pathlib import Path

import pytest

from tests.support.engine import BROKEN_CART

# This hook depends on its own name and on a neighbour, as the hooks of husky and overcommit do.
EARLIER = (
    '#!/bin/sh\n. "$(dirname "$0")/lib.sh"\n{ echo "$(basename "$0") $1"; cat; } >"$SEEN"\nexit ${FAIL:-0}\n'
)


def state(project):
    """Every file that an installation could touch."""
    found = {}
    for top in (project.root, project.home / "hooks", project.home / "hooks.before-reviewbot"):
        for folder, _, names in os.walk(top):
            if not any(
                part in folder
                for part in (".git/reviewbot", ".git/objects", ".git/refs", ".git/logs", ".harness")
            ):
                found[folder] = None
                paths = (Path(folder, name) for name in names if name != "index")
                found |= {path: (path.read_bytes(), path.lstat().st_mode) for path in paths}
    return found


@pytest.mark.parametrize("place", ["git", "tracked", "shared"])
def test_an_earlier_hook_runs_with_the_same_input_and_comes_back_exactly(clone, place):
    folder = {
        "git": clone.root / ".git/hooks",
        "tracked": clone.root / "tools/hooks",
        "shared": clone.home / "hooks",
    }[place]
    folder.mkdir(parents=True, exist_ok=True)
    seen = clone.folder / "seen"
    (folder / "lib.sh").write_text(f"SEEN={seen}\n")
    for name in ("pre-push", "pre-commit"):
        (folder / name).write_text(EARLIER)
        (folder / name).chmod(0o750)
    if place == "tracked":
        clone.git("add", "tools")
        clone.git("config", "core.hooksPath", "tools/hooks")
    elif place == "shared":
        clone.git("config", "--global", "core.hooksPath", "~/hooks")
    head = clone.commit({"cart.py": BROKEN_CART})
    before = state(clone)

    assert clone.run("hook", "install", "--background").code == clone.run("hook", "install").code == 0
    assert clone.git("status", "--porcelain") == ""
    assert clone.run("hook", "status", "--format", "json").json["installed"]
    assert "CR-001" not in clone.push(env={"FAIL": "1"}).err
    assert "CR-001" in clone.push().err and not clone.on_remote("feature")
    assert seen.read_text() == f"pre-push origin\nrefs/heads/feature {head} refs/heads/feature {'0' * 40}\n"
    assert (
        clone.call("git", "commit", "--allow-empty", "-m", "Other hooks still run", env={"FAIL": "1"}).code
        == 1
    )

    assert clone.run("hook", "uninstall").code == 0
    assert state(clone) == before and "not installed" in clone.run("hook", "status").out


def test_a_shared_folder_gates_only_the_repositories_that_asked(clone):
    clone.git("config", "--global", "core.hooksPath", clone.home / "hooks")
    clone.commit({"cart.py": BROKEN_CART})
    clone.git("clone", "-q", ".", "../other")
    other = clone.folder / "other"
    clone.git("remote", "set-url", "origin", clone.folder / "remote.git", cwd=other)
    for repo in (clone.root, other):
        clone.run("hook", "install", cwd=repo)
    clone.run("hook", "uninstall", cwd=other)
    assert (
        clone.push("feature:refs/heads/a").code == 1
        and clone.push("feature:refs/heads/b", cwd=other).code == 0
    )
    clone.run("hook", "uninstall")
    assert not (clone.home / "hooks").exists()


def test_an_untracked_folder_in_the_tree_stays_out_of_git_status(clone):
    clone.git("config", "core.hooksPath", ".githooks")
    before = state(clone)
    clone.run("hook", "install")
    assert (clone.root / ".githooks/pre-push").exists() and clone.git("status", "--porcelain") == ""
    clone.run("hook", "uninstall")
    assert state(clone) == before


def test_a_hook_that_another_tool_wrote_over_ours_is_reported_and_kept(gated):
    (hook := gated.root / ".git/hooks/pre-push").write_text("#!/bin/sh\n")
    assert "not active" in gated.run("hook", "status").out
    gated.run("hook", "uninstall")
    assert hook.read_text() == "#!/bin/sh\n"


# This is the hook script that version 0.2.0 wrote.
RELEASED_SHIM = """\
#!/bin/sh
# Written by `reviewbot hook install`; `reviewbot hook uninstall` puts back what was here.
# for: COMMON
earlier="$(dirname "$0")"/../hooks.before-reviewbot/pre-push
launcher="$(git rev-parse --git-common-dir)/reviewbot/launch-pre-push"
input=$(cat; echo .)
input=${input%.}
status=0
if [ -x "$earlier" ]; then
    printf %s "$input" | "$earlier" "$@"
    status=$?
fi
if [ -x "$launcher" ] && { [ $status = 0 ] || [ pre-push != pre-push ]; }; then
    printf %s "$input" | "$launcher" "$@" || exit
fi
exit $status
"""


def test_a_hook_that_0_2_0_installed_still_gates_and_uninstalls(clone):
    clone.commit({"cart.py": BROKEN_CART})
    (hook := clone.root / ".git/hooks/pre-push").write_text("#!/bin/sh\n")
    before = state(clone)
    clone.run("hook", "install")
    hook.write_text(RELEASED_SHIM.replace("COMMON", str(clone.root / ".git")))
    record = {"version": 1, "folder": "hooks", "hooks": ["pre-push"], "made": [], "excluded": ""}
    clone.write({".git/reviewbot/hooks.json": record | {"scope": None, "hooks_path": None}})
    assert clone.run("hook", "status", "--format", "json").json["installed"] and "CR-001" in clone.push().err
    clone.run("hook", "uninstall")
    assert state(clone) == before
