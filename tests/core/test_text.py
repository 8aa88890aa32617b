import json

from reviewbot.core.text import printable, show_json


def test_json_for_a_prompt_stays_json_with_its_control_characters_spelled_out():
    value = {"title": "é \x1b \x7f \x9b \u202e \ud800"}
    shown = show_json(value)
    assert json.loads(shown) == value and printable(shown) == shown and "é" in shown
