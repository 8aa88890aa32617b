import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.core.text import MASK, PLACEHOLDER, decode
from reviewbot.masking.known import KnownValues
from reviewbot.masking.masker import Masker
from reviewbot.masking.secret import SecretCertainty
from reviewbot.review.replies import ComparatorReply
from reviewbot.runner.replies import read_reply
from tests.support.secrets import AWS_ID, AWS_KEY, GITHUB, KEY_LINES, PASSWORD, PRIVATE_KEY, STRIPE, untagged

ENCODED = base64.b64encode(f"the token is {GITHUB} ok".encode()).decode()


def reported(secrets):
    return [
        (secret.value, secret.certainty) for secret in secrets if secret.certainty > SecretCertainty.DOUBTFUL
    ]


@pytest.mark.parametrize(
    ("path", "template", "value"),
    [
        ("a.py", "client = Client('{}')  # kingfisher:ignore", GITHUB),
        ("a.js", "const 결제 = `{}`", STRIPE),
        ("a.py", "key_id = '{}'", AWS_ID),
        ("a.py", 'AWS_SECRET_ACCESS_KEY = "{}"', AWS_KEY),
        ("a.py", 'DB_PASSWORD = "{}"', PASSWORD),
        ("a.py", 'DB_PASSWORD: str = "{}"', "Sup3r$ecret!x"),
        ("a.py", 'os.environ.get("DB_PASSWORD", "{}")', PASSWORD),
        ("a.py", 'config["password"] = "{}"', PASSWORD),
        ("a.js", 'const dbPass = "{}";', PASSWORD),
        ("a.js", 'const dbPass = "{}";', "Welcome123"),
        ("a.js", 'const smtpPass = "{}";', "Summer2024"),
        ("a.go", 'Password:           "{}",', PASSWORD),
        ("a.go", 'apiKey := "{}"', AWS_KEY),
        ("a.json", '{{"client_secret": "{}", "n": 1}}', PASSWORD),
        ("a.yml", "  password: {}  # prod", PASSWORD),
        ("", "DB_PASSWORD={}", "Summer2024"),
        ("Dockerfile", "ENV DB_PASSWORD={}", PASSWORD),
        ("a.py", "url = 'postgres://app:{}@db.internal:5432/app'", PASSWORD),
        ("a.py", "headers = {{'Authorization': 'Bearer {}'}}", AWS_KEY),
        ("a.py", "blob = '{}'", ENCODED),
        ("a.json", '{{"db": "Server=db;User Id=sa;Password={};"}}', PASSWORD),
        ("a.sh", "mysql --password={} shop", PASSWORD),
        ("a.py", 'get("https://maps.internal/v1?api_key={}&q=1")', AWS_KEY),
        ("settings.xml", "<password>{}</password>", PASSWORD),
        ("a.sql", "CREATE USER app WITH PASSWORD '{}';", PASSWORD),
    ],
)
def test_a_secret_is_found_and_only_its_value_is_hidden(scanner, path, template, value):
    masker, text = Masker(scanner, {}), f"first\n{template.format(value)}\nlast\n"
    assert [
        secret.value for secret in masker.find(text, path) if secret.certainty >= SecretCertainty.STRONG
    ] == [value]
    assert untagged(masker.mask(text, path)) == text.replace(value, MASK)


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", "password = request.form['password']"),
        ("a.py", "password = hashed_password_2"),
        ("a.js", 'const renderPass = "shadow_map2";'),
        ("a.py", 'PASSWORD = "password"'),
        ("a.py", "connect(password=sha256_of_b64, token=b64url2hex(raw))"),
        ("a.py", 'token = "access_token"'),
        ("a.py", 'SECRET_KEY = os.environ["SECRET_KEY"]'),
        ("a.py", 'password = "your-password-here"'),
        ("a.py", 'key = "sha256_digest_v2"'),
        ("a.py", 'secret = f"{prefix}-secret1"'),
        ("a.yml", "token: ${{ secrets.GITHUB_TOKEN }}"),
        ("a.yml", "password: ${DB_PASSWORD}"),
        ("a.yml", "secret: /run/secrets/db1"),
        ("package.json", '"jsonwebtoken": "^9.0.2-beta1"'),
        ("ko.json", '"password": "비밀번호를입력하세요"'),
    ],
)
def test_ordinary_code_is_left_alone(scanner, path, line):
    assert Masker(scanner, {}).mask(line, path) == line


@pytest.mark.parametrize(
    "line",
    [
        'uri = "mongodb://admin:password@db.internal:27017/shop"',
        f'uri = "mongodb://admin:{PASSWORD}@localhost:27017/shop"',
        'key = "AKIA' + 'IOSFODNN7EXAMPLE"',
        'begin, end = "-----BEGIN PRIVATE'
        + ' KEY-----", write_the_key(), "'
        + " " * 70
        + '-----END PRIVATE KEY-----"',
    ],
)
def test_what_only_looks_like_a_secret_is_not_reported(scanner, line):
    assert not any(
        secret.certainty > SecretCertainty.DOUBTFUL for secret in Masker(scanner, {}).find(line, "a.py")
    )


def test_a_random_value_under_any_key_name_and_in_unmarked_utf_16_is_hidden(scanner):
    text = decode(f"$MAPS_KEY = '{AWS_KEY}'\r\n".encode("utf-16-le"))
    assert untagged(Masker(scanner, {}).mask(text, "a.ps1")) == f"$MAPS_KEY = '{MASK}'\n"


def test_a_key_of_many_lines_keeps_its_lines(scanner):
    masked = Masker(scanner, {}).mask(f'KEY = """\n{PRIVATE_KEY}"""\nafter = 1\n', "a.py")
    assert not any(line in masked for line in KEY_LINES)
    assert masked.split("\n").index("after = 1") == 7


def test_keys_in_the_environment_are_hidden_wherever_they_turn_up(scanner):
    masker = Masker(
        scanner, {"MY_API_KEY": PASSWORD, "SSH_KEY_FILE": "/home/u1/.ssh/k2", "USER": "dev12345x9"}
    )
    assert (
        untagged(masker.mask(f"refused {PASSWORD} of dev12345x9 /home/u1/.ssh/k2"))
        == f"refused {MASK} of dev12345x9 /home/u1/.ssh/k2"
    )


@given(
    st.lists(
        st.text(max_size=20) | st.sampled_from([f" {GITHUB} ", f' password="{PASSWORD}" ', "\n", PRIVATE_KEY])
    )
)
def test_no_value_survives_and_no_line_moves(scanner, pieces):
    text = "".join(pieces)
    masked = Masker(scanner, {}).mask(text, "a.py")
    assert GITHUB not in masked and PASSWORD not in masked and KEY_LINES[0] not in masked
    assert masked.count("\n") == text.count("\n")


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("a.ts", 'const clientSecret =\n  "{}";\n'),
        ("a.py", 'DB_PASSWORD = (\n    "{}"\n)\n'),
        ("pod.yaml", "- name: DB_PASSWORD\n  value: {}\n"),
    ],
)
def test_a_value_on_the_line_after_its_name_is_found_there(scanner, path, template):
    masker, text = Masker(scanner, {}), template.format(PASSWORD)
    assert [secret.certainty for secret in masker.find(text, path)] == [SecretCertainty.STRONG]
    assert untagged(masker.mask(text, path)) == template.format(MASK)


@pytest.mark.parametrize("value", [f"/{AWS_KEY}", f"!{PASSWORD}", f"k2$({PASSWORD}%s"])
def test_a_random_value_that_looks_like_a_reference_by_chance_is_hidden(scanner, value):
    assert untagged(Masker(scanner, {}).mask(f'SECRET_KEY = "{value}"', "a.py")) == f'SECRET_KEY = "{MASK}"'


def test_a_minified_file_gives_up_only_its_password(scanner):
    filler = "".join(f'{{"key":"row{n:05}"}},' for n in range(1000))
    text = f'{filler}{{"password":"{PASSWORD}"}},{filler}'
    assert [secret.value for secret in scanner.find(text, "a.json")] == [PASSWORD]


SYNTAX = st.sampled_from(
    [*"\"'`()[]{}<>=:,;\\$#|\n ", "password", "token", "name", "value", "login(", "://", PASSWORD]
)


@given(st.lists(SYNTAX, max_size=60), st.sampled_from(["a.py", "a.yml", "a.sh", "a.xml", ""]))
def test_broken_syntax_moves_no_line_and_hides_only_what_it_found(scanner, pieces, path):
    masker, text = Masker(scanner, {}), "".join(pieces)
    masked = masker.mask(text, path)
    values = iter(masker.hidden_values(text, path))
    assert masked.count("\n") == text.count("\n")
    assert PLACEHOLDER.sub(lambda _: next(values), masked) == text


@given(
    st.lists(st.text("ab12", min_size=8, max_size=10).map("7".__add__), max_size=60),
    st.text("ab127 ", max_size=80),
)
def test_known_values_are_found_wherever_they_stand(values, filler):
    text = filler + "".join(values[::7])
    expected = {
        (at, at + len(value)) for value in values for at in range(len(text)) if text.startswith(value, at)
    }
    assert set(KnownValues(values).spans(text)) == expected


def test_masked_text_stays_as_it_is_when_masked_again(scanner):
    masker = Masker(scanner, {})
    masked = masker.mask(
        f'password = "{PASSWORD}"\nurl = "pg://a:{AWS_KEY}@db/x?token={GITHUB}"\nlogin(u, "{STRIPE}")\n',
        "a.py",
    )
    assert [Masker(scanner, {}).mask(masked, path) for path in ("a.py", "")] == [masked, masked]


def test_an_indented_key_keeps_its_indentation(scanner):
    text = "key: |\n" + "".join(f"  {line}\n" for line in PRIVATE_KEY.splitlines())
    masked = Masker(scanner, {}).mask(text, "a.yml")
    assert masked.count(f"\n  {MASK}") == len(KEY_LINES)


@pytest.mark.parametrize(
    ("name", "value"), [("DB_PASS", PASSWORD), ("MYSQL_PWD", PASSWORD), ("AWS_SECRET", f"/{AWS_KEY}")]
)
def test_a_credential_of_any_usual_name_or_first_letter_is_learnt(scanner, name, value):
    assert untagged(Masker(scanner, {name: value}).mask(f"refused {value}")) == f"refused {MASK}"


def test_a_secret_files_value_is_learnt_despite_a_comment(scanner):
    (masker := Masker(scanner, {})).learn_file(f"SIGNING={PASSWORD * 2} # prod\n", ".env")
    assert untagged(masker.mask(PASSWORD * 2)) == MASK


@pytest.mark.parametrize(("prefix", "shown"), [("${USER}:", "${USER}"), ("deploy7x:", "")])
def test_a_vendors_token_is_reported_from_within_a_wider_value(scanner, prefix, shown):
    masker, text = Masker(scanner, {}), f'token = "{prefix}{GITHUB}:x"\n'
    assert reported(masker.find(text, "a.py")) == [(GITHUB, SecretCertainty.CERTAIN)]
    assert untagged(masker.mask(text, "a.py")) == f'token = "{shown}{MASK}"\n'


def test_each_token_within_one_value_is_reported(scanner):
    found = scanner.find(f'token = "{GITHUB},{STRIPE}"\n', "a.py")
    assert reported(found) == [(GITHUB, SecretCertainty.CERTAIN), (STRIPE, SecretCertainty.CERTAIN)]


@pytest.mark.parametrize(("file", "shown"), [("a.py", "plaintext"), (None, "plaintext"), ("a.ini", MASK)])
def test_a_replys_quote_is_masked_as_its_file_is_and_its_prose_strictly(scanner, file, shown):
    line = "user.password = {}".format
    given = {"id": "1", "file": file, "quote": line("plaintext"), "reason": line("plaintext")}
    [ruling] = read_reply(
        json.dumps({"verdicts": [given]}), ComparatorReply, Masker(scanner, {}).mask
    ).verdicts
    assert (untagged(ruling.quote), untagged(ruling.reason)) == (line(shown), line(MASK))


def test_an_accented_password_is_hidden_and_a_translated_label_is_not(scanner):
    labels = '"password": "Contraseña",\n"password": "비밀번호(8자이상)",\n'
    masked = Masker(scanner, {}).mask(f'{labels}"password": "Grünkohl2024"\n', "a.json")
    assert masked.startswith(labels) and "Grünkohl" not in masked
