"""GitHub Actions: the workflow that `init --github` writes, and the status of a merge queue's commit."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from reviewbot.config.load import Config
from reviewbot.config.trusted import SETTINGS
from reviewbot.config.write import update_settings
from reviewbot.core.errors import ReviewbotError
from reviewbot.git.repo import Repo
from reviewbot.github.action_source import UNKNOWN_REPOSITORY, action_source
from reviewbot.github.api import pulls
from reviewbot.github.api.pulls import PullApi
from reviewbot.storage.files import inside, parse_json, write_atomic

WORKFLOW = ".github/workflows/reviewbot.yml"
BOT = "github-actions[bot]"


class ApiKey(NamedTuple):
    """The repository secret that holds an engine's key, and the vendor that bills for it."""

    secret: str
    vendor: str


KEYS = {
    "claude": ApiKey("ANTHROPIC_API_KEY", "Anthropic"),
    "codex": ApiKey("OPENAI_API_KEY", "OpenAI"),
    "gemini": ApiKey("GEMINI_API_KEY", "Google"),
    "openai": ApiKey("OPENAI_API_KEY", "OpenAI"),
    "rules": ApiKey("", ""),
}


def engine_for(config: Config, named: Sequence[str]) -> str:
    """Returns the first engine in `named`, or else the user's first engine that Actions can run."""
    own = []
    for choice in config.settings.engine:
        if choice.engine in KEYS:
            tuning = config.settings.engines.get(choice.engine)
            model = choice.model or (tuning and tuning.model)
            # The vendor does not have the model of a custom endpoint.
            is_custom = tuning and tuning.base_url
            own.append(f"{choice.engine}:{model}" if model and not is_custom else choice.engine)
    engine = [*named, *(name for name in own if name != "openai"), *own, "claude"][0]
    if engine.partition(":")[0] not in KEYS or engine == "openai":
        raise ReviewbotError(
            f"GitHub Actions cannot run the engine {engine!r}",
            hint="choose claude, codex, gemini, openai:MODEL or rules with --engine",
        )
    return engine


def set_up(repo: Repo, config: Config, engine: str) -> list[str]:
    """Writes the workflow and sets `pr.gate_identity` to its account. Returns messages for the user."""
    key, path = KEYS[engine.partition(":")[0]], inside(repo.root, WORKFLOW)
    messages = [f"Kept {WORKFLOW}. Delete it to have it written again."]
    if not path.exists():
        values = {"engine": engine, "action": str(action_source()), **key._asdict()}
        write_atomic(path, config.library.render("github/workflow.yml.j2", **values))
        messages = [f"Wrote {WORKFLOW}, which reviews with {engine}."]
        if key.secret:
            messages.append(f"  It needs the secret {key.secret}: `gh secret set {key.secret}`.")
            messages.append(
                f"  {key.vendor} bills the key's owner for each review. No subscription covers it."
            )
    if uses := re.search(rf"{UNKNOWN_REPOSITORY}@[\w.]+", path.read_text(errors="replace")):
        messages.append(
            "  It cannot run yet, because this copy of reviewbot did not come from GitHub. Push reviewbot's"
            f" source there, and replace each {uses[0]} with that repository and commit."
        )
    settings = inside(repo.root, SETTINGS)
    section = parse_json(settings.read_bytes().strip() or b"{}", SETTINGS).get("pr") or {}
    if not section.get("gate_identity"):
        update_settings(settings, {"pr": section | {"gate_identity": BOT}})
        messages.append(f"  Only {BOT} now posts the status (pr.gate_identity).")
    return [
        *messages,
        f"  To block merges, require the status check `{pulls.CONTEXT}` in the branch's rules.",
    ]


def carry_status(api: PullApi, commit: str) -> bool:
    """Gives a merge queue's commit the status that this account gave the pull request at its head, if any."""
    if not re.fullmatch("[0-9a-f]{40,64}", commit):
        raise ReviewbotError(f"{commit!r} is not a full commit id", hint="give the merge group's head_sha")
    client, pull = api.client, api.pull()
    viewer = pulls.viewer(client)
    own = (
        status
        for status in client.pages(f"commits/{pull.head.sha}/statuses")  # The newest comes first.
        if status["context"] == pulls.CONTEXT
        and pulls.same_account((status.get("creator") or {}).get("login", ""), viewer)
        # Another pull request with the same head may have another base, and so another verdict.
        and (status.get("target_url") or "").partition("#")[0].endswith(f"/pull/{pull.number}")
    )
    if latest := next(own, None):
        description = f"As pull request {pull.number} at {pull.head.sha[:12]}."
        pulls.set_status(client, commit, latest["state"], description, pull.html_url)
    return bool(latest and latest["state"] == "success")
