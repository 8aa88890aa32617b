"""From a name and its settings to an engine."""

from collections.abc import Mapping
from importlib import import_module

from reviewbot.core.settings import EngineSettings
from reviewbot.engines.base import Engine

# By name, so that a review loads only the engines that it uses.
_CLASSES = {
    "claude": "Claude",
    "codex": "Codex",
    "gemini": "Gemini",
    "openai": "OpenAI",
    "command": "Command",
}


def create(name: str, settings: EngineSettings, environ: Mapping[str, str]) -> Engine:
    """Starts nothing. Whatever is wrong with the engine shows in `health` and `ask`."""
    kind = settings.type or name
    module = import_module(f"reviewbot.engines.{kind}")
    engine: Engine = getattr(module, _CLASSES[kind])(name, settings, environ)
    return engine
