"""A secret in a text, and how sure the scanner is of it."""

from dataclasses import dataclass
from enum import IntEnum


class SecretCertainty(IntEnum):
    """Every secret is hidden from the models. Its certainty decides whether it is reported, and blocks."""

    # A doubtful secret is not reported.
    DOUBTFUL = 1
    # A guess that blocks only if the comparator confirms it.
    WEAK = 2
    # A guess that blocks unless the comparator refutes it.
    STRONG = 3
    # A vendor's token or a private key. No model can clear it.
    CERTAIN = 4


@dataclass(frozen=True, slots=True)
class Secret:
    # The vendor's name for its token, or `GUESS`.
    kind: str
    value: str
    # The index of the value's first character in the text.
    start: int
    certainty: SecretCertainty

    @property
    def end(self) -> int:
        return self.start + len(self.value)


# The kind of a secret that is known only by what stands beside it.
GUESS = "credential"
