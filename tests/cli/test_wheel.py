"""What a user installs: the wheel, away from the checkout."""

import re
import shlex
import sys
import zipfile

import click
from hatchling.builders.wheel import WheelBuilder

from reviewbot.cli.main import cli
from tests.support.project import ROOT


def commands(command=cli, name="reviewbot", parent=None):
    context = click.Context(command, parent, info_name=name, terminal_width=50)
    yield command, context
    for word in command.list_commands(context) if isinstance(command, click.Group) else ():
        if not (inner := command.get_command(context, word)).hidden:
            yield from commands(inner, word, context)


def test_the_wheel_holds_the_code_and_its_data_and_runs_elsewhere(cart):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(cart.folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := cart.folder / "site")
    for source in ("reviewbot", "rules", "templates", "fixtures/eval"):
        packed = site / ("" if source == "reviewbot" else "reviewbot/data")
        files = [file for file in (ROOT / source).rglob("*.*") if "__pycache__" not in file.parts]
        assert files and not [file for file in files if not (packed / file.relative_to(ROOT)).is_file()]

    def run(*words):
        return cart.call(sys.executable, *words, env={"PYTHONPATH": str(site)})

    assert run("-c", "import reviewbot; print(reviewbot.__file__)").out.startswith(str(site))
    assert "Every day:" in run("-m", "reviewbot", "--help").out
    review = run("-m", "reviewbot", "diff", "--engine", "rules", "--format", "markdown")
    assert review.code == 0 and "cart.py" in review.out, review.err


def test_each_help_has_examples_that_use_real_flags_and_fits_a_narrow_terminal():
    helps = {context.command_path: (command, command.get_help(context)) for command, context in commands()}
    assert "reviewbot team spawn" in helps
    for name, (command, text) in helps.items():
        examples = re.findall(r"(?m)^    (?:\w+=\S+ )?((?:reviewbot|git) .*)$", text)
        assert any(example.startswith(name) for example in examples), name
        for example in (line.partition("  ")[0] for line in examples if line.startswith("reviewbot")):
            owner = max((path for path in helps if example.startswith(path)), key=len)
            assert all(word in helps[owner][1].partition("Options:")[2] for word in flags(example)), example
        prose = [line for line in text.split("\n") if not any(example in line for example in examples)]
        assert max(map(len, prose)) <= 52 and not re.search(r"(?m)[a-z]\.\.\.$", text), text
        assert all(param.help for param in command.params if isinstance(param, click.Option)), name


def flags(example):
    return [word for word in shlex.split(example) if word.startswith("--")]


def test_wrong_usage_reads_like_any_other_error(project):
    result = project.run("backlog", "show", "--format", "xml")
    assert result.code == 2 and result.err.startswith("error: Invalid value for '--format'")
    assert result.err.endswith("hint: see `reviewbot backlog show --help`\n")
