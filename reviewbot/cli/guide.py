"""`reviewbot guide`."""

from pathlib import Path

import click

from reviewbot.cli import console
from reviewbot.core.errors import ExitCode


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if FILE is out of date.")
def guide(file: Path | None, check: bool) -> int:
    """Write the guide to the gates and the lead.

    \b
      reviewbot guide                        print it
      reviewbot guide guide.html             save it, as Markdown or HTML by the name
      reviewbot guide docs/guide.md --check  for CI
    """
    if check and not file:
        raise click.UsageError("--check needs the FILE to compare")
    from reviewbot.cli.gate import gate
    from reviewbot.cli.lead import lead
    from reviewbot.core.text import decode
    from reviewbot.lead.documents import pages
    from reviewbot.lead.guide import TITLE, CommandHelp, render
    from reviewbot.storage.files import write_atomic
    from reviewbot.storage.library import Library

    def described(group: click.Group, command: click.Command) -> CommandHelp:
        context = click.Context(command)
        usage = " ".join(
            ["reviewbot", str(group.name), str(command.name), *command.collect_usage_pieces(context)[1:]]
        )
        options = [param for param in command.params if isinstance(param, click.Option)]
        records = filter(None, (option.get_help_record(context) for option in options))
        flags = [(flag, text.partition("  [")[0]) for flag, text in records]
        return CommandHelp(usage, command.get_short_help_str(200), flags)

    library = Library()
    commands = [described(group, command) for group in (gate, lead) for command in group.commands.values()]
    text = render(commands, library)
    if file and file.suffix.lower() in (".html", ".htm"):
        text = pages.as_html(text, TITLE, library)
    if not file:
        console.write(text)
    elif not check:
        write_atomic(file, text)
        console.say(f"Wrote {file}.")
    elif not file.exists() or decode(file.read_bytes()) != text:
        console.say(f"{file} is out of date; `reviewbot guide {file}` rewrites it.")
        return ExitCode.BLOCKED
    return ExitCode.PASS
