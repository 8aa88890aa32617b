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

# The action sets the first from its `api-key`. The others serve a workflow that runs the command itself.
_GIVEN = "REVIEWBOT_SIGNING_SECRET"
_SECRETS = (_GIVEN, "ANTHROPIC_API_KEY", "CODEX_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY")
# Anything shorter or more repetitive is a placeholder such as "ollama", which anyone could guess.
_SHORTEST, _FEWEST_CHARACTERS = 20, 8
# Signatures are public, so each guess at the secret is made costly.
_ROUNDS = 200_000

# It opens a comment whose own first words, as in a translation, are not among the usual ones.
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
    viewer: str
    # `pr.gate_identity`.
    gate: str | None = None
    # Whether other programs may post as the viewer.
    shared: bool = False
    # The pull request that signatures are for, or 0 for the repository's issues.
    number: int = 0
    key: bytes = field(default=b"", repr=False)

    @classmethod
    def of(cls, client: Client, viewer: str, environ: Mapping[str, str], gate: str | None = None) -> "Trust":
        """The key is for this repository alone. A person's own machine needs none."""
        in_workflow = environ.get("GITHUB_ACTIONS") == "true" or bool(environ.get(_GIVEN))
        shared = in_workflow or is_app(viewer) or (gate or "").lower() == f"{viewer.lower()}[bot]"
        secrets = (environ.get(name, "").strip() for name in _SECRETS if shared)
        if not (secret := next(filter(_is_hard_to_guess, secrets), "")):
            return cls(viewer, gate, shared)
        salt = f"reviewbot markers {client.address.host}/{client.address.full_name}".lower()
        key = hashlib.pbkdf2_hmac("sha256", secret.encode(errors="replace"), salt.encode(), _ROUNDS)
        return cls(viewer, gate, shared, key=key)

    @property
    def keeps_state(self) -> bool:
        """Whether the next run will be able to believe what this one posts."""
        return bool(self.key) or not self.shared

    def reads(self, comment: Comment) -> bool:
        """Only the viewer's markers and the gate's mean anything."""
        return any(name and same_account(comment.user.login, name) for name in (self.viewer, self.gate))

    def believes(self, comment: Comment, after: int = 0) -> bool:
        """Whether its marker may grant something. `after` is as in `signed`."""
        if not self.reads(comment):
            return False
        if not self._needs_signature(comment.user.login):
            return opens_as_ours(comment.body)
        text, signatures = markers.split_signatures(comment.body)
        return self._is_among(signatures, comment.user.login, text, after)

    def signed(self, body: str, after: int = 0) -> str:
        """The signature covers the whole comment.

        A reply gives as `after` the id of its thread's latest believed comment, or else of its first.
        A copy of the reply is then worth nothing in another thread, or later in the same one.
        """
        body = body if opens_as_ours(body) else f"{_TAG}\n{body}"
        return markers.with_signature(body, self._signature(self.viewer, body, after)) if self.key else body

    def believes_description(self, login: str, body: str) -> bool:
        """The same for the marker in the description of an issue or a pull request."""
        if not self._needs_signature(login):
            return True
        return self._is_among(markers.split_signatures(body)[1], login, markers.latest(body), 0)

    def signed_description(self, body: str) -> str:
        """People edit a description, so the signature covers only its marker."""
        if not self.key:
            return body
        return markers.with_signature(body, self._signature(self.viewer, markers.latest(body), 0))

    def _needs_signature(self, login: str) -> bool:
        return is_app(login) or (self.shared and same_account(login, self.viewer))

    def _is_among(self, signatures: list[str], login: str, text: str, after: int) -> bool:
        if not self.key:
            return False
        expected = self._signature(login, text, after)
        return any(hmac.compare_digest(expected, signature) for signature in signatures)

    def _signature(self, login: str, text: str, after: int) -> str:
        # White space is left out, because GitHub may change line ends and trim a comment.
        message = json.dumps([login.lower().removesuffix("[bot]"), self.number, after, text.split()])
        return hmac.new(self.key, message.encode(), "sha256").hexdigest()[:32]


def _is_hard_to_guess(secret: str) -> bool:
    return len(secret) >= _SHORTEST and len(set(secret)) >= _FEWEST_CHARACTERS
