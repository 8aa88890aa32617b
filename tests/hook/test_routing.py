"""A push from a git client with a bare environment goes where the user's CLI went at install time."""

import pytest

from tests.support.cli_fake import FakeCli
from tests.support.engine import BROKEN_CART

BEDROCK = {"CLAUDE_CODE_USE_MANTLE": "1", "AWS_PROFILE": "work", "AWS_REGION": "eu-west-1"}


@pytest.fixture
def claude(clone):
    cli = FakeCli(clone.bin / "claude")
    cli.on("call", {"type": "result", "structured_output": {"findings": []}})
    clone.configure(engine="claude")
    clone.commit({"cart.py": BROKEN_CART})
    return cli


def test_the_hook_keeps_the_routing_but_no_secret_and_yields_to_a_new_choice(clone, claude):
    clone.run("hook", "install", env=BEDROCK | {"AWS_SECRET_ACCESS_KEY": "hidden-value"})
    assert clone.push().code == 0 and claude.runs("call")[-1]["env"].items() >= BEDROCK.items()
    files = [path for path in (clone.root / ".git").rglob("*") if path.is_file()]
    assert not any(b"hidden-value" in path.read_bytes() for path in files)
    clone.commit({"more.py": "MORE = 1\n"})
    assert clone.push(env={"CLAUDE_CODE_USE_VERTEX": "1"}).code == 0
    assert not claude.runs("call")[-1]["env"].keys() & BEDROCK.keys()


def test_without_the_key_of_a_gateway_no_call_is_made(clone, claude):
    gateway = {"ANTHROPIC_BASE_URL": "https://gateway.invalid", "ANTHROPIC_AUTH_TOKEN": "hidden-value"}
    clone.run("hook", "install", env=gateway)
    assert "ANTHROPIC_AUTH_TOKEN" in clone.push().err and not claude.runs("call")
