"""reviewbot beside PR-Agent and Open Code Review (ocr), against one stand-in model.

Usage: python -m benchmarks.race PEERS [--runs N] [--change PACKAGE OLD NEW]...

PEERS is a folder that holds them:

    micromamba create -y -p PEERS/py312 -c conda-forge python=3.12 pip git
    PEERS/py312/bin/python -m venv PEERS/v-pragent && PEERS/v-pragent/bin/pip install pr-agent==0.49.0
    npm install --ignore-scripts --prefix PEERS/ocr @alibaba-group/open-code-review@1.12.4

Each tool runs on its defaults, in a network namespace that has only loopback (so this needs Linux and
root). The model finds nothing, so this measures orchestration and not the quality of a review.
"""

import argparse
import ctypes
import json
import posixpath
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

from benchmarks.support import median_seconds, release_change, scratch_project
from tests.support.model_server import Config, ModelServer, prompt_text
from tests.support.project import REVIEWBOT

CHANGES = [
    ("httpx", "0.27.0", "0.27.2"),
    ("starlette", "0.27.0", "0.37.2"),
    ("scrapy", "1.8.0", "2.11.0"),
    ("celery", "4.4.7", "5.3.0"),
]
CLONE_NEWNET = 0x40000000
# A line is known in a prompt by its last characters, whatever prefix it was given.
TAIL = 20


def find_nothing(request):
    """The shortest valid clean answer for whichever tool is asking."""
    text = prompt_text(request)
    if any(tool["function"]["name"] == "task_done" for tool in request.get("tools") or []):
        return {"tools": [{"name": "task_done", "args": {"state": "DONE"}}]}
    if "file grouping" in text[:100]:
        folders = {}
        for index, path in re.findall(r"(?m)^\[(\d+)\] \w+ +(.+) \(\+\d+/-\d+\)$", text):
            folders.setdefault(posixpath.dirname(path), []).append(int(index))
        groups = [files[i : i + 10] for files in folders.values() for i in range(0, len(files), 10)]
        return {"text": json.dumps([{"label": str(n), "files": files} for n, files in enumerate(groups)])}
    if "PR-Reviewer" in text[:300]:
        return {"text": "```yaml\nreview:\n  key_issues_to_review: []\n  security_concerns: |\n    No\n```"}
    if "You are the comparator" in text:
        ids = re.findall(r'"id": "([^"]+)"', text.rpartition("\n# Findings\n")[2])
        rating = {"verdict": "confirmed", "harm": 20, "attention": 20}
        return {"text": json.dumps({"verdicts": [{"id": name, **rating} for name in ids]})}
    return {"text": '{"findings": []}'}


def find_something(request):
    """Has each of reviewbot's reviewers raise a finding in each file, so the comparator is timed too."""
    text = prompt_text(request)
    if "You are the comparator" in text:
        return find_nothing(request)
    places = re.findall(r"(?m)^=== (\S+) \(.*\n(?:(?!===).*\n)*?(\d+) \+ (.{20,})$", text)
    findings = [
        {
            "title": f"Wrong in {path}",
            "severity": "minor",
            "file": path,
            "lines": line,
            "quote": code,
            "problem": "So.",
        }
        for path, line, code in places
    ]
    return {"text": json.dumps({"findings": findings})}


def command(tool, peers, url, diff):
    if tool == "reviewbot":
        argv = [REVIEWBOT, "diff", "main..feature", "--engine", "openai:gpt-4o", "--no-cache"]
        return argv, {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "dummy"}
    path = {"PATH": f"{peers}/py312/bin:/usr/bin:/bin"}
    if tool == "pr-agent":
        tokenizers = next(peers.glob("v-pragent/lib/*/site-packages/litellm/litellm_core_utils/tokenizers"))
        env = {"OPENAI__API_BASE": url, "OPENAI__KEY": "dummy", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        argv = [peers / "v-pragent/bin/pr-agent", "--diff-file", diff, "review"]
        return argv, path | env | {"TIKTOKEN_CACHE_DIR": str(tokenizers)}
    env = {"OCR_LLM_URL": url, "OCR_LLM_TOKEN": "dummy", "OCR_LLM_MODEL": "gpt-4o"}
    argv = [peers / "ocr/node_modules/.bin/ocr", "review", "--from", "main", "--to", "feature"]
    return argv, path | env | {"OCR_USE_ANTHROPIC": "false", "OCR_NO_UPDATE": "1"}


def race(project, options, tool, delay, answer=find_nothing):
    diff = project.folder / "input.diff"
    with ModelServer(Config(answer=answer, delay=delay)) as server:
        argv, env = command(tool, options.peers, f"{server.url}/v1", diff)
        seconds = median_seconds(
            project, *argv, runs=options.runs, env=env, expect=(0, 1) if tool == "reviewbot" else (0,)
        )
    prompts = [prompt_text(request["body"]) for request in server.requests if request["body"]]
    lines = (
        line[1:].strip() for line in diff.read_text().split("\n") if line[:1] == "+" and line[:3] != "+++"
    )
    added = {line[-TAIL:] for line in lines if len(line) >= TAIL}
    sent = added & {line.rstrip()[-TAIL:] for prompt in prompts for line in prompt.split("\n")}
    calls, note = len(prompts) // (options.runs + 1), " with findings" if answer is find_something else ""
    print(
        f"  {tool}, {delay} s a call{note}: {seconds:.2f} s, {calls} calls, {len(sent) / len(added):.0%} sent"
    )
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peers", type=lambda name: Path(name).resolve())
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--change", nargs=3, action="append", metavar=("PACKAGE", "OLD", "NEW"))
    options = parser.parse_args()
    with ExitStack() as stack:
        projects = {
            tuple(change): stack.enter_context(scratch_project()) for change in options.change or CHANGES
        }
        for change, project in projects.items():
            release_change(project, *change)
            (project.folder / "input.diff").write_text(project.call("git", "diff", "main...feature").out)
        if ctypes.CDLL(None).unshare(CLONE_NEWNET):
            parser.error("cannot make a network namespace; run this as root on Linux")
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        for change, project in projects.items():
            print(*change, "-", project.git("diff", "--shortstat", "main...feature"))
            instant = {tool: race(project, options, tool, 0) for tool in ("reviewbot", "pr-agent", "ocr")}
            slow = {tool: race(project, options, tool, 2) for tool in ("reviewbot", "ocr")}
            race(project, options, "reviewbot", 2, find_something)
            ratios = instant["pr-agent"] / instant["reviewbot"], slow["ocr"] / slow["reviewbot"]
            print("  {:.1f}x PR-Agent (instant), {:.2f}x ocr (2 s a call)".format(*ratios), flush=True)


if __name__ == "__main__":
    main()
