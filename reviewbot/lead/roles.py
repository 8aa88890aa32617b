"""The agents of the gates and the lead, and which vendor takes each."""

from typing import NamedTuple

from reviewbot.runner.roster import Roster, Seat


class Role(NamedTuple):
    """A role's usual engine, and its description in the guide."""

    vendor: str
    does: str


ROLES = {
    "splitter": Role("claude", "Splits a requirement into issues, and revises the split"),
    "decomposition_gate": Role(
        "codex", "Looks for missing work, wrong dependencies, overlaps and wrong sizes"
    ),
    "scoper": Role("claude", "Sets the fence of an issue that `lead epic` did not write"),
    "planner": Role("claude", "Writes the plan, and revises or defends it"),
    "plan_gate": Role("codex", "Tries the plan against the code"),
    "developer": Role("codex", "Writes the change and its fixes, in a masked copy"),
    "reporter": Role("codex", "Writes the developer's report"),
    "responder": Role("codex", "Decides for each finding on the pull request whether to fix or rebut it"),
}


def seats(roster: Roster, role: str, author: str = "") -> list[Seat]:
    """The engines for a role. One that reviews the work of the engine `author` prefers another engine."""
    usual = ROLES[role].vendor
    others = roster.others(author) if author else []
    return roster.seats(role, "strong", prefer=usual if usual in others or not others else others[0])
