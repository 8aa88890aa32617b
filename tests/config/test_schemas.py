"""The published schemas accept what reviewbot reads and writes."""

import json
import re

import jsonschema
import pytest

from reviewbot.core.settings import ROLES, ProjectSettings, Settings
from tests.support.engine import finding
from tests.support.project import ROOT


def validate(value, name):
    jsonschema.validate(value, json.loads((ROOT / f"schemas/{name}.schema.json").read_text()))


def test_a_report_matches_its_schema(cart, engine):
    engine.finds(finding(category="testing"), finding(title="Invented", quote="nothing()", when=""))
    validate(cart.review().json, "review")


def test_this_repositorys_settings_and_the_documented_ones_are_valid():
    page = (ROOT / "docs/settings.md").read_text()
    project, user = map(json.loads, re.findall(r"(?s)```json\n(.*?)```", page))
    own = json.loads((ROOT / ".harness/code-review.json").read_text())
    for values, model, name in (
        (project, ProjectSettings, "project"),
        (own, ProjectSettings, "project"),
        (user, Settings, "user"),
    ):
        validate(values, f"{name}-settings")
        model.model_validate({key: value for key, value in values.items() if key != "$schema"})
    with pytest.raises(jsonschema.ValidationError):
        validate(user, "project-settings")


def test_every_setting_and_role_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    roles = [role for role in ROLES if not role.endswith("_deep")]
    assert [name for name in (*Settings.model_fields, *roles) if f"`{name}" not in page] == []
