"""`reviewbot rules`."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from textwrap import indent
from typing import TYPE_CHECKING

import click

from reviewbot.cli import console, options
from reviewbot.core.errors import ExitCode
from reviewbot.core.text import one_line, plural
from reviewbot.output.plain import table

if TYPE_CHECKING:
    from reviewbot.storage.library import Library


@click.group()
def rules() -> None:
    """List and test the static rules and checklists.

    These are the built-in ones, and the project's own in .harness/rules. `list` shows those that reviews
    use: the default branch's, with your uncommitted edits. `test` checks them as they are checked out.

    \b
      reviewbot rules list
      reviewbot rules test
    """


@rules.command("list")
@options.text_or_json
def list_(form: str) -> None:
    """Show every rule and checklist in force.

    \b
      reviewbot rules list
    """
    from reviewbot.analysis import checklists, static
    from reviewbot.cli import common

    library = _in_force()
    found, lists = static.list_rules(library), checklists.load(library)
    if form == "json":
        common.print_json({"rules": list(map(asdict, found)), "checklists": list(map(asdict, lists))})
        return
    console.show("Static rules")
    rows = [(it.id, it.severity + "*" * it.certain, it.language, _own(it.origin) + it.title) for it in found]
    console.show(table(rows, margin=2))
    console.show("\nChecklists")
    console.show(
        table([(it.name, _own(it.origin) + _files(it.paths, it.contains)) for it in lists], margin=2)
    )
    console.show(
        f"\n{plural(len(found), 'rule')} and {plural(len(lists), 'checklist')}."
        " * is near certain, and needs no model's confirmation to block."
    )


@rules.command()
@options.text_or_json
def test(form: str) -> int:
    """Check each rule against its examples.

    A rule must match its `invalid` examples and none of its `valid` ones. The exit code is 1 if one
    fails, and 2 if a rule or checklist cannot be read.

    \b
      reviewbot rules test
    """
    from reviewbot.analysis import checklists, static
    from reviewbot.cli import common

    library = common.checkout_config(common.maybe_here()).library
    found, lists = static.list_rules(library), checklists.load(library)
    failures, examples = static.run_examples(library), sum(rule.examples for rule in found)
    untested = [rule.id for rule in found if not rule.examples and _own(rule.origin)]
    if form == "json":
        counts = {"rules": len(found), "examples": examples, "checklists": len(lists)}
        common.print_json({**counts, "failures": list(map(asdict, failures)), "without_examples": untested})
    else:
        for it in failures:
            console.show(one_line(f"{it.rule} ({it.origin}): {it.problem}"))
            console.show_whole(indent(it.example.rstrip(), "  | ", lambda line: True) + "\n")
        if untested:
            console.show(one_line(f"Without `invalid` or `valid` examples: {', '.join(untested)}"))
        outcome = f"Failed: {len(failures):,} of" if failures else "Passed:"
        console.show(
            f"{outcome} {plural(examples, 'example')} of {plural(len(found), 'rule')}."
            f" {plural(len(lists), 'checklist')} read."
        )
    return ExitCode.BLOCKED if failures else ExitCode.PASS


def _in_force() -> "Library":
    """Also says which of the checked-out files reviews do not use."""
    from reviewbot.cli import common
    from reviewbot.config.load import load
    from reviewbot.config.notes import unused_configuration
    from reviewbot.config.trusted import TrustedFiles
    from reviewbot.git.objects import Tree

    if (repo := common.maybe_here()) is None:
        return load(None, os.environ).library
    files = TrustedFiles.of_default_branch(repo)
    config, head = load(files, os.environ), Tree(repo, files.base.blobs, repo.head or repo.empty_tree)
    for note in unused_configuration(files, config, head):
        console.say(note)
    return config.library


def _own(origin: str) -> str:
    return f"[{origin}] " if origin.startswith(".harness/") else ""


def _files(paths: Sequence[str], words: Sequence[str]) -> str:
    return (", ".join(paths) or "every file") + (f", holding {' or '.join(words)}" if words else "")
