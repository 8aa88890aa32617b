"""The reviewers' roles."""

from dataclasses import dataclass

from reviewbot.engines.base import Tier


@dataclass(frozen=True)
class Lens:
    # Also names its brief in rules/lenses/.
    name: str
    # Starts the ids of what it raises.
    prefix: str
    # Its place when roles take the engines in turn.
    turn: int
    deep: bool = False

    @property
    def role(self) -> str:
        return f"{self.name}_deep" if self.deep else self.name

    @property
    def tier(self) -> Tier:
        return "deep" if self.deep else "strong"


BASELINE = (Lens("direct", "DR", 0), Lens("indirect", "IR", 1))
DEEP = {
    "correctness": Lens("correctness", "CR-COR", 2, deep=True),
    "security": Lens("security", "CR-SEC", 3, deep=True),
    "reliability": Lens("reliability", "CR-REL", 4, deep=True),
    "performance": Lens("performance", "CR-PERF", 5, deep=True),
    "maintainability": Lens("maintainability", "CR-MNT", 6, deep=True),
}
STATIC_PREFIX = "ST"
