"""A scripted program in the place of an agent CLI."""

import json
import sys

_PROGRAM = """\
import json, os, pathlib, sys
here, argv = pathlib.Path(__file__), sys.argv[1:]
kind = "status" if "status" in argv else "sandbox" if "sandbox" in argv else "call"
files = {}
for folder in {os.environ.get("GEMINI_CLI_HOME"), *(os.path.dirname(w) for w in argv if w.endswith(".json"))}:
    for path in pathlib.Path(folder).rglob("*") if folder else ():
        if path.is_file():
            files[path.name] = f"-> {path.readlink()}" if path.is_symlink() else path.read_text()
run = {"kind": kind, "argv": argv, "env": dict(os.environ), "stdin": sys.stdin.read(), "files": files}
with here.with_suffix(".runs").open("a") as runs:
    runs.write(json.dumps(run) + "\\n")
step = json.loads(here.with_suffix(".plan").read_text()).get(kind, {})
for event in step.get("events", []):
    print(event if isinstance(event, str) else json.dumps(event))
sys.stderr.write(step.get("stderr", ""))
sys.exit(step.get("code", 0))
"""


class FakeCli:
    def __init__(self, path):
        self.path = path
        self.plan = {}
        path.write_text(f"#!{sys.executable} -IS\n{_PROGRAM}")
        path.chmod(0o755)
        self.on("call")

    def on(self, kind, *events, code=0, stderr=""):
        """Scripts the answer to a `kind` of run: "call", "status" (login check) or "sandbox" (codex's)."""
        self.plan[kind] = {"events": events, "code": code, "stderr": stderr}
        self.path.with_suffix(".plan").write_text(json.dumps(self.plan))

    def runs(self, kind):
        path = self.path.with_suffix(".runs")
        runs = map(json.loads, path.read_text().splitlines() if path.exists() else [])
        return [run for run in runs if run["kind"] == kind]

    @property
    def call(self):
        [only] = self.runs("call")
        return only
