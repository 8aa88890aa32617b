"""Creates an engine from its name and settings."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from reviewbot.core.settings import EngineSettings
from reviewbot.engines.base import Engine, Launch, Request
from reviewbot.engines.common import Configured

# The classes are named in strings, so that a review imports only the engines that it uses.
_CLASSES = {
    "claude": "Claude",
    "codex": "Codex",
    "gemini": "Gemini",
    "openai": "OpenAI",
    "command": "CommandEngine",
}


def create(name: str, settings: EngineSettings, environ: Mapping[str, str]) -> Configured:
    """Builds the engine without starting anything. Problems show later, in `health` and `ask`."""
    kind = settings.type or name
    module = import_module(f"reviewbot.engines.{kind}")
    engine: Configured = getattr(module, _CLASSES[kind])(name, settings, environ)
    return engine


async def interactive(engine: Engine, request: Request, folder: Path) -> Launch | None:
    """How to start the engine's own interface on `request.prompt`. None if it cannot be confined there.

    `folder` is private and outlives the launch. Raises `EngineError` if the engine is unavailable.
    """
    from reviewbot.engines.agent import CliEngine  # A review without a CLI never loads it.

    return await engine.interactive(request, folder) if isinstance(engine, CliEngine) else None
