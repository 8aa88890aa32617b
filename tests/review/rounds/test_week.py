"""A branch's week, through the hook and then its pull request."""

import json
import sys

from tests.github.conftest import elsewhere, github  # noqa: F401
from tests.support.project import ROOT

BODIES = {
    "average": "return sum(value) / len(value)",
    "discount": "return 100 - value",
    "label": "return value.strip()",
    "rounding": "return int(value)",
    "shipping": "return 500 // value",
    "tax": "return value * 19 // 10",
    "stock": "return value[0]",
    "refund": "return -value",
    "coupon": "return value['code']",
    "gift": "return value.note",
}
DEFECTS = {
    name: {
        "file": "cart.py",
        "quote": body,
        "cure": f"assert value, '{name}'",
        "severity": "minor" if name == "rounding" else "major",
    }
    for name, body in BODIES.items()
}


def cart(count, *cured):
    """The first functions, with a guard in the `cured` ones. `discount` is fixed by a new line instead."""
    functions = []
    for name, body in list(BODIES.items())[:count]:
        lines = (
            [DEFECTS[name]["cure"], "return 0" if name == "discount" else body] if name in cured else [body]
        )
        functions.append(f"def {name}(value):\n" + "".join(f"    {line}\n" for line in lines))
    return "\n\n".join(functions)


def test_a_week_converges_and_every_count_is_right(project, engine, github, elsewhere):  # noqa: F811
    model = [sys.executable, "-I", "-S", ROOT / "tests/support/fickle_model.py", engine.script, engine.logs]
    project.configure(engines={engine.name: {"type": "command", "command": list(map(str, model))}})
    project.commit({"README.md": "A shop.\n"}, "Base")
    project.git("push", "-q", "-u", "origin", "main")
    project.git("checkout", "-q", "-b", "feature")
    assert project.run("hook", "install").code == 0
    days, names = iter(range(99)), {}

    def notices(*functions):
        engine.says(day=next(days), notices=functions, defects=DEFECTS).forget()

    def outcome(report):
        """The functions that block, and those that are fixed, new and open. Each id keeps its function."""
        for found in report["findings"]:
            assert names.setdefault(found["id"], found["symbol"]) == found["symbol"]
        blocking = [found["id"] for found in report["findings"] if found["blocking"]]
        lists = [blocking, *(report["progress"][kind] for kind in ("fixed", "new", "open"))]
        assert report["dropped"] == [] and report["incomplete"] == []
        return [" ".join(sorted(names[name] for name in ids)) for ids in lists]

    def push():
        result = project.call("git", "push", "-f", "origin", "feature")
        report = json.loads(project.run("show", "--format", "json").out)
        assert bool(result.code) == (report["verdict"] == "blocked"), result.err
        return outcome(report), result.out + result.err

    def review_pull(**options):
        return outcome(project.run("pr", "1", "--post", "--format", "json", **options).json)

    project.commit({"cart.py": cart(8)})
    notices("average", "discount", "label", "rounding")
    counts, shown = push()
    assert counts == ["average discount label", "", "average discount label rounding", ""]
    assert "Since the last review" not in shown

    # Two are fixed. The model forgets `rounding`, and objects to a line that it passed yesterday.
    project.commit({"cart.py": cart(9, "average", "discount")})
    notices("label", "shipping", "coupon")
    tuesday = ["coupon label", "average discount", "coupon shipping", "label rounding"]
    counts, shown = push()
    assert counts == tuesday and "2 fixed, 2 new, 2 still open" in shown
    assert "since the last review: cart.py: 2, 7-8, 33-36" in engine.prompt("direct")
    assert shown.count("cart.py:16") == 1 and "wrong amount" not in shown
    notices("stock")
    project.git("commit", "-q", "--amend", "-m", "Reworded")
    assert push()[0] == tuesday and engine.calls == []

    # The history is rewritten on a newer main.
    cured = ["average", "discount", "label", "coupon"]
    project.git("checkout", "-q", "main")
    project.commit({"README.md": "A small shop.\n"})
    project.git("push", "-q", "--no-verify", "origin", "main")
    project.git("checkout", "-q", "-B", "feature")
    project.commit({"cart.py": cart(9, *cured)})
    notices("tax", "shipping", "stock")
    assert push()[0] == ["", "coupon label", "stock tax", "rounding shipping"]

    # A new caller exposes a defect that did not block.
    project.commit({"invoice.py": "import cart\n\nTOTAL = cart.tax(100)\n"})
    notices("tax")
    assert push()[0] == ["tax", "", "", "rounding shipping stock tax"]

    cured.append("tax")
    project.commit({"cart.py": cart(9, *cured)})
    notices("tax")
    assert push()[0] == ["", "tax", "", "rounding shipping stock"]

    # The pull request reads the whole branch, all of which the pushes have covered.
    pull = github.open_pull()
    notices("refund", "shipping")
    assert review_pull() == ["", "", "refund", "rounding shipping stock"]
    assert pull.threads == [] and pull.status == "success" and "Since the last" not in pull.summary

    # From here on, each run is on a new machine, where the ids are its own.
    project.env["REVIEWBOT_SKIP"] = "1"
    pull.push({"cart.py": cart(10, *cured, "rounding")})
    notices("gift", "stock")
    report = project.run("pr", "1", "--post", "--format", "json", cwd=elsewhere()).json
    assert [found["symbol"] for found in report["findings"] if found["blocking"]] == ["gift"]
    assert [found["title"] for found in report["fixed"]] == ["rounding mishandles a boundary"]
    assert "1 fixed, 1 new, 3 still open" in pull.summary and len(pull.threads) == 1

    pull.push({"cart.py": cart(10, *cured, "rounding", "gift")})
    notices()
    assert project.run("pr", "1", "--post", cwd=elsewhere()).code == 0
    assert "1 fixed, 0 new, 3 still open" in (summary := pull.summary) and pull.status == "success"
    assert summary.count("`cart.py:45`") == 1
    notices("refund")
    assert "1 fixed, 0 new, 3 still open" in project.run("pr", "1", "--post", cwd=elsewhere()).out
    assert (pull.summary, engine.calls) == (summary, [])
