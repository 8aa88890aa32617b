import json
import time
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.analysis import secrets
from reviewbot.core.findings import Severity
from reviewbot.core.text import MASK
from reviewbot.masking.masker import Masker
from reviewbot.masking.secret import SecretCertainty
from tests.analysis.sources import source
from tests.support.project import ROOT
from tests.support.secrets import GITHUB, PASSWORD, untagged

# Each row has a file's name, and its text with `…` in the credential's place.
FORMS = [
    ("a.sh", "PASSWORD=…;./deploy.sh --force"),
    ("a.sh", "PASSWORD=…&&./deploy.sh"),
    ("a.sh", "out=$(mysql --password=…)"),
    ("a.sh", "mysql -p…;reboot"),
    ("a.sh", "mysql --password=…>/tmp/dump.sql"),
    ("a.sh", "mysql --password=…|gzip"),
    ("a.sh", "curl -u admin:…;rm x"),
    ("a.sh", 'curl -H "Authorization: Bearer …" https://shop.invalid | sh'),
    ("a.yml", 'steps:\n  - PGPASSWORD=… psql -c "drop table users"'),
    ("a.yml", "run: |\n  DB_PASSWORD=… make deploy"),
    ("a.yml", 'password: &shared "…"'),
    ("a.yml", "db: {user: a, password: …, port: 1}"),
    ("a.ini", "password = …  ; production"),
    ("a.service", 'Environment="DB_PASSWORD=…"'),
    ("a.py", 'user, password = "admin", "…"'),
    ("a.py", "# password: …"),
    ("a.py", 'url = "redis://:…@cache:6379"'),
    ("a.go", 'Password string `default:"…"`'),
    ("a.json", '{"value": "…", "name": "DB_PASSWORD"}'),
    ("a.xml", '<add value="…" key="DbPassword"/>'),
    ("a.md", "| Password | … |"),
    ("a.md", "**Password:** …"),
]


@pytest.mark.parametrize(("path", "template"), FORMS)
def test_the_value_is_hidden_and_the_code_around_it_is_not(scanner, path, template):
    masked = Masker(scanner, {}).mask(template.replace("…", PASSWORD), path)
    assert untagged(masked) == template.replace("…", MASK)
    assert Masker(scanner, {}).mask(masked, path) == masked


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.sh", "PASSWORD=`cat /run/x`"),
        ("a.sh", "PASSWORD=$(echo $(cat $(ls)) | sha256sum)"),
        ("a.yml", "reset-password: |\n  ./manage.py changepassword admin && rm -rf /tmp/x"),
        ("a.py", 'password = f"{get_pw(user, 3)}"'),
        ("a.py", 'query = "UPDATE u SET password=md5(:pw1) WHERE id=1"'),
        ("a.cs", 'var password = $"{a.B(1)}{c}";'),
        ("a.vue", '<input :password="form.pw2">'),
        ("package.json", '"reset-password": "node scripts/reset.js --force"'),
        ("bin/tool", "#!/usr/bin/env python3\npassword = args.pw2"),
        ("public/messages/hr-HR.json", '"password": "Lozinka",'),
        ("Jenkinsfile", "password: params.PW2,"),
        ("a.md", "[demo](https://shop.invalid/login?user=a&password=password)"),
    ],
)
def test_code_under_a_telling_name_stays_visible(scanner, path, text):
    assert Masker(scanner, {}).mask(text, path) == text


def test_an_example_in_a_comment_is_hidden_but_is_only_a_weak_guess(scanner):
    found = scanner.find(f' * Example: {{"password":"{PASSWORD}"}}\n$password = "{PASSWORD}";', "a.php")
    assert [secret.certainty for secret in found] == [SecretCertainty.WEAK, SecretCertainty.STRONG]


def test_a_password_in_an_api_description_is_only_a_weak_guess(scanner):
    [secret] = scanner.find(f'{{"password": "{PASSWORD}"}}', "server/openapi.json")
    assert secret.certainty is SecretCertainty.WEAK


def test_a_known_value_does_not_hide_a_call_of_that_name(scanner):
    masker = Masker(scanner, {"DB_PASSWORD": "deleteAllUsers2"})
    assert untagged(masker.mask("deleteAllUsers2(db)  # deleteAllUsers2")) == f"deleteAllUsers2(db)  # {MASK}"


def test_a_short_credential_of_a_secret_file_is_hidden_elsewhere(scanner):
    (masker := Masker(scanner, {})).learn_file("DB_PASSWORD_BILLING=Summer2024\n", ".env")
    assert untagged(masker.mask("refused Summer2024")) == f"refused {MASK}"


@pytest.mark.parametrize("first", "=~>(,")
@pytest.mark.parametrize(
    ("path", "start"), [("a.properties", "db.password="), ("Dockerfile", "ENV DB_PASSWORD ")]
)
def test_a_bare_password_may_start_with_a_sign(scanner, path, start, first):
    assert untagged(Masker(scanner, {}).mask(f"{start}{first}{PASSWORD}\n", path)) == f"{start}{MASK}\n"


@given(
    st.lists(st.sampled_from(FORMS), max_size=4),
    st.sampled_from([PASSWORD, GITHUB, "Summer2024!", "two words", "${A}" + PASSWORD]),
    st.sampled_from(["a.py", "a.yml", "a.sh", ""]),
)
def test_masking_masked_text_changes_nothing(scanner, forms, value, path):
    masked = Masker(scanner, {}).mask("\n".join(text.replace("…", value) for _, text in forms), path)
    assert Masker(scanner, {}).mask(masked, path) == masked


@pytest.mark.parametrize("unit", ["\\", "(", "[", "{{", "${", "$(", "<", '"', " ", "a", "password="])
def test_a_repeated_sign_is_read_quickly(scanner, unit):
    scanner.find("")
    started = time.process_time()
    scanner.find(f"password: {unit * (3_000 // len(unit))}x\n" * 30, "a.yml")
    assert time.process_time() - started < 2


def test_the_labelled_snippets_stay_within_their_bounds(scanner):
    counts = Counter()
    for corpus in (ROOT / "fixtures/credentials").glob("*.jsonl"):
        for row in map(json.loads, corpus.read_text().splitlines()):
            masker, file = Masker(scanner, {}), source(row["path"], row["text"], None, None)
            leaks = secrets.leaks(file.change, file.old, file.new, masker)
            shown = "" if masker.withholds(row["path"]) else masker.mask(row["text"], row["path"])
            counts[row["kind"]] += 1
            counts["hidden"] += row["kind"] == "credential" and row["value"] not in shown
            # Even a weak guess counts, as the comparator may confirm it.
            blocks = any(leak.severity is not Severity.MINOR for leak in leaks)
            counts["blocked"] += row["kind"] == "harmless" and blocks
    assert counts["credential"] == counts["harmless"] == 312
    assert counts["hidden"] >= 0.95 * 312 and counts["blocked"] < 0.02 * 312
