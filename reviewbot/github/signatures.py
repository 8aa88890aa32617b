"""Decides whether reviewbot really wrote a comment, and signs what it posts from a shared account.

Every workflow of a repository posts as the same account, and some repeat text from the pull request.
A comment from such an account needs a signature. A person's comment only has to open as reviewbot's do:
whoever can choose the first words in their name could as well write `/reviewbot dismiss` there.
"""

import hashlib
import hmac
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from reviewbot.github import markers
from reviewbot.github.api.client import Client
from reviewbot.github.api.pulls import Comment, is_app, same_account

# The action sets this variable from its `api-key`. Without the action, an engine's API key is used.
_SIGNING_VARIABLE = "REVIEWBOT_SIGNING_SECRET"
_SECRET_VARIABLES = (
    _SIGNING_VARIABLE,
    "ANTHROPIC_API_KEY",
    "CODEX_API_KEY",
    "OPENAI_API_KEY",
    "GEMINI_API_KEY",
)
# A shorter or more repetitive secret is a placeholder such as "ollama", which anyone could guess.
_MIN_SECRET_LENGTH, _MIN_DISTINCT_CHARACTERS = 20, 8
# Signatures are public, so each guess at the secret is made costly.
_PBKDF2_ROUNDS = 200_000

# This tag opens a comment whose first words do not match `_OPENING`, as in a translation.
_TAG = "<!-- reviewbot -->"
_OPENING = re.compile(
    rf"{_TAG}|## reviewbot\s|/reviewbot |reviewbot keeps part of its state|\*\*reviewbot\*\* · "
    r"|\*\*[^*\n]{1,40}, (?:critical|major|minor|nit):\*\* "
    r"|\*\*(?:Fixed in |Rebuttal accepted\.|Dismissed |Deferred by |This blocks again|This still blocks)"
)


def opens_as_ours(body: str) -> bool:
    return bool(_OPENING.match(body))


@dataclass(frozen=True)
class Trust:
    """Checks and signs comments for the viewer, which is the account that the token belongs to."""

    viewer: str
    # This is the account named by `pr.gate_identity`.
    gate: str | None = None
    # This is true if other programs may post as the viewer.
    shared: bool = False
    # Signatures are valid for this pull request, or for the repository's issues if it is 0.
    number: int = 0
    key: bytes = field(default=b"", repr=False)

    @classmethod
    def of(cls, client: Client, viewer: str, environ: Mapping[str, str], gate: str | None = None) -> "Trust":
        """Derives a signing key for this repository alone. A person's own machine needs no key."""
        in_workflow = environ.get("GITHUB_ACTIONS") == "true" or bool(environ.get(_SIGNING_VARIABLE))
        shared = in_workflow or is_app(viewer) or (gate or "").lower() == f"{viewer.lower()}[bot]"
        secrets = (environ.get(name, "").strip() for name in _SECRET_VARIABLES if shared)
        if not (secret := next(filter(_is_hard_to_guess, secrets), "")):
            return cls(viewer, gate, shared)
        salt = f"reviewbot markers {client.address.host}/{client.address.full_name}".lower()
        key = hashlib.pbkdf2_hmac("sha256", secret.encode(errors="replace"), salt.encode(), _PBKDF2_ROUNDS)
        return cls(viewer, gate, shared, key=key)

    @property
    def keeps_state(self) -> bool:
        """Whether the next run will be able to believe what this one posts."""
        return bool(self.key) or not self.shared

    def reads(self, comment: Comment) -> bool:
        """Whether the comment is by the viewer or the gate, the only accounts whose markers are read."""
        return any(name and same_account(comment.user.login, name) for name in (self.viewer, self.gate))

    def believes(self, comment: Comment, after: int = 0) -> bool:
        """Whether the comment's marker may close a finding or record coverage. See `signed` for `after`."""
        if not self.reads(comment):
            return False
        if not self._needs_signature(comment.user.login):
            return opens_as_ours(comment.body)
        text, signatures = markers.split_signatures(comment.body)
        return self._has_valid_signature(signatures, comment.user.login, text, after)

    def signed(self, body: str, after: int = 0) -> str:
        """Returns the body with a signature that covers all of it, if there is a key.

        A reply gives as `after` the id of its thread's latest believed comment, or else of its first.
        A copy of the reply is then worth nothing in another thread, or later in the same one.
        """
        body = body if opens_as_ours(body) else f"{_TAG}\n{body}"
        return markers.with_signature(body, self._signature(self.viewer, body, after)) if self.key else body

    def believes_description(self, login: str, body: str) -> bool:
        """Works like `believes`, for the marker in the description of an issue or a pull request."""
        if not self._needs_signature(login):
            return True
        return self._has_valid_signature(markers.split_signatures(body)[1], login, markers.latest(body), 0)

    def signed_description(self, body: str) -> str:
        """Signs only the marker of a description, because people edit the rest."""
        if not self.key:
            return body
        return markers.with_signature(body, self._signature(self.viewer, markers.latest(body), 0))

    def _needs_signature(self, login: str) -> bool:
        return is_app(login) or (self.shared and same_account(login, self.viewer))

    def _has_valid_signature(self, signatures: list[str], login: str, text: str, after: int) -> bool:
        if not self.key:
            return False
        expected = self._signature(login, text, after)
        return any(hmac.compare_digest(expected, signature) for signature in signatures)

    def _signature(self, login: str, text: str, after: int) -> str:
        # White space is left out, because GitHub may change line ends and trim a comment.
        message = json.dumps([login.lower().removesuffix("[bot]"), self.number, after, text.split()])
        return hmac.new(self.key, message.encode(), "sha256").hexdigest()[:32]


def _is_hard_to_guess(secret: str) -> bool:
    return len(secret) >= _MIN_SECRET_LENGTH and len(set(secret)) >= _MIN_DISTINCT_CHARACTERS
