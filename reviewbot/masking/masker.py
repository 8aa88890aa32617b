"""Hides secrets, and keeps every line where it was."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from reviewbot.core.filetypes import is_secret_file
from reviewbot.masking.envfiles import private_value
from reviewbot.masking.known import KnownValues, is_distinct
from reviewbot.masking.names import held_by
from reviewbot.masking.placeholders import Placeholders
from reviewbot.masking.scanner import Scanner, TextKey, key_of
from reviewbot.masking.secret import Secret, SecretCertainty

Span = tuple[int, int]

# In a key of many lines only the key material is hidden, so that the quotes and code around it still parse.
_KEY_MATERIAL = re.compile(r"([A-Za-z0-9+/=]{20,})|^[ \t]*([A-Za-z0-9+/=]+)$", re.MULTILINE)


class Masker:
    """Hides secrets. A value that is known as a secret is hidden everywhere, even where nothing marks it."""

    def __init__(self, scanner: Scanner, environ: Mapping[str, str]) -> None:
        self.known = KnownValues()
        self.placeholders = Placeholders()
        # The present names of files that were secret files under an earlier name.
        self.renamed: frozenset[str] = frozenset()
        # What `marked` gave for a file in this run or an earlier one, by the file's path and blob id.
        self.remembered: dict[tuple[str, str], Sequence[Span]] = {}
        self._scanner = scanner
        self._scanned: dict[TextKey, list[Secret]] = {}
        self._learn(value for name, value in environ.items() if held_by(name))

    def withholds(self, path: str) -> bool:
        """Whether no agent may see any of this file."""
        return is_secret_file(path) or path in self.renamed

    def find(self, text: str, path: str = "") -> list[Secret]:
        """Returns the secrets that the text itself marks, and remembers the surer ones to hide elsewhere."""
        key = key_of(text, path)
        if key not in self._scanned:
            secrets = self._scanner.find(text, path)
            self._learn(secret.value for secret in secrets if secret.certainty >= SecretCertainty.STRONG)
            self._scanned[key] = secrets
        return self._scanned[key]

    def learn_texts(self, files: Iterable[tuple[str, str]]) -> None:
        """Runs `find` on many files, each given as its text and path."""
        for file in self._scanner.prepared(file for file in files if key_of(*file) not in self._scanned):
            self.find(*file)

    def expect(self, files: Iterable[tuple[str, str]]) -> None:
        """Says that `learn_texts` will probably get these files. They are read only if time is to spare."""
        self._scanner.prepare_while_compiling(files)

    def learn_file(self, text: str, path: str) -> None:
        """Notes the values in a file that exists to hold credentials."""
        self.find(text, path)
        self._learn(map(private_value, text.splitlines()))

    def mask(self, text: str, path: str = "") -> str:
        return self._replaced(text, self._spans(text, path))

    def mask_stored(self, text: str, path: str, blob: str) -> str:
        """Masks a file of a tree. It is not scanned if its secrets' places are `remembered`."""
        marked = self.remembered.get((path, blob))
        return self._replaced(text, self._spans(text, path, marked))

    def mask_known(self, text: str) -> str:
        return self._replaced(text, _joined(self.known.spans(text)))

    def hidden_values(self, text: str, path: str) -> list[str]:
        """The values that `mask` replaces in this text."""
        return [text[start:end] for start, end in self._spans(text, path)]

    def marked(self, text: str, path: str) -> list[Span]:
        """The places of the secrets that the text itself marks."""
        return [span for secret in self.find(text, path) for span in _within_lines(secret)]

    def _spans(self, text: str, path: str, marked: Sequence[Span] | None = None) -> list[Span]:
        marked = self.marked(text, path) if marked is None else marked
        return _joined([*marked, *self.known.spans(text)])

    def _replaced(self, text: str, spans: Iterable[Span]) -> str:
        pieces, position = [], 0
        for start, end in spans:
            pieces += [text[position:start], self.placeholders.of(text[start:end])]
            position = end
        return "".join([*pieces, text[position:]])

    def _learn(self, values: Iterable[str]) -> None:
        self.known.update(filter(is_distinct, values))


def _within_lines(secret: Secret) -> Iterator[Span]:
    if "\n" not in secret.value:
        yield secret.start, secret.end
        return
    for material in _KEY_MATERIAL.finditer(secret.value):
        start, end = material.span(material.lastindex or 0)
        yield secret.start + start, secret.start + end


def _joined(spans: Iterable[Span]) -> list[Span]:
    """Returns the spans in order, with overlapping ones merged."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
