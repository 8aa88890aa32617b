"""`reviewbot rules`."""

from dataclasses import asdict

import click

from reviewbot.cli import console, current, options
from reviewbot.core.errors import ExitCode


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
    from reviewbot.cli.views.rules import show_list
    from reviewbot.maintenance.rules import library_in_force

    library, notes = library_in_force(current.repo_or_none())
    for note in notes:
        console.say(note)
    found, lists = static.list_rules(library), checklists.load(library)
    if form == "json":
        console.print_json({"rules": list(map(asdict, found)), "checklists": list(map(asdict, lists))})
    else:
        show_list(found, lists)


@rules.command()
@options.text_or_json
def test(form: str) -> int:
    """Check each rule against its examples.

    A rule must match its `invalid` examples and none of its `valid` ones. The exit code is 1 if one
    fails, and 2 if a rule or checklist cannot be read.

    \b
      reviewbot rules test
    """
    from reviewbot.cli.views.rules import show_test
    from reviewbot.config.checkout import checkout_config
    from reviewbot.maintenance.rules import check_examples

    result = check_examples(checkout_config(current.repo_or_none()).library)
    if form == "json":
        console.print_json(asdict(result))
    else:
        show_test(result)
    return ExitCode.BLOCKED if result.failures else ExitCode.PASS
