import pytest

from reviewbot.analysis import secrets
from reviewbot.masking.masker import Masker
from reviewbot.masking.scanner import Scanner
from reviewbot.storage.library import Library
from tests.analysis.sources import source
from tests.support.secrets import GITHUB, PASSWORD, PRIVATE_KEY


@pytest.fixture(scope="module")
def leaks():
    scanner = Scanner()

    def run(path, text, old_path=None):
        file = source(path, text, text if old_path else None, old_path)
        return secrets.leaks(file.change, file.old, file.new, Masker(scanner, {}))

    return run


@pytest.mark.parametrize(
    "line",
    [
        "AUTH_ENABLED=true",
        "USE_AUTH=False",
        "MAX_TOKENS=4096",
        "TOKEN_TTL=86400s",
        "AUTHOR=jane@shop.invalid",
        "AUTH_PROVIDER=google",
        "KEYCLOAK_URL=http://localhost:8080",
        "AUTH_URL=https://login.invalid/oauth2",
        "KEY_FILE=./certs/server.pem",
        "PASSWORD_MIN_LENGTH=12",
        "DB_PASSWORD_FILE=/run/db.txt",
        "DB_PASSWORD=$OTHER",
        'DB_PASSWORD="${OTHER}"',
    ],
)
def test_an_ordinary_setting_does_not_make_a_secret_file_block(leaks, line):
    assert [leak.severity for leak in leaks(".env", f"{line}\n")] == ["minor"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DB_PASSWORD", f"'${PASSWORD}'"),
        ("DB_PASSWORD", "$9!sword"),
        ("PGPASSWORD", "swordfish"),
        ("DB_PASS_PROD", "19840229"),
        ("SECRET_KEY_BASE", PASSWORD),
        ("DB_PASSWORD_ADMIN", "swordfish"),
        ("DB_PASSWORD_ADMIN", "19840229"),
        ("DB_PASSWORD_ADMIN", "Summer2024.blue"),
        ("apiKeys", PASSWORD),
        ("AUTH_URL", "https://me:swordfish" + "@localhost"),
    ],
)
def test_a_credential_makes_a_secret_file_block(leaks, name, value):
    assert [leak.severity for leak in leaks(".env", f"{name}={value}\n")] == ["major"]


def test_a_workflow_that_runs_tests_is_no_example(leaks):
    found = leaks(".github/workflows/e2e-test.yml", f"db_password: {PASSWORD}\n")
    assert [leak.severity for leak in found] == ["major"]


def test_a_rename_that_puts_an_example_to_use_exposes_it(leaks):
    def severities(before, after, text):
        return [leak.severity for leak in leaks(after, text, before)]

    setting = f"db_password: {PASSWORD}\n"
    assert severities("config.example.yml", "config.yml", setting) == ["major"]
    assert severities("tests/.env", ".env", f"DB_PASSWORD={PASSWORD}\n") == ["major"]
    assert severities("tests/a.pem", "a.pem", PRIVATE_KEY) == ["critical"]
    assert severities("old.yml", "config.yml", setting) == []
    assert severities("a.pem", "tests/a.pem", PRIVATE_KEY) == []
    assert severities("tests/a.py", "a.py", f"a = '{GITHUB}'\n") == []


@pytest.mark.parametrize(
    ("text", "start"),
    [("de: {file: {title: Eine Datei}}", "Eine"), ("", "A file"), ("de: [1]", "A file"), ("de: [", "A file")],
)
def test_a_projects_words_may_be_incomplete(leaks, text, start):
    library = Library({"templates/findings/secrets.yaml": text})
    [finding] = secrets.findings(leaks(".env", "A=1\n"), library, "de")
    assert finding.title.startswith(start) and ".env:1" in finding.problem
