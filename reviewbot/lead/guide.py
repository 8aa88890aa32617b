"""The workflow guide, written from the commands, roles and rules that the code really has."""

from collections.abc import Sequence
from typing import NamedTuple

from reviewbot.core.settings import LeadSettings
from reviewbot.lead.documents import plans, split
from reviewbot.lead.issue.work import MAX_FILED
from reviewbot.lead.roles import ROLES
from reviewbot.lead.state import ROUNDS, STEPS
from reviewbot.output import escape
from reviewbot.storage.files import dump_json
from reviewbot.storage.library import Library

TITLE = "From a requirement to a merged pull request"


class CommandHelp(NamedTuple):
    """One command as the guide lists it."""

    usage: str
    summary: str
    # Each flag, and what it does.
    flags: list[tuple[str, str]]


def render(commands: Sequence[CommandHelp], library: Library) -> str:
    flags: dict[tuple[str, str], list[str]] = {}
    for command in commands:
        name = " ".join(word for word in command.usage.split()[1:] if word.islower())
        for flag in command.flags:
            flags.setdefault(flag, []).append(name)
    return library.render(
        "reports/lead-guide.md.j2",
        title=TITLE,
        commands=commands,
        flags=sorted(flags.items()),
        steps=STEPS,
        roles=ROLES,
        rules={"decomposition": split.RULES, "plan": plans.RULES},
        rounds=ROUNDS,
        most_filed=MAX_FILED,
        settings=dump_json({"lead": LeadSettings().model_dump(mode="json")}).strip(),
        cell=escape.cell,
    )
