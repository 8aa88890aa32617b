"""The reviewers' roles."""

from dataclasses import dataclass

from reviewbot.runner.pool import Backend, EnginePool


@dataclass(frozen=True)
class Lens:
    """The point of view from which one reviewer reads a change."""

    # The name is also that of the lens's brief in rules/lenses/.
    name: str
    # The source ids of its findings start with this prefix.
    prefix: str
    # Lenses take the engines in rotation, in this order.
    turn: int
    deep: bool = False

    @property
    def role(self) -> str:
        return f"{self.name}_deep" if self.deep else self.name

    def backends(self, pool: EnginePool) -> list[Backend]:
        return pool.backends(self.role, "deep" if self.deep else "strong", turn=self.turn)


DIRECT = Lens("direct", "DR", 0)
INDIRECT = Lens("indirect", "IR", 1)
BASELINE = (DIRECT, INDIRECT)
DEEP = {
    "correctness": Lens("correctness", "CR-COR", 2, deep=True),
    "security": Lens("security", "CR-SEC", 3, deep=True),
    "reliability": Lens("reliability", "CR-REL", 4, deep=True),
    "performance": Lens("performance", "CR-PERF", 5, deep=True),
    "maintainability": Lens("maintainability", "CR-MNT", 6, deep=True),
}
STATIC_PREFIX = "ST"
