"""The pinned CLIs from `.ci/clis/package.json`, with an empty home and a stand-in model."""

import base64
import json
import os
import shutil
import sys

import pytest

from tests.support import cli_namespace
from tests.support.cli_namespace import URL, run_isolated
from tests.support.model_server import Config, ModelServer
from tests.support.project import ROOT

BIN = ROOT / ".tools/clis/node_modules/.bin"
KEY = "dummy-metered-key"
LOGIN = "dummy-stored-login"
_VARIABLES = {
    "claude": {
        "ANTHROPIC_BASE_URL": URL,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    },
    "codex": {"OPENAI_BASE_URL": f"{URL}/v1", "CODEX_API_KEY": KEY},
    "gemini": {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": KEY},
}


def require(name):
    if not (BIN / name).exists() or not shutil.which("node"):
        missing = f"{name} or node is not installed; see docs/engines.md"
    elif not cli_namespace.available():
        missing = "this system allows no network namespace"
    else:
        return
    (pytest.fail if os.environ.get("REVIEWBOT_REQUIRE_CLIS") == "1" else pytest.skip)(missing)


class RealCli:
    def __init__(self, name, project):
        require(name)
        self.name = name
        self.project = project
        # What the stand-in received in the last run.
        self.requests = []
        (project.bin / name).symlink_to(BIN / name)
        (project.bin / "node").symlink_to(shutil.which("node"))
        # What a CLI would send to its vendor goes to the stand-in too, which refuses it.
        self.env = project.env | _VARIABLES[name] | {"HTTPS_PROXY": URL, "NO_PROXY": "127.0.0.1"}

    @property
    def sent(self):
        return json.dumps(self.requests)

    def write_home(self, files):
        for name, content in files.items():
            path = self.project.home / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content if isinstance(content, str) else json.dumps(content))

    def store_login(self):
        """A made-up subscription, in the file where the CLI keeps one."""
        year_2100 = 4_102_444_800
        claims = {"exp": year_2100, "https://api.openai.com/auth": {"chatgpt_plan_type": "plus"}}
        identity = f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.none"
        claude = {"accessToken": LOGIN, "expiresAt": year_2100 * 1000, "scopes": ["user:inference"]}
        codex = {"id_token": identity, "access_token": LOGIN, "refresh_token": "none", "account_id": "none"}
        self.write_home(
            {
                ".claude/.credentials.json": {"claudeAiOauth": claude | {"subscriptionType": "max"}},
                ".codex/auth.json": {"tokens": codex, "last_refresh": "2099-01-01T00:00:00Z"},
                ".codex/config.toml": f'chatgpt_base_url = "{URL}/backend-api"',
                ".gemini/oauth_creds.json": {"access_token": LOGIN, "expiry_date": year_2100 * 1000},
            }
        )

    def run(self, *argv, stdin="", **config):
        server = ModelServer(Config(**config))
        self.requests = server.requests
        code, out, err = run_isolated(argv, server, cwd=self.project.root, env=self.env, stdin=stdin)
        assert out, err
        return code, json.loads(out)

    def ask(self, prompt="Review this.", options=None, *, module="cli_ask", **config):
        """One call, with the project's folder as the snapshot and nothing removed from it."""
        self.env["PYTHONPATH"] = str(ROOT)
        argv = ("-Pm", f"tests.support.{module}", self.name, self.project.root, json.dumps(options or {}))
        return self.run(sys.executable, *argv, stdin=prompt, **config)[1]
