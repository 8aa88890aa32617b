"""The agents of the gates and the lead, and which vendor takes each."""

from typing import NamedTuple

from reviewbot.runner.pool import Backend, EnginePool


class RoleDefaults(NamedTuple):
    """A role's usual engine, and its description in the guide."""

    vendor: str
    does: str


ROLES = {
    "splitter": RoleDefaults("claude", "Splits a requirement into issues, and revises the split"),
    "decomposition_gate": RoleDefaults(
        "codex", "Looks for missing work, wrong dependencies, overlaps and wrong sizes"
    ),
    "scoper": RoleDefaults("claude", "Sets the fence of an issue that `lead epic` did not write"),
    "planner": RoleDefaults("claude", "Writes the plan, and revises or defends it"),
    "plan_gate": RoleDefaults("codex", "Tries the plan against the code"),
    "developer": RoleDefaults("codex", "Writes the change and its fixes, in a masked copy"),
    "reporter": RoleDefaults("codex", "Writes the developer's report"),
    "responder": RoleDefaults(
        "codex", "Decides for each finding on the pull request whether to fix or rebut it"
    ),
}


def backends(pool: EnginePool, role: str, author: str = "") -> list[Backend]:
    """The engines for a role. One that reviews the work of the engine `author` prefers another engine."""
    usual = ROLES[role].vendor
    others = pool.others(author) if author else []
    return pool.backends(role, "strong", prefer=usual if usual in others or not others else others[0])
