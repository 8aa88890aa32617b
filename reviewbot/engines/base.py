"""The one protocol between the runner and an engine."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal, Protocol

# Baseline reviewers and the comparator use the strongest tier, deep reviewers the next.
Tier = Literal["strong", "deep"]
# The activity of a CLI that repeats a refused request. It does not show that the model has begun to work.
RETRYING = "retrying"


@dataclass
class Conversation:
    """Lets a later request continue an earlier one. An engine that can do that sets `id` when it answers."""

    # The engine keeps its state between calls in this folder, which lasts as long as the conversation.
    folder: Path
    id: str | None = None


@dataclass(frozen=True)
class Request:
    """One call to an engine: the prompt, and what the agent may do while it answers."""

    role: str
    prompt: str
    # The only folder that the agent may read.
    workdir: Path
    model: str | None
    # A strict JSON Schema for the reply, or None for prose.
    schema: dict[str, Any] | None
    # This receives raw output for the task's log. Each call also shows that the agent has not hung.
    log: Callable[[str], None]
    # This receives a few words on what the agent is doing, such as "reading shop/cart.py".
    activity: Callable[[str], None]
    # An effort given here overrides the engine's own setting.
    effort: str | None = None
    # The agent may also create, edit and delete files, inside `workdir` only.
    write: bool = False
    # The agent may start its CLI's own sub-agents, under the same confinement.
    sub_agents: bool = False
    conversation: Conversation | None = None
    # This receives seconds that the call spent in a server's queue, which count towards no time limit.
    waited: Callable[[float], None] = lambda seconds: None
    # This says what is wrong with a reply that only needs restating, for an engine that can ask for that.
    fault_of_form: Callable[[str], str | None] = lambda text: None


@dataclass(frozen=True)
class Launch:
    """How to start an engine's interactive CLI on a prompt, confined as a headless call is."""

    argv: list[str]
    # The CLI gets exactly these variables, and inherits no others.
    env: dict[str, str]
    cwd: Path


@dataclass(frozen=True)
class Answer:
    """The model's last message. The runner, not the engine, checks it against the schema."""

    text: str
    tokens_in: int = 0
    tokens_out: int = 0
    # What the model had to do without, such as its tools, with the remedy. The report shows it.
    caveat: str | None = None


class Fault(StrEnum):
    """Why a call failed, which decides whether the runner retries, falls back or gives up."""

    # Not installed, not logged in, a refused key or an unknown model: every further call would fail too.
    UNAVAILABLE = "unavailable"
    # The plan's quota is spent until `resets_at`.
    QUOTA = "quota"
    # 429, 5xx or no connection: the runner asks another engine, or backs off and asks again.
    BUSY = "busy"
    TOO_LONG = "too_long"
    TIMEOUT = "timeout"
    INVALID = "invalid"
    # Anything else.
    FAILED = "failed"


class EngineError(Exception):
    """A failed call. The message is one line for the user, with the remedy where there is one."""

    def __init__(
        self,
        fault: Fault,
        message: str,
        *,
        resets_at: datetime | None = None,
        of_model: bool = False,
        unreachable: bool = False,
    ) -> None:
        super().__init__(message)
        self.fault = fault
        # This is the time, with its zone, at which the engine said to ask again.
        self.resets_at = resets_at
        # Only the model is unavailable. The engine's other models may work.
        self.of_model = of_model
        # No connection was made, so the runner does not wait long for the engine.
        self.unreachable = unreachable


@dataclass(frozen=True)
class Health:
    """Whether an engine can be used, and either who pays for it or how to repair it."""

    usable: bool
    # Who pays ("your Claude subscription", "the API key in ANTHROPIC_API_KEY"), or what is wrong.
    detail: str
    remedy: str = ""
    # Whether calls are billed to an API key from the environment. Such an engine is never chosen unasked.
    metered: bool = False


class Engine(Protocol):
    """A way to ask a model: an agent CLI, an HTTP endpoint or the user's own program."""

    name: str
    # How many calls may run at once.
    concurrency: int

    def model_for(self, tier: Tier) -> str | None:
        """The model to use where the user named none. None leaves it to the engine."""

    def installed(self) -> bool:
        """Whether there is anything to run. Starts no process."""

    async def health(self) -> Health:
        """Whether the engine can be used. The check makes no model call, and is made once."""

    async def ask(self, request: Request) -> Answer:
        """Make one call, or raise `EngineError`. Cancelling it leaves no process behind."""

    async def close(self) -> None:
        """Release what calls share, such as connections."""
