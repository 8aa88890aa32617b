from unicodedata import normalize

import pytest

from reviewbot.core.change import FileChange
from reviewbot.core.errors import ReviewbotError
from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.repo import Repo
from reviewbot.review.prepare.skips import Skips
from reviewbot.storage.files import parse_json
from reviewbot.storage.library import Library, parse_yaml


def test_a_mistake_in_a_pattern_a_template_or_json_is_named_and_is_no_internal_error(cart):
    repo = Repo.discover(cart.root)
    with pytest.raises(ReviewbotError, match=r"`ignore`.*dist"):
        Skips([], ["dist\\"], Tree(repo, Blobs(repo), "main"))
    with pytest.raises(ReviewbotError, match=r"\.harness/templates/a\.j2"):
        Library({"templates/a.j2": "{{ 'Total: ' + count }}"}).render("a.j2", count=1)
    with pytest.raises(ReviewbotError, match="nested too deeply"):
        parse_json(b"[" * 200_000, "backlog.json")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rule:\n\tpattern: x\n", "line 2 is indented with a tab"),
        ("id: a\nrule:\n  kind: b\n\tpattern: x\n", "line 4 is indented with a tab"),
        ("added: 2024-02-30", "not valid YAML: day"),
    ],
)
def test_a_mistake_in_yaml_is_named(text, message):
    with pytest.raises(ReviewbotError, match=message):
        parse_yaml(text, "a.yaml")


def test_ignore_matches_however_a_letter_is_composed(cart):
    repo = Repo.discover(cart.root)
    for forms in (("NFC", "NFD"), ("NFD", "NFC")):
        pattern, path = map(normalize, forms, ("문서/é*", "문서/été.py"))
        file = FileChange(path, path, "added", None, None, None, None)
        assert Skips([file], [pattern], Tree(repo, Blobs(repo), "main")).reason(file, "", "") == "ignored"
