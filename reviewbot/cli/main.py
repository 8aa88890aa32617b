"""The entry point. Failures become messages and exit codes here, and nowhere else."""

import gc
import importlib.util
import os
import signal
import sys
import threading
from typing import NoReturn

import click

from reviewbot import __version__
from reviewbot.cli.console import complain, say
from reviewbot.cli.help import Formatter
from reviewbot.core.errors import ExitCode, ReviewbotError

# The commands by their heading in the help. Each is a function in the module of the same name.
COMMANDS = {
    "Every day": ("diff", "pr", "hook", "backlog"),
    "After a review": ("walk", "ask", "fix", "show", "dismiss", "merge", "learn"),
    "Think it through": ("council", "gate"),
    "Write code": ("team", "lead", "guide"),
    "Measure": ("eval", "stats"),
    "Set up": ("init", "doctor", "rules", "clean"),
}

click.Context.formatter_class = Formatter
_signals_received: list[int] = []


class _Commands(click.Group):
    """Imports a command's module only when the command is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(importlib.import_module(f"reviewbot.cli.{cmd_name}"), cmd_name)
        for inner in command.commands.values() if isinstance(command, click.Group) else ():
            inner.short_help = inner.get_short_help_str(200)  # Otherwise click cuts a long summary off.
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if (
            not ctx.resilient_parsing
            and not args[0].startswith("-")
            and args[0] not in self.list_commands(ctx)
        ):
            from reviewbot.core.settings import nearest

            ctx.fail(f"no such command {args[0]!r}; {nearest(args[0], self.list_commands(ctx))}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for heading, names in COMMANDS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(heading):
                formatter.write_dl(
                    [
                        ((command.name or "").ljust(width), command.get_short_help_str(90))
                        for command in commands
                    ]
                )


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit codes: 0 pass, 1 blocked, 2 wrong usage or input, 3 incomplete, 130 interrupted.",
)
@click.version_option(__version__, message="reviewbot %(version)s")
def cli() -> None:
    """Code review by independent reviewers, on the claude, codex and gemini CLIs that you already use.

    \b
      reviewbot diff                  review this branch
      reviewbot diff main..feature    review a range
      reviewbot doctor                see which engines would be used
    """


def main() -> NoReturn:
    # Start-up makes many objects and no garbage, so collecting it often is wasted time.
    gc.set_threshold(100_000)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _interrupt)
    sys.unraisablehook = _repeat_lost_signal
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The stream was closed, as by `2>&-`.
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    code = _run()
    # The work is over, so a signal may not interrupt the removal of temporary files. A second one kills.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is _interrupt:
            signal.signal(number, lambda number, frame: signal.signal(number, signal.SIG_DFL))
    gc.freeze()
    sys.exit(code)


def _interrupt(number: int, frame: object) -> NoReturn:
    import logging

    _signals_received.append(number)
    logging.getLogger("asyncio").disabled = True  # asyncio would log the interrupt once for each task.
    raise KeyboardInterrupt


def _repeat_lost_signal(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception that is raised in a finalizer, so such a signal is sent again."""
    if _signals_received and isinstance(lost.exc_value, KeyboardInterrupt):
        threading.Timer(0.01, os.kill, (os.getpid(), _signals_received[-1])).start()
    else:
        sys.__unraisablehook__(lost)


def _run() -> int:
    try:
        if not importlib.util.find_spec("ast_grep_py"):
            raise ReviewbotError(
                "this installation lacks ast-grep-py, which needs Python 3.11 to 3.14",
                hint="install reviewbot again with `--python 3.14`, using uv or pipx",
            )
        return int(cli.main(prog_name="reviewbot", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return ExitCode.USAGE
    except click.ClickException as error:
        command = context.command_path if (context := getattr(error, "ctx", None)) else "reviewbot"
        complain(ReviewbotError(error.format_message(), hint=f"see `{command} --help`"))
        return ExitCode.USAGE
    except (ReviewbotError, OSError) as error:
        complain(error)
        return error.exit_code if isinstance(error, ReviewbotError) else ExitCode.INCOMPLETE
    except SystemExit:
        raise
    except BaseException as error:  # noqa: BLE001 - a bug must end as "incomplete", never as a verdict
        # A library may wrap the signal's KeyboardInterrupt in an error of its own.
        if _signals_received or isinstance(error, click.Abort | KeyboardInterrupt):
            say("Interrupted.")
            return ExitCode.INTERRUPTED
        complain(ReviewbotError(f"internal error: {type(error).__name__}", hint=_keep_traceback(error)))
        return ExitCode.INCOMPLETE


def _keep_traceback(error: BaseException) -> str:
    import traceback

    from reviewbot.storage.files import write_atomic
    from reviewbot.storage.places import state_folder

    path = state_folder() / "last-error.log"
    try:
        write_atomic(path, "".join(traceback.format_exception(error)).encode(errors="replace"), mode=0o600)
    except OSError:
        return "this is a bug in reviewbot; please report it"
    return f"this is a bug in reviewbot; please report it with {path}"
