"""The part of codex's own settings that says where it sends a prompt, and how it logs in there."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import decode
from reviewbot.engines.agent import read_settings
from reviewbot.engines.common import Json, as_object, as_text
from reviewbot.engines.environment import matches_any

# This variable carries a provider's `experimental_bearer_token`.
TOKEN = "REVIEWBOT_PROVIDER_TOKEN"
_HEADER = "REVIEWBOT_PROVIDER_HEADER_"
# --ignore-user-config drops these keys too, so they are given to codex again.
_ROUTING_KEYS = (
    *("model", "*_provider", "*_base_url", "cli_auth_*", "forced_*"),
    *("model_context_window", "model_reasoning_summary"),
)


def read(user_folder: Path, command: Sequence[str]) -> tuple[Json, dict[str, str]]:
    """The routing settings, and the variables that hold their secrets. `command` may name a profile."""
    settings = _read_toml(user_folder / "config.toml")
    providers = as_object(settings.get("model_providers"))
    named = re.search(r"(?:^| )(?:-p|--profile)[ =]([\w.-]+)", " ".join(command))
    if profile := named[1] if named else as_text(settings.get("profile")):
        # Older versions keep a profile in a table, and newer ones in a file.
        settings |= as_object(as_object(settings.get("profiles")).get(profile))
        settings |= _read_toml(user_folder / f"{profile}.config.toml")
    config = {key: value for key, value in settings.items() if matches_any(key, _ROUTING_KEYS)}
    name = as_text(config.get("model_provider"))
    provider = as_object(providers.get(name)) | as_object(
        as_object(settings.get("model_providers")).get(name)
    )
    secrets = _take_secrets(provider)
    return config | ({"model_providers": {name: provider}} if provider else {}), secrets


def without_refused_key(config: Json, error: str) -> Json:
    """The settings, less a key that codex's error calls unknown. No request was sent in that case."""
    refused = re.search(r"unknown configuration field `(model_providers\.\*\.)?([\w-]+)`", error)
    if not refused:
        return config

    def without(table: Json) -> Json:
        return {key: value for key, value in table.items() if key != refused[2]}

    if not refused[1]:
        return without(config)
    providers = as_object(config.get("model_providers"))
    return config | {"model_providers": {name: without(table) for name, table in providers.items()}}


def _read_toml(path: Path) -> Json:
    try:
        return tomllib.loads(decode(read_settings(path)))
    except tomllib.TOMLDecodeError as error:
        raise ReviewbotError(f"{path} is not valid TOML: {error}", hint="correct it there") from None


def _take_secrets(provider: Json) -> dict[str, str]:
    """Replaces the token and the headers with variables, because other users can see a command line."""
    secrets = {}
    # codex prefers `env_key` to the token.
    if (token := as_text(provider.pop("experimental_bearer_token", ""))) and not provider.get("env_key"):
        provider["env_key"], secrets[TOKEN] = TOKEN, token
    headers = {}
    for number, (header, value) in enumerate(as_object(provider.pop("http_headers", None)).items()):
        headers[header], secrets[f"{_HEADER}{number}"] = f"{_HEADER}{number}", str(value)
    if headers:
        provider["env_http_headers"] = headers | as_object(provider.get("env_http_headers"))
    return secrets
