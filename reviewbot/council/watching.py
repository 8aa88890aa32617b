"""How a running council is shown: in the terminal, and in panes where they are wanted."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from reviewbot.council.rounds import Discussion, speaker_of
from reviewbot.council.screen import side_by_side
from reviewbot.council.session import Watch


def watcher(say: Callable[[str], None], *, panes: bool, live: bool) -> Watch:
    @contextmanager
    def watch(discussion: Discussion, logs: Path) -> Iterator[None]:
        runner = discussion.runner
        with ExitStack() as stack:
            if panes or live:
                from reviewbot.council.live import go_live
                from reviewbot.output.panes.watch import panes as open_panes

                opening = open_panes(runner.events, logs, runner.roster.environ, say, agent_of=speaker_of)
                if (shown := stack.enter_context(opening)) and live:
                    go_live(discussion, shown)
            stack.enter_context(side_by_side(runner.events, discussion.council))
            yield

    return watch
