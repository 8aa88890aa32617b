"""What is remembered of a coding agent's session between the calls of its hook.

It is plain JSON without validation, because importing pydantic would double the time of an idle turn.
Losing it is harmless: the uncommitted work then counts as the agent's.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from reviewbot.git.checkout import Checkout, CheckoutState, file_digest
from reviewbot.storage.files import write_atomic
from reviewbot.storage.places import turns_folder, user_settings

MAX_ROUNDS = 3
_KEPT_SECONDS = 14 * 24 * 3600


@dataclass
class Turn:
    """The session's current or last turn."""

    # The checkout before the agent's edits. An interrupted turn hands it on to the next.
    start: CheckoutState
    # Whether the agent has not been allowed to stop yet.
    is_open: bool = False
    # Whether the CLI has ever said that a turn starts.
    is_announced: bool = False
    # How often the agent was sent back.
    rounds: int = 0
    # The HEAD and the edited files of the last review that sent it back.
    reviewed: str = ""
    # The ids of the blockers that it was sent, and its reasons against those that it disputes.
    sent: list[str] = field(default_factory=list)
    disputes: dict[str, str] = field(default_factory=dict)
    # The ids of the findings that the turn's reviews have found fixed.
    fixed: list[str] = field(default_factory=list)
    # The fingerprints of the blockers that were open before the turn's first review.
    older: list[str] | None = None
    # The digests, from the turn's start, of the files that decide what blocks.
    controls: dict[str, str] = field(default_factory=dict)
    # These two last for all turns: the digest of each file as an agent left it, and the fingerprints of
    # the blockers that were agents' own.
    written: dict[str, str] = field(default_factory=dict)
    owned: list[str] = field(default_factory=list)

    @property
    def was_sent_back(self) -> bool:
        return self.is_open and self.rounds > 0

    def count_anew(self) -> None:
        self.rounds, self.sent, self.disputes, self.fixed, self.older = 0, [], {}, [], None


class TurnFile:
    """The file of one session in one worktree."""

    def __init__(self, checkout: Checkout, session: str) -> None:
        self._checkout = checkout
        self._state = checkout.common_dir / "reviewbot"
        self._folder = turns_folder(self._state)
        self._worktree = _short(os.path.relpath(checkout.git_dir, checkout.common_dir))
        self._session = _short(session)
        self._path = self._folder / f"{self._worktree}-{self._session}.json"

    def read(self) -> Turn:
        """The session's turn. A new session goes on from where the worktree's last one ended."""
        if own := _newest([self._path]):
            return own
        if last := _newest(self._folder.glob(f"{self._worktree}-*.json")):
            return Turn(last.start, written=last.written, owned=last.owned)
        # The agent may have made this worktree, and committed in it, during the turn.
        elsewhere = _newest(self._folder.glob(f"*-{self._session}.json"))
        return Turn(CheckoutState(elsewhere.start.head if elsewhere else self._checkout.head()))

    def write(self, turn: Turn) -> None:
        if not self._path.exists():
            for path in self._folder.glob("*.json"):
                with suppress(OSError):
                    if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                        path.unlink()
        write_atomic(self._path, json.dumps(turn, default=vars), mode=0o600)

    def controls(self) -> dict[str, str]:
        """The digests of the files outside the review with which a blocker can be made to pass."""
        settings = self._checkout.root / ".harness/code-review.json"
        excluded = self._checkout.common_dir / "info/exclude"
        paths = (self._state / "dismissals.json", user_settings(), settings, excluded)
        return {str(path): file_digest(path) for path in paths}


def is_any_sent_back(state: Path) -> bool:
    """Whether an agent in this clone is working on blockers."""
    turns = (_newest([path]) for path in turns_folder(state).glob("*.json"))
    return any(turn and turn.was_sent_back for turn in turns)


def _short(name: str) -> str:
    return hashlib.sha256(ascii(name).encode()).hexdigest()[:12]


def _newest(paths: Iterable[Path]) -> Turn | None:
    with suppress(OSError, ValueError, TypeError, KeyError):
        values = json.loads(max(paths, key=lambda path: path.stat().st_mtime_ns).read_bytes())
        return Turn(**{**values, "start": CheckoutState(**values["start"])})
    return None
