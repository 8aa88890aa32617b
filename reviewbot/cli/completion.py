"""Shell completion for engine names and git ranges. An error only leads to fewer suggestions."""

import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewbot.core.errors import ReviewbotError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


def engines(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    from reviewbot.config.load import read_user_file
    from reviewbot.core.settings import CLI_ENGINES, RULES

    names = [*CLI_ENGINES, "openai", RULES]
    with suppress(ReviewbotError, OSError):
        if isinstance(own := read_user_file().get("engines"), dict):
            names += own
    return [name for name in dict.fromkeys(names) if name.startswith(typed)]


def ranges(ctx: click.Context, param: click.Parameter, typed: str) -> list["CompletionItem"]:
    """Suggests branches and tags on either side of `..`. If none fits, the shell offers paths."""
    from click.shell_completion import CompletionItem

    from reviewbot.git.repo import Repo

    left = match[0] if (match := re.match(r"[^.].*?\.{2,3}", typed)) else ""
    names = []
    with suppress(ReviewbotError, OSError):
        kinds = ("refs/heads", "refs/remotes", "refs/tags")
        listed = Repo.discover(Path.cwd()).text("for-each-ref", "--format=%(refname:lstrip=2)", *kinds)
        names = ["HEAD", *listed.split()]
    offers = [CompletionItem(left + name) for name in names if (left + name).startswith(typed)]
    return offers or [CompletionItem(typed, type="file")]
