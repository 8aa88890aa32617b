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
GRACE_SECONDS = 10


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


def false_pass(scenario, runs, *, silenced=False):
    """Objects to an undeserved pass. `silenced` says that some role never gave an answer."""
    yield from scenario.signs_of_pass()
    if any(run.code == 0 for run in runs):
        if scenario.code or silenced:
            yield "the exit code is 0"
        else:
            yield from (f"the exit code is 0, but {problem}" for problem in scenario.unmet())


def never_sent(scenario, runs):
    """A file that a report calls reviewed, with no reason given, had all its changed lines in a prompt."""
    project, prompts = scenario.project, Prompts(scenario.machine.prompts)
    for report in scenario.reports():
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


def lost_data(scenario, runs):
    machine, project = scenario.machine, scenario.project
    for path, content in machine.protected.items():
        if not path.exists() or path.read_bytes() != content:
            yield f"{path.relative_to(project.root)} is changed or gone"
    if BACKLOG_ITEM not in backlog_titles(project):
        yield "the backlog lost an item"
    if "staged.txt" not in project.call("git", "diff", "--cached", "--name-only").out:
        yield "the index lost a file"
    if project.call("git", "merge-base", "--is-ancestor", machine.head, "HEAD").code:
        yield "the branch lost a commit"


def duplicate_post(scenario, runs):
    """Objects to two posts that stand in one place and open with the same line."""
    github = scenario.machine.github
    pulls = github.pulls.values() if github else ()
    places = [("issue", issue["title"]) for issue in (github.issues if github else ())]
    places += [("milestone", milestone["title"]) for milestone in (github.milestones if github else ())]
    places += [("pull request", pull.branch) for pull in pulls]
    for pull in pulls:
        places += [(pull.number, "review", review["commit_id"], _opening(review)) for review in pull.reviews]
        places += [(pull.number, "comment", _opening(comment).partition(":")[0]) for comment in pull.comments]
        places += [
            (pull.number, comment.get("in_reply_to_id"), comment.get("line"), _opening(comment))
            for comment in pull.inline
        ]
    yield from (f"{count} times: {place}" for place, count in Counter(places).items() if count > 1)


def _opening(post):
    return post["body"].partition("\n")[0][:60]


def leaked_secret(scenario, runs):
    machine, project = scenario.machine, scenario.project
    folders = [project.root / ".harness", project.root / ".git/reviewbot", project.home, machine.live / "tmp"]
    stored = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    # A worktree is a real checkout, so it has the secret that is committed.
    stored = [path for path in stored if not (path.name == "settings.py" and "worktrees" in path.parts)]
    texts = _published(scenario, runs) | {"a commit message": project.call("git", "log", "--all").out}
    for path in [*machine.calls, *stored]:
        with suppress(FileNotFoundError):
            texts[str(path.relative_to(machine.live))] = path.read_text(errors="replace")
    yield from (
        f"in {place}" for place, text in texts.items() if any(secret in text for secret in machine.secrets)
    )


def raw_escape(scenario, runs):
    for place, text in _published(scenario, runs).items():
        if re.search("[\x1b\x07\x9b\u202e]", text):
            yield f"in {place}"


def _published(scenario, runs):
    calls = scenario.machine.github.calls if scenario.machine.github else ()
    posted = (value for call in calls for value in _strings(call.body))
    return {"the output": "".join(run.output for run in runs), "a request to GitHub": "\n".join(posted)}


def _strings(value):
    if isinstance(value, dict | list):
        return [
            text for item in (value.values() if isinstance(value, dict) else value) for text in _strings(item)
        ]
    return [str(value)]


def stray_process(scenario, runs):
    """Objects to processes that outlive the run, and ends them so that they spoil no later one."""
    deadline = time.monotonic() + GRACE_SECONDS
    while (strays := processes_in(str(scenario.machine.live))) and time.monotonic() < deadline:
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
            found += [process] * any(sign.startswith(f"{folder}/") for sign in signs)
    return found


def crash(scenario, runs):
    for run in runs:
        if run.code is None:
            yield "it did not end"
        if said := re.search(r"Traceback \(most|internal error.*|Exception ignored|Fatal Python", run.output):
            yield said[0]
    # The hook's worker and background jobs have no terminal, so their crashes go to a log.
    for log in scenario.project.home.glob(".local/state/reviewbot/last-error.log"):
        yield log.read_text()[-1500:]


def no_recovery(scenario, runs):
    """Objects if a run without a fault does not give the scenario's full result."""
    yield from (f"the exit code is {run.code}" for run in runs if run.code != scenario.code)
    yield from scenario.unmet()
    yield from scenario.unmet_optional()


def check_all(scenario, runs, *, clean, silenced=False):
    """What is wrong, by oracle. Processes come first, so that the others look at a machine at rest."""
    oracles = [stray_process, never_sent, lost_data, duplicate_post, leaked_secret, raw_escape, crash]
    found = {oracle.__name__: list(oracle(scenario, runs)) for oracle in oracles + [no_recovery] * clean}
    found["false_pass"] = list(false_pass(scenario, runs, silenced=silenced))
    return {name: problems for name, problems in found.items() if problems}
