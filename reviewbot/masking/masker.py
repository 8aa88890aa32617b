"""Hides secrets, and keeps every line where it was."""

import re
from collections.abc import Iterable, Mapping

from reviewbot.masking.assignments import looks_generated
from reviewbot.masking.scanner import Scanner, Secret

MASK = "REDACTED_SECRET"

# In a key of many lines only the key material goes, so that the quotes and code around it still parse.
_KEY_MATERIAL = re.compile(rb"[A-Za-z0-9+/=]{20,}|^[ \t]*[A-Za-z0-9+/=]+$", re.MULTILINE)
_SETTING = re.compile(r"""^[^#=:\n]*[=:]\s*["']?([^\s"'()]+)["']?\s*$""", re.MULTILINE)
_CREDENTIAL_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")


class Masker:
    """Once a value is known as a secret it is hidden everywhere, even where nothing marks it as one."""

    def __init__(self, scanner: Scanner, environ: Mapping[str, str]) -> None:
        self._scanner = scanner
        self.known: frozenset[str] = frozenset()
        self._learn(value for name, value in environ.items() if _CREDENTIAL_VARIABLE.search(name.upper()))

    def find(self, text: str, path: str = "") -> list[Secret]:
        secrets = self._scanner.find(text.encode(errors="replace"), path)
        self._learn(secret.value for secret in secrets if secret.evident)
        return secrets

    def learn_file(self, text: str, path: str) -> None:
        """Note the values in a file that exists to hold credentials."""
        self.find(text, path)
        self._learn(value for value in _SETTING.findall(text) if len(value) >= 16 and ":" not in value)

    def mask(self, text: str, path: str = "") -> str:
        if secrets := self.find(text, path):
            text = _cover(text.encode(errors="replace"), secrets).decode(errors="replace")
        return self.mask_known(text)

    def mask_known(self, text: str) -> str:
        for value in sorted((value for value in self.known if value in text), key=len, reverse=True):
            text = text.replace(value, MASK)
        return text

    def _learn(self, values: Iterable[str]) -> None:
        # Hiding a common word, a path or a piece of code everywhere would blind the reviewers.
        new = {v for v in values if looks_generated(v) and not re.search(r"[\s()]|^[/~.]", v)}
        if not new <= self.known:
            self.known |= new


def _cover(data: bytes, secrets: list[Secret]) -> bytes:
    pieces, position = [], 0
    for secret in secrets:
        value = data[max(secret.start, position) : secret.end]
        hidden = _KEY_MATERIAL.sub(MASK.encode(), value) if b"\n" in value else MASK.encode()
        pieces += [data[position : secret.start], hidden]
        position = secret.end
    return b"".join([*pieces, data[position:]])
