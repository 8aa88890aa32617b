"""The `/reviewbot` commands. To add one, give it a row in `COMMANDS` and a line in `help.md.j2`."""

from collections.abc import Awaitable, Callable

from reviewbot.github.pr.mentions import Mention, Responder, Response
from reviewbot.github.pr.questions import answer_question
from reviewbot.github.pr.remember import remember

# A handler returns the reply to one comment, or None to leave the comment for a later run.
Handler = Callable[[Responder, Mention], Awaitable[Response | None]]


async def list_commands(responder: Responder, mention: Mention) -> Response:
    unknown = "" if mention.verb in ("help", "") else mention.verb[:40]
    return responder.render("help", unknown=unknown)


# A command without a handler gets no reply of its own, because the review acts on it.
COMMANDS: dict[str, Handler | None] = {
    "ask": answer_question,
    "help": list_commands,
    "remember": remember,
    "review": None,
    "reply": None,
    "dismiss": None,
    "defer": None,
    "override": None,
}


async def respond(responder: Responder) -> None:
    """Fills `responder.responses` with a reply to each comment that still needs one. Nothing is posted."""
    for mention in responder.unanswered():
        # An override counts only in the conversation, so in a thread it is as good as unknown.
        is_misplaced = mention.verb == "override" and mention.thread
        handler = list_commands if is_misplaced else COMMANDS.get(mention.verb, list_commands)
        if handler and responder.attends_to(mention) and (response := await handler(responder, mention)):
            responder.add(mention, response)
