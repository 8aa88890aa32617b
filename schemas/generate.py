"""Writes the published JSON Schemas from the models: `python schemas/generate.py`."""

from pathlib import Path

from reviewbot.core.report import Report
from reviewbot.core.settings import ProjectSettings, Settings
from reviewbot.storage.files import dump_json
from reviewbot.team.plan import TeamPlan
from reviewbot.team.result import TeamResult

DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def written_by_people(model):
    schema = model.model_json_schema()
    schema["properties"]["$schema"] = {"type": "string"}
    return schema


def schemas():
    by_name = {
        "project-settings": written_by_people(ProjectSettings),
        "user-settings": written_by_people(Settings),
        "review": Report.model_json_schema(mode="serialization"),
        "team-plan": written_by_people(TeamPlan),
        "team-result": TeamResult.model_json_schema(mode="serialization"),
    }
    return {f"{name}.schema.json": dump_json(DIALECT | schema) for name, schema in by_name.items()}


if __name__ == "__main__":
    for name, text in schemas().items():
        Path(__file__).with_name(name).write_text(text)
