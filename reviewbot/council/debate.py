"""`--debate`: lends the council's members and chair to a review."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from reviewbot.config.load import Config
from reviewbot.core.errors import ReviewbotError
from reviewbot.council import domains
from reviewbot.council.members import CHAIR, choose_council, for_council
from reviewbot.review.request import DebatePanel, Debater
from reviewbot.runner.pool import engines
from reviewbot.runner.runner import Runner

_ROLE = "rebuttal"


@asynccontextmanager
async def open_panel(runner: Runner, config: Config) -> AsyncIterator[DebatePanel]:
    """Opens the council's engines. If they cannot be used, the review's own stand in."""
    notes = []
    async with AsyncExitStack() as stack:
        try:
            council_config = for_council(config, config.settings.timeout)
            pool = await stack.enter_async_context(engines(council_config, runner.pool.environ))
            runner = runner.with_pool(pool) if pool.choices else runner
        except ReviewbotError as error:
            cause = "; ".join(filter(None, [str(error), error.hint]))
            notes.append(f"the review's engines stood in for the council's: {cause}")
        council, domain = (
            choose_council(runner.pool, _ROLE),
            domains.choose("", "code-review", config.library),
        )
        members = [
            Debater(member.name, member.label, _ROLE, member.backends, domain.perspective(member.label))
            for member in council.members
        ]
        chair = Debater(council.chair.name, council.chair.label, CHAIR, council.chair.backends)
        yield DebatePanel(runner, members, chair, notes + council.notes)
