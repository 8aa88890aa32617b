"""What a council is about, which decides its perspectives and its score card."""

import re
import unicodedata
from typing import Annotated, Self

from pydantic import PositiveInt, ValidationError, model_validator

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import AnyCase, Filled
from reviewbot.core.model import explain
from reviewbot.core.settings import Section, nearest
from reviewbot.storage.library import Library

FILE = "rules/domains.yaml"
DEFAULT = "default"


class Domain(Section):
    """A kind of question: the words that suggest it, its two perspectives and its weighted dimensions."""

    name: str
    words: tuple[Filled, ...] = ()
    weak_words: tuple[Filled, ...] = ()
    a: Filled
    b: Filled
    dimensions: dict[Annotated[str, AnyCase], PositiveInt]
    cited_b_counts_double: bool = False
    tradeoffs: bool = False

    @model_validator(mode="after")
    def _out_of_100(self) -> Self:
        if (total := sum(self.dimensions.values())) != 100:
            raise ValueError(f"the weights of the dimensions add up to {total}, not 100")
        return self

    def perspective(self, label: str) -> str:
        return self.a if label.startswith("A") else self.b

    def fit(self, question: str) -> int:
        strong, weak = (
            sum(_says(question, word) for word in words) for words in (self.words, self.weak_words)
        )
        return 2 * strong + weak


def _says(question: str, word: str) -> bool:
    # Not `\b`: Korean joins its particles to any word, as in "PR을".
    pattern = rf"(?<![a-z]){re.escape(word)}s?(?![a-z])" if word.isascii() else re.escape(word)
    return bool(re.search(pattern, question, re.IGNORECASE))


def choose(question: str, named: str | None, library: Library) -> Domain:
    domains = _read(Library()) | (_read(library) if FILE in library.project else {})
    if named is None:
        composed = unicodedata.normalize("NFKC", question)
        best = max(domains.values(), key=lambda domain: domain.fit(composed))
        return best if best.fit(composed) else domains[DEFAULT]
    if named.lower() not in domains:
        raise ReviewbotError(f"unknown domain {named!r}", hint=nearest(named, list(domains)))
    return domains[named.lower()]


def _read(library: Library) -> dict[str, Domain]:
    domains, hint = {}, "correct it there; docs/council.md shows the format"
    for document in library.documents(FILE):
        if not isinstance(document, dict) or not all(isinstance(keys, dict) for keys in document.values()):
            raise ReviewbotError(f"{library.origin(FILE)} must map each domain's name to its keys", hint=hint)
        for key, values in document.items():
            name = str(key).lower()
            try:
                domains[name] = Domain.model_validate(values | {"name": name})
            except ValidationError as error:
                raise ReviewbotError(f"{library.origin(FILE)}, {key}: {explain(error)}", hint=hint) from None
    return domains
