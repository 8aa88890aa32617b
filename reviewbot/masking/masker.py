"""Hides secrets, and keeps every line where it was."""

import re
from collections.abc import Iterable, Mapping

from reviewbot.core.filetypes import is_secret_file
from reviewbot.core.text import MASK
from reviewbot.masking.assignments import looks_generated, looks_random
from reviewbot.masking.scanner import Scanner, Secret

# In a key of many lines only the key material goes, so that the quotes and code around it still parse.
_KEY_MATERIAL = re.compile(rb"[A-Za-z0-9+/=]{20,}|^([ \t]*)[A-Za-z0-9+/=]+$", re.MULTILINE)
_SETTING = re.compile(r"""^[^#=:\n]*[=:]\s*["']?([^\s"'()]+)["']?(?:[ \t]+#.*|\s*)$""", re.MULTILINE)
_CREDENTIAL_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|CREDENTIAL|PASS(W|PHRASE)|(?<![A-Z])PASS|_PWD")
_CODE_OR_PATH = re.compile(r"[\s()]|^[/~.]")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{32,}=*")


class Masker:
    """Once a value is known as a secret it is hidden everywhere, even where nothing marks it as one."""

    def __init__(self, scanner: Scanner, environ: Mapping[str, str]) -> None:
        self._scanner = scanner
        self.known: frozenset[str] = frozenset()
        # The new names of secret files that the change under review has renamed.
        self.renamed: frozenset[str] = frozenset()
        self._learn(value for name, value in environ.items() if _CREDENTIAL_VARIABLE.search(name.upper()))

    def withholds(self, path: str) -> bool:
        """Whether no agent may see any of this file."""
        return is_secret_file(path) or path in self.renamed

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
        new = set(filter(_is_distinct, values))
        if not new <= self.known:
            self.known |= new


def _is_distinct(value: str) -> bool:
    """Hiding a common word, a path or a piece of code everywhere would blind the reviewers."""
    if _CODE_OR_PATH.search(value):
        return bool(_BASE64.fullmatch(value)) and looks_random(value)
    return looks_generated(value)


def _cover(data: bytes, secrets: list[Secret]) -> bytes:
    pieces, position = [], 0
    for secret in secrets:
        if secret.end <= position:
            continue
        value = data[max(secret.start, position) : secret.end]
        hidden = _KEY_MATERIAL.sub(rb"\1" + MASK.encode(), value) if b"\n" in value else MASK.encode()
        pieces += [data[position : secret.start], hidden]
        position = secret.end
    return b"".join([*pieces, data[position:]])
