"""Writes the published JSON Schemas from the models: `python schemas/generate.py`."""

from pathlib import Path

from reviewbot.storage.files import dump_json
from reviewbot.team.plan import Plan
from reviewbot.team.result import TeamResult

DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def schemas():
    plan = Plan.model_json_schema()
    plan["properties"]["$schema"] = {"type": "string"}
    return {
        "team-plan.schema.json": dump_json(DIALECT | plan),
        "team-result.schema.json": dump_json(DIALECT | TeamResult.model_json_schema(mode="serialization")),
    }


if __name__ == "__main__":
    for name, text in schemas().items():
        Path(__file__).with_name(name).write_text(text)
