"""Flags that mean the same in every command."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from reviewbot.cli import completion
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import MAX_STATEMENT, decode

if TYPE_CHECKING:
    from reviewbot.review.request import Debate

F = TypeVar("F", bound=Callable[..., Any])

REPORT_FORMATS = ("text", "json", "markdown", "sarif", "github", "lines")
SEVERITIES = ("critical", "major", "minor", "nit")
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_GIVEN = "reviewbot.given"
_MAX_FOCUS = 2_000


class WordList(click.ParamType[list[str]]):
    """Words separated by commas, in any letter case. If `known` is given, only those are allowed."""

    name = "list"

    def __init__(self, known: Sequence[str] = ()) -> None:
        self._known = known

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return "A,B"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> list[str]:
        words = value if isinstance(value, list) else value.lower().replace(",", " ").split()
        if self._known and (unknown := [word for word in words if word not in self._known]):
            self.fail(f"{unknown[0]!r} is not one of {', '.join(self._known)}", param, ctx)
        return words


class TextOrFile(click.ParamType[str]):
    """A text, or after `@` the name of a file that holds it."""

    name = "text"

    def __init__(self, limit: int) -> None:
        self._limit = limit

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        text = str(value)
        if text.startswith("@"):
            try:
                with Path(text[1:]).expanduser().open("rb") as file:
                    # No encoding takes more than four bytes for a character or for its byte order mark.
                    text = decode(file.read(4 * (self._limit + 2)))
            except OSError as error:
                self.fail(f"cannot read {text[1:]}: {error.strerror}; after @, name a text file", param, ctx)
        if not text.strip() or "\0" in text:
            self.fail("it holds no text; give some, or leave the flag out", param, ctx)
        if len(text) > self._limit:
            self.fail(f"it is over the limit of {self._limit:,} characters; shorten it", param, ctx)
        return text.strip()


def together(*flags: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several flags as one decorator, in the order in which help shows them."""

    def decorate(command: F) -> F:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return decorate


def output_format(choices: Sequence[str] = REPORT_FORMATS) -> Callable[[F], F]:
    kind = click.Choice(choices, case_sensitive=False)
    return click.option("--format", "form", type=kind, default="text", help="What goes to standard output.")


def _remember(ctx: click.Context, param: click.Parameter, value: object) -> None:
    ctx.meta.setdefault(_GIVEN, {})[param.name] = value


# A flag that overrides a setting or shapes the report is not passed to its command's function.
# `settings()` and `given()` read it.
_setting = partial(click.option, expose_value=False, callback=_remember)

text_or_json = output_format(("text", "json"))
engine = _setting(
    "--engine",
    multiple=True,
    metavar="NAME[:MODEL]",
    shell_complete=completion.engines,
    help="claude, codex, gemini, openai, one of your own, or rules for no model. Repeat it for several.",
)
timeout = _setting(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="The longest that one call may take.",
)
no_cache = click.option(
    "--no-cache", is_flag=True, help="Ask the models again about code that they have seen."
)
dry_run = click.option("--dry-run", is_flag=True, help="Show the plan and its cost, and call no model.")
strict = _setting(
    "--strict", is_flag=True, help="Block on every finding that has a scenario, and drop the others."
)
panes = click.option("--panes", is_flag=True, help="Show each agent's log in a pane of cmux or tmux.")
debate = click.option(
    "--debate", is_flag=True, help="Have the council try to refute disputed and single-source blockers."
)
trust_settings = click.option(
    "--trust-settings",
    is_flag=True,
    help="Use the settings, rules and dismissals that the change itself brings.",
)
repository = click.option(
    "--repo", "named", metavar="OWNER/NAME", help="By default, this clone's, or GH_REPO."
)
yes = click.option("--yes", "-y", is_flag=True, help="Start without asking.")
verbose = _setting("--verbose", is_flag=True, help="Print each finding in full, and the run's statistics.")


def all_findings(name: str) -> Callable[[F], F]:
    return _setting(name, "all_findings", is_flag=True, help="Include the findings folded as less important.")


# The flags of the commands that print a report.
report = together(output_format(), all_findings("--all-findings"), verbose)
# The flags of the commands that pay for cached model calls.
model_calls = together(timeout, no_cache, dry_run)
_intent = click.option(
    "--intent",
    type=TextOrFile(MAX_STATEMENT),
    metavar="TEXT|@FILE",
    help="What the change is meant to do. It is checked against each requirement.",
)
_focus = click.option(
    "--focus", type=TextOrFile(_MAX_FOCUS), metavar="TEXT", help="Where to look hardest, in this run."
)
# The flags of the commands that review a change.
review = together(_intent, _focus, engine, report, strict, debate, panes, model_calls, trust_settings)
check = together(
    _setting(
        "--check",
        metavar="COMMAND",
        help="The project's check, such as 'pytest -q'. This approves it for this repository.",
    ),
    _setting("--no-check", is_flag=True, help="Run no check."),
    _setting(
        "--grant",
        "grants",
        multiple=True,
        metavar="network|home|PATH",
        help="Let the check use the network, or read your home folder or a path. Repeatable.",
    ),
)


def is_finding_id(word: str) -> bool:
    """Whether an argument names a finding: an id with its prefix, or a fingerprint."""
    return bool(re.fullmatch(r"(?i)cr-\d{1,5}|[0-9a-f]{16}", word))


def check_dry_run(dry_run: bool, form: str) -> None:
    if dry_run and form not in ("text", "json"):
        raise click.UsageError(f"--dry-run prints text or json, not {form}")


def given() -> dict[str, Any]:
    """The values of the running command's flags that its function does not get, by parameter name."""
    return dict(click.get_current_context().meta.get(_GIVEN, {}))


def wants_all_findings() -> bool:
    return bool(given().get("all_findings"))


def include_folded() -> None:
    """Makes the running command behave as if it had been given `--all`."""
    click.get_current_context().meta.setdefault(_GIVEN, {})["all_findings"] = True


def settings() -> dict[str, Any]:
    """The settings that the running command's flags stand for."""
    flags = given()
    chosen = {name: flags[name] for name in ("engine", "timeout", "strict") if flags.get(name)}
    if "engine" in chosen:
        chosen["engine"] = list(chosen["engine"])
    if "check" in flags:
        chosen |= _check_settings(flags["check"], flags["no_check"], flags["grants"])
    return chosen


def _check_settings(check: str | None, no_check: bool, grants: Sequence[str]) -> dict[str, Any]:
    """The settings that `--check`, `--no-check` and `--grant` stand for."""
    from reviewbot.config.load import load

    if check is not None and (no_check or not check.strip()):
        raise click.UsageError("give --check a command, or --no-check, not both")
    sandbox: dict[str, Any] = {word: True for word in grants if word in ("network", "home")}
    if paths := [Path(word).expanduser().absolute() for word in grants if word not in sandbox]:
        if missing := next((path for path in paths if not path.exists()), None):
            raise ReviewbotError(f"{missing} does not exist", hint="grant network, home, or a path")
        sandbox["read"] = [*load(None, {}).settings.sandbox.read, *map(str, paths)]
    return {"sandbox": sandbox} | ({"check": {"command": check}} if check or no_check else {})


def debate_step(wanted: bool) -> "Debate | None":
    """The step that `--debate` adds to a review. The council is imported only if it is wanted."""
    if not wanted:
        return None
    from reviewbot.council.debate import open_panel

    return open_panel
