"""Which settings bind a team."""

from reviewbot.config.trusted import SETTINGS


def test_a_team_follows_the_target_branch_and_is_not_held_to_max_calls(project, agents):
    project.change(
        {"AGENTS.md": "BASE GUIDELINE", SETTINGS: {"max_calls": 1}},
        {"AGENTS.md": "OWN GUIDELINE", SETTINGS: {"check": {"command": "false"}}},
    )
    plan = {"agents": [{"role": "writer", "task": "Make it"}, {"role": "helper", "task": "Help"}]}
    steps = {role: [{"write": {f"{role}.py": "a = 1\n"}, "say": "Done."}] for role in ("writer", "helper")}
    agents.says(agents={"planner": [{"say": plan}], **steps})
    result = project.run("team", "auto", "Build it", "--yes")
    assert result.code == 0 and f"This branch alters {SETTINGS}" in result.err
    assert "BASE GUIDELINE" in agents.prompt("writer") and "OWN GUIDELINE" not in agents.prompt("writer")
