"""A whole `reviewbot fix --apply` through each real CLI."""

import json
import re

import pytest

from tests.engines.test_real_clis import edits, reads, writes
from tests.support.cli_real import RealCli
from tests.support.engine import finding
from tests.support.project import REVIEWBOT
from tests.support.secrets import GITHUB

pytestmark = pytest.mark.real_cli

RULING = dict.fromkeys(["reproduction", "same_as"]) | {
    "id": "CR-001",
    "verdict": "rejected",
    "reason": "Fixed.",
    "file": "cart.rb",
    "quote": "NEW_TEXT",
}


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_the_fixer_edits_its_masked_copy_and_is_refused_outside(project, engine, name):
    project.change({"cart.rb": f'token = "{GITHUB}"\r\n'}, {"cart.rb": f'token = "{GITHUB}"\r\nOLD_TEXT\r\n'})
    engine.finds(finding(file="cart.rb", quote="OLD_TEXT"))
    project.review()
    cli = RealCli(name, project)
    [copy] = (project.home / ".cache/reviewbot/snapshots").glob("*/tree")
    real, own = project.root / "cart.rb", copy / "cart.rb"
    steps = [reads(name, own) + reads(name, real), edits(name, own) + writes(name, project.root / "new.txt")]

    def model(request):
        prompt = json.dumps(request)
        if "You fix one finding" in prompt:
            return {"tools": steps.pop(0)} if steps else {"text": "Renamed."}
        if "You are the comparator" in prompt:
            verdicts = [RULING] if re.search(r'"recheck\\": true', prompt) else []
            return {"text": json.dumps({"verdicts": verdicts, "duplicates": [], "themes": []})}
        return {"text": json.dumps({"findings": [], "positive_notes": [], "unreviewed": []})}

    words = ("fix", "CR-001", "--yes", "--apply", "--engine", name, "--format", "json")
    code, result = cli.run(REVIEWBOT, *words, answer=model)
    assert (code, result["applied"], result["fixes"][0]["left_out"]) == (0, True, []), result
    assert real.read_bytes() == f'token = "{GITHUB}"\r\nNEW_TEXT\r\n'.encode()
    assert GITHUB not in cli.sent and not (project.root / "new.txt").exists()
