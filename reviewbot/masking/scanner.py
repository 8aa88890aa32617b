"""Finds the secrets in a text, offline."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import takewhile

from reviewbot.masking import vendors
from reviewbot.masking.secret import Secret, SecretCertainty

TextKey = tuple[str, int, int]


def key_of(text: str, path: str) -> TextKey:
    """Identifies a text within this process, without keeping it in memory."""
    return path, len(text), hash(text)


class Scanner:
    """Finds secrets. A new scanner loads its rules in the background, as that takes a quarter second."""

    def __init__(self) -> None:
        self._is_new = not vendors.were_compiled()
        self._rules = ThreadPoolExecutor(1).submit(vendors.load_rules)
        self._guessed: dict[TextKey, list[Secret]] = {}

    def prepared(self, files: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
        """Yields each text and its path. Where they are many, other cores first do most of `find`'s work."""
        from reviewbot.masking.parallel import guessed_by_workers

        for file, secrets in guessed_by_workers(files, lambda file: key_of(*file) not in self._guessed):
            if secrets is not None:
                self._guessed[key_of(*file)] = secrets
            yield file

    def prepare_while_compiling(self, files: Iterable[tuple[str, str]]) -> None:
        """On a new machine, spends the wait for the rules on as many of these files as there is time for."""
        if self._is_new and not self._rules.done():
            deque(self.prepared(takewhile(lambda file: not self._rules.done(), files)), maxlen=0)

    def find(self, text: str, path: str = "") -> list[Secret]:
        """Returns the secrets in order. Only a vendor's token can lie within another secret.

        `path` determines the syntax in which the text is read.
        """
        from reviewbot.masking.guesses import guessed  # Its patterns compile while the rules load.

        ahead = self._guessed.pop(key_of(text, path), None)
        found = [
            *(guessed(text, path) if ahead is None else ahead),
            *vendors.recognised(self._rules.result(), text),
        ]
        secrets: list[Secret] = []
        outer = 0
        for secret in sorted(found, key=lambda secret: (secret.start, -secret.end, -secret.certainty)):
            if not secrets or secret.end > secrets[outer].end:
                outer = len(secrets)
                secrets.append(secret)
            elif _is_token(secret) and not (_is_token(secrets[-1]) and secret.start < secrets[-1].end):
                # All of the wider value is hidden, and the tokens in it are what gets reported.
                secrets[outer] = replace(secrets[outer], certainty=SecretCertainty.DOUBTFUL)
                secrets.append(secret)
        return secrets


def _is_token(secret: Secret) -> bool:
    return secret.certainty is SecretCertainty.CERTAIN
