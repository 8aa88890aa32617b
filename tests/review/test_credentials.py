"""What is hidden from the models, and what blocks, through `reviewbot diff`."""

import base64
import json
import random
import string
from pathlib import Path

import pytest

from reviewbot.core.text import PLACEHOLDER
from tests.support.secrets import GITHUB, PASSWORD

# A file's name, and its text with `…` in the credential's place.
FORMS = [
    ("a.js", 'const db = process.env.DB_PASSWORD || "…";'),
    ("a.ts", "const apiKey: string = process.env.KEY ?? '…';"),
    ("a.py", 'x = env("SECRET_KEY", default="…")'),
    ("a.py", 'DB_PASSWORD_PROD = "…"'),
    ("a.py", 'API_KEY_2 = "…"'),
    ("a.py", 'smtp.login("mail@shop.invalid", "…")'),
    ("a.py", 'get(url, auth=("shop", "…"))'),
    ("a.py", 'parser.add_argument("--password", help="For (the) database", default="…")'),
    ("a.py", 'run(["mysql", "--password", "…"])'),
    ("a.py", 'headers = {"X-Api-Key": "…"}'),
    ("a.go", 'var jwtSecret = []byte("…")'),
    ("a.go", 'const apiKey string = "…"'),
    ("a.go", 'p := flag.String("password", "…", "what the database wants")'),
    ("A.java", 'source.setPassword("…");'),
    ("A.java", 'c = DriverManager.getConnection(url, "root", "…");'),
    ("A.java", '@Value("${db.password:…}")'),
    ("A.java", 'if ("…".equals(password)) {'),
    ("a.kt", 'val password: String? = System.getenv("P") ?: "…"'),
    ("a.h", '#define WIFI_PASSWORD "…"'),
    ("a.c", 'static const char password[] = "…";'),
    ("a.cs", 'public string Password { get; set; } = "…";'),
    ("a.cs", 'var c = "Server=db;Password=…;Encrypt=true";'),
    ("a.php", "define('DB_PASSWORD', '…');"),
    ("a.rb", 'password = ENV.fetch("P") { "…" }'),
    ("a.rs", 'let p = env::var("DB_PASSWORD").unwrap_or("…".into());'),
    ("a.sql", "CREATE USER shop IDENTIFIED BY '…';"),
    ("a.sh", "psql --password '…' shop"),
    ("a.sh", 'P="${DB_PASSWORD:-…}"'),
    ("Dockerfile", 'ENV DB_PASSWORD "…"'),
    ("web.config", '<add key="DbPassword" value="…"/>'),
    ("a.xml", "<name>db.password</name>\n<value>…</value>"),
    ("a.tf", 'variable "db_password" {\n  description = "For (the) database"\n  default = "…"\n}'),
    ("secrets.yml", "production:\n  secret_key_base: …"),
    ("a.yml", "password: |\n  …\nport: 1"),
    ("a.yml", 'password: {{ .Values.db | default "…" }}'),
    ("a.properties", "spring.datasource.password=…"),
    ("a.json", r'{"settings": "{\"password\": \"…\"}"}'),
]
CODE = [
    ("a.rb", 'token = "#{Time.current.to_i}-#{Utils.random_str(30)}"'),
    ("a.rb", 'get "users/reset/:token" => "users#password_reset"'),
    ("a.php", "<?php return ['password' => 'required|string|min:8'];"),
    ("a.go", 'const colPassword = "password_sha256"'),
    ("a.sh", "PASSWORD_RESET_WINDOW=86400"),
    ("a.sh", 'PASSWORD="$(cat "$FILE")"\nmysql -p"$MYSQL_PWD" shop'),
    ("a.js", 'log("password: " + hidden + " user: " + user);'),
    ("a.js", r"const PASSWORD = '^(?=.*[a-z])(?=.*\d).{8,}$';"),
    ("a.js", 'const fields = ["username", "password", "email"];'),
    ("values.yaml", "existingSecret: s3-backup-creds"),
    ("de.json", '{"secret": "OAuth2-Geheimnis"}'),
]


def web_token(role):
    parts = ({"alg": "HS256", "typ": "JWT"}, {"iss": "supabase", "role": role}, PASSWORD * 3)
    return ".".join(
        base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts
    )


def generated(seed, length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(alphabet, k=length))


GOOGLE = "AIza" + generated(1, 35)
HARMLESS = [
    ("sealed.yaml", f"kind: SealedSecret\nspec:\n  encryptedData:\n    password: AgB{generated(2, 200)}"),
    ("web.js", f'const app = {{\n  apiKey: "{GOOGLE}",\n  authDomain: "shop.firebaseapp.com",\n}};'),
    ("web.ts", f'const supabaseKey = "{web_token("anon")}";'),
    ("chain.js", f'const token = "0x{generated(3, 40, "0123456789abcdef")}";'),
    (".env", "PASSWORD_RESET_WINDOW=86400"),
]


def as_files(rows):
    return {f"app/{number}/{name}": f"{text}\n" for number, (name, text) in enumerate(rows)}


def seen(engine):
    """Every prompt, and every file in the folder that the agents were given."""
    files = (path for path in Path(engine.calls[0]["cwd"]).rglob("*") if path.is_file())
    return "\n".join([*(call["prompt"] for call in engine.calls), *(path.read_text() for path in files)])


def blocked(result):
    findings = result.json["findings"]
    return [finding["file"] for finding in findings if finding["blocking"] and "secret" in finding["rule"]]


def test_each_usual_way_to_write_a_credential_is_hidden_and_blocks(project, engine):
    values = [f"{PASSWORD}{number:02}Q" for number in range(len(FORMS))]
    files = as_files(
        (name, text.replace("…", value)) for (name, text), value in zip(FORMS, values, strict=True)
    )
    files["config/master.key"] = rails_key = generated(4, 32, "0123456789abcdef")
    project.change({"a": "a"}, files)
    assert sorted(blocked(project.review("--engine", "rules"))) == sorted(files)
    project.review()
    assert PASSWORD not in seen(engine) and rails_key not in seen(engine)


def test_passwords_that_look_like_code_or_words_are_hidden(project, engine):
    values = ["$uperS3cret!", "@dmin2024x", "Word.Word2024", "correct horse battery staple", "swordfish"]
    rows = [(name, text.replace("…", value)) for value in values for name, text in FORMS]
    project.change({"a": "a"}, as_files(rows))
    project.review()
    assert [value for value in values if value in seen(engine)] == []


def test_a_thousand_random_passwords_are_hidden(project, engine):
    alphabet = string.ascii_letters + string.digits + "!#$%&()*+,-./:;<=>?@[]^_{|}~"
    values = [generated(seed, 8 + seed % 17, alphabet) for seed in range(1000)]
    project.change({"settings.py": "".join(f'DB_PASSWORD = "{value}"\n' for value in values)}, {"a": "a"})
    project.review()
    masked = (Path(engine.calls[0]["cwd"]) / "settings.py").read_text()
    assert PLACEHOLDER.sub("", masked) == 'DB_PASSWORD = ""\n' * 1000


def test_a_vendors_token_is_found_beside_an_escape(project, engine):
    around = [r'"key:\n…"', "\x1b[32m…\x1b[0m", r'"\u001b[1m…\u001b[0m"', r'"\t…\t"', "q=a%20…%22"]
    tokens = ["sk_live_" + generated(number, 24) for number in range(len(around))]
    files = as_files(("a.json", text.replace("…", token)) for text, token in zip(around, tokens, strict=True))
    project.change({"a": "a"}, files)
    assert sorted(blocked(project.review())) == sorted(files) and "sk_live_" not in seen(engine)


def test_code_stays_visible_and_nothing_harmless_blocks(project, engine):
    project.change({"a": "a"}, as_files(CODE + HARMLESS))
    assert blocked(project.review()) == []
    assert [text for _, text in CODE if text not in seen(engine)] == []


def test_the_secret_twins_of_public_keys_block(project):
    rows = [("a.js", f'const key = "{web_token("service_role")}";'), ("a.py", f'configure("{GOOGLE}")')]
    project.change({"a": "a"}, files := as_files(rows))
    assert sorted(blocked(project.review("--engine", "rules"))) == sorted(files)


def test_an_edit_to_a_hidden_value_is_visible_and_costs_one_review(project, engine):
    text = 'password = "{}"\nsecret = "{}"\n'.format
    project.change({"tests/a.py": text(PASSWORD, GITHUB)}, {"tests/a.py": text(PASSWORD[::-1], GITHUB)})
    project.review()
    assert len(set(PLACEHOLDER.findall(engine.prompt("direct")))) == 3
    engine.forget()
    assert project.review().code == 0 and engine.calls == []


GUESSED = "A secret is committed (credential)"


@pytest.mark.parametrize(("value", "without_model"), [(PASSWORD, 1), ("swordfish", 0)])
def test_the_comparator_rules_on_a_guess_without_seeing_it(project, engine, value, without_model):
    project.change({"a": "a"}, {"app.py": f'DB_PASSWORD = "{value}"\n'})
    assert project.review("--engine", "rules").code == without_model
    assert project.review().code == 1
    assert "The hidden value reads as" in engine.prompt("comparator") and value not in seen(engine)
    quote = next(line for line in seen(engine).split("\n") if line.startswith("DB_PASSWORD"))
    engine.says(rulings={GUESSED: {"verdict": "rejected", "file": "app.py", "quote": quote}})
    result = project.review("--no-cache")
    assert (result.code, [finding["title"] for finding in result.json["dropped"]]) == (0, [GUESSED])


def test_a_strong_guess_blocks_when_the_comparator_is_unsure_or_fails(project, engine):
    project.change({"a": "a"}, {"app.py": f'DB_PASSWORD = "{PASSWORD}"\n'})
    engine.says(rulings={GUESSED: {"verdict": "uncertain"}})
    assert project.review().code == 1
    engine.says(replies={"comparator": [{"exit": 1}]})
    assert project.review("--no-cache").code == 1


@pytest.mark.parametrize("renamed_on", ["main", "feature"])
def test_a_secret_file_stays_withheld_after_a_rename(project, engine, renamed_on):
    project.commit({".env": "REGION=only in the env file\n", "a.py": "a = 1\n"})
    if renamed_on == "feature":
        project.git("checkout", "-q", "-b", "feature")
    project.git("mv", ".env", "production.txt")
    project.commit({}, "Rename")
    project.git("checkout", "-q", "-B", "feature")
    project.commit({"a.py": "a = 2\n"})
    assert project.review("HEAD").code == 0 and "only in the env file" not in seen(engine)
    project.commit({"production.txt": "REGION=only in the env file\nPORT=1\n"})
    result = project.review("HEAD")
    assert result.code == 3 and ".env" in result.json["incomplete"][0]
    project.commit({"production.txt": "PORT=2\n"})
    assert project.review("HEAD").code == 0 and "PORT=2" in engine.prompt("direct")
    assert "only in the env file" not in seen(engine)


def test_an_untouched_file_of_secrets_is_not_masked_again_and_its_values_stay_known(project, engine):
    tokens = ["ghp_" + generated(seed, 36) for seed in range(200)]
    project.change(
        {"tokens.txt": "\n".join(tokens), "db.py": f'password = "{PASSWORD}"\n'}, {"a.py": "a = 1\n"}
    )
    project.review()
    fixture = Path(engine.calls[0]["cwd"]) / "tokens.txt"
    written = fixture.stat().st_ctime_ns
    project.commit({"a.py": f"a = 2  # {PASSWORD}\n"})
    project.review()
    assert fixture.stat().st_ctime_ns == written and PASSWORD not in seen(engine)
