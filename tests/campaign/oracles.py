"""Each oracle yields what is wrong after a run. They read files, git, GitHub and processes, not reviewbot."""

import json
import re
import time
from collections import Counter
from contextlib import suppress

import psutil

from tests.campaign.delivery import Prompts, changed_lines
from tests.campaign.machine import BACKLOG_ITEM

# Seconds that a process gets to notice that its parent is dead.
GRACE = 10


def backlog_titles(project):
    """A file that a sparse checkout leaves out counts as git has it."""
    listing = project.call("git", "ls-files", "-t", "--", ".harness/review-backlog/*.json").out.splitlines()
    texts = {line[2:]: project.git("show", f":{line[2:]}") for line in listing if line.startswith("S ")}
    for path in project.root.glob(".harness/review-backlog/*.json"):
        texts[str(path.relative_to(project.root))] = path.read_bytes()
    titles = []
    for text in texts.values():
        with suppress(ValueError):
            titles += [entry["title"] for entry in json.loads(text)["entries"]]
    return titles


def false_pass(scene, runs, *, silenced=False):
    """`silenced` says that some role never gave an answer."""
    yield from scene.waved_through()
    if any(run.code == 0 for run in runs):
        if scene.code or silenced:
            yield "the exit code is 0"
        else:
            yield from (f"the exit code is 0, but {it}" for it in scene.unmet())


def never_sent(scene, runs):
    """A file that a report calls reviewed, with no reason given, had all its changed lines in a prompt."""
    project, prompts = scene.project, Prompts(scene.stage.prompts)
    for report in scene.reports():
        trees = report["metadata"]["base"], report["metadata"]["head"]
        for file in (file for file in report["files"] if file["reviewed"] and not file.get("reason")):
            path = file["path"]
            try:
                lines = list(changed_lines(project, project.root, *trees, file.get("old_path") or path, path))
            except LookupError as error:
                yield f"{path} cannot be checked: {error}"
                continue
            if unsent := [number for number, line in lines if not prompts.hold(number, line)]:
                yield f"{path} is reported as reviewed, but no reviewer got its lines {unsent[:10]}"


def lost_data(scene, runs):
    stage, project = scene.stage, scene.project
    for path, content in stage.precious.items():
        if not path.exists() or path.read_bytes() != content:
            yield f"{path.relative_to(project.root)} is changed or gone"
    if BACKLOG_ITEM not in backlog_titles(project):
        yield "the backlog lost an item"
    if "staged.txt" not in project.call("git", "diff", "--cached", "--name-only").out:
        yield "the index lost a file"
    if project.call("git", "merge-base", "--is-ancestor", stage.head, "HEAD").code:
        yield "the branch lost a commit"


def duplicate_post(scene, runs):
    """Posts are alike when they stand in one place and open with the same line."""
    github = scene.stage.github
    pulls = github.pulls.values() if github else ()
    places = [("issue", it["title"]) for it in (github.issues if github else ())]
    places += [("milestone", it["title"]) for it in (github.milestones if github else ())]
    places += [("pull request", it.branch) for it in pulls]
    for pull in pulls:
        places += [(pull.number, "review", it["commit_id"], _opening(it)) for it in pull.reviews]
        places += [(pull.number, "comment", _opening(it).partition(":")[0]) for it in pull.comments]
        places += [
            (pull.number, it.get("in_reply_to_id"), it.get("line"), _opening(it)) for it in pull.inline
        ]
    yield from (f"{count} times: {place}" for place, count in Counter(places).items() if count > 1)


def _opening(post):
    return post["body"].partition("\n")[0][:60]


def leaked_secret(scene, runs):
    stage, project = scene.stage, scene.project
    folders = [project.root / ".harness", project.root / ".git/reviewbot", project.home, stage.live / "tmp"]
    stored = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    # A worktree is a real checkout, so it has the secret that is committed.
    stored = [it for it in stored if not (it.name == "settings.py" and "worktrees" in it.parts)]
    texts = _published(scene, runs) | {"a commit message": project.call("git", "log", "--all").out}
    for path in [*stage.calls, *stored]:
        with suppress(FileNotFoundError):
            texts[str(path.relative_to(stage.live))] = path.read_text(errors="replace")
    yield from (f"in {place}" for place, text in texts.items() if any(it in text for it in stage.secrets))


def raw_escape(scene, runs):
    for place, text in _published(scene, runs).items():
        if re.search("[\x1b\x07\x9b\u202e]", text):
            yield f"in {place}"


def _published(scene, runs):
    calls = scene.stage.github.calls if scene.stage.github else ()
    posted = (value for call in calls for value in _strings(call.body))
    return {"the output": "".join(run.output for run in runs), "a request to GitHub": "\n".join(posted)}


def _strings(value):
    if isinstance(value, dict | list):
        return [
            text for it in (value.values() if isinstance(value, dict) else value) for text in _strings(it)
        ]
    return [str(value)]


def stray_process(scene, runs):
    """Those that it finds are the stage's own, and are ended so that they spoil no later run."""
    deadline = time.monotonic() + GRACE
    while (strays := processes_in(str(scene.stage.live))) and time.monotonic() < deadline:
        time.sleep(0.05)
    for process in strays:
        with suppress(psutil.Error):
            yield " ".join(process.cmdline())[:200]
            process.kill()


def processes_in(folder):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            # An agent's watcher has no home, but names its scratch folder.
            signs = [process.environ().get("HOME", ""), *process.cmdline()[-1:]]
            found += [process] * any(it.startswith(f"{folder}/") for it in signs)
    return found


def crash(scene, runs):
    for run in runs:
        if run.code is None:
            yield "it did not end"
        if said := re.search(r"Traceback \(most|internal error.*|Exception ignored|Fatal Python", run.output):
            yield said[0]
    # The hook's worker and background jobs have nobody to tell.
    for log in scene.project.home.glob(".local/state/reviewbot/last-error.log"):
        yield log.read_text()[-1500:]


def no_recovery(scene, runs):
    """Only for a run without a fault."""
    yield from (f"the exit code is {run.code}" for run in runs if run.code != scene.code)
    yield from scene.unmet()
    yield from scene.untidy()


def judge(scene, runs, *, clean, silenced=False):
    """What is wrong, by oracle. Processes come first, so that the others look at a machine at rest."""
    oracles = [stray_process, never_sent, lost_data, duplicate_post, leaked_secret, raw_escape, crash]
    found = {it.__name__: list(it(scene, runs)) for it in oracles + [no_recovery] * clean}
    found["false_pass"] = list(false_pass(scene, runs, silenced=silenced))
    return {name: problems for name, problems in found.items() if problems}
