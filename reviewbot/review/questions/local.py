"""`reviewbot ask` from start to end."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from reviewbot.core.events import Events
from reviewbot.core.exchange import Exchange
from reviewbot.core.findings import Finding
from reviewbot.core.report import Report
from reviewbot.review.questions.answerer import Answerer, Question
from reviewbot.review.questions.saved import Conversation, questions_folder
from reviewbot.runner.pool import EnginePool
from reviewbot.runner.runner import Runner, open_run
from reviewbot.runner.sync import with_engines
from reviewbot.storage.run_folder import RunFolder
from reviewbot.workspace.workspace import Workspace


def open_question_run(workspace: Workspace, pool: EnginePool) -> Runner:
    """Starts a run that answers questions outside a review. Such runs share one folder of logs."""
    return open_run(
        RunFolder(questions_folder(workspace.repo) / "logs", logs_only=True), pool, workspace.masker
    )


def ask(
    workspace: Workspace,
    text: str,
    report: Report | None,
    finding: Finding | None,
    *,
    use_cache: bool,
    watch: Callable[[Events], AbstractContextManager[object]],
) -> Exchange:
    """Answers a question in the light of the earlier ones, and remembers the exchange."""
    conversation = Conversation(workspace.repo, workspace.target.branch or workspace.target.head, finding)
    question = Question(text, finding, conversation.read())

    async def work(pool: EnginePool) -> Exchange:
        runner = open_question_run(workspace, pool)
        answerer = Answerer(workspace, runner, report.findings if report else (), use_cache=use_cache)
        with watch(runner.events):
            return await answerer.answer(question)

    conversation.add(exchange := with_engines(workspace.config, work))
    return exchange
