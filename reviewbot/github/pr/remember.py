"""`/reviewbot remember TEXT`, with which someone who has write access asks for a convention."""

from reviewbot.backlog.evidence import Evidence, learning_state
from reviewbot.github import markers
from reviewbot.github.api.pulls import PullDiscussion
from reviewbot.github.pr.mentions import Mention, Responder, Response, commands_in
from reviewbot.github.pr.waivers import Waivers


async def remember(responder: Responder, mention: Mention) -> Response:
    """Leaves the request for `learn`. It changes no review until a person accepts it and it is merged."""
    collected = responder.collected
    is_allowed = collected.waivers.writes(mention.login)
    if is_allowed and mention.text:
        request = _request(mention, collected.pull.number).masked(collected.workspace.masker.mask)
        with learning_state(collected.workspace.repo).editing() as state:
            state.from_pulls[request.id] = request
    return responder.render("remember", is_allowed=is_allowed, has_text=bool(mention.text))


def requests_in(discussion: PullDiscussion, pull: int, waivers: Waivers) -> list[Evidence]:
    return [
        _request(mention, pull)
        for mention in commands_in(discussion)
        if mention.verb == "remember" and mention.text and waivers.writes(mention.login)
    ]


def _request(mention: Mention, pull: int) -> Evidence:
    """In a thread, "remember this" may refer to what the thread opened with."""
    first = mention.thread[0] if mention.thread else mention.comment
    request = Evidence.of_comment(
        "request", mention.comment.id, mention.text, mention.login, pull, first.path
    )
    request.about = "" if first is mention.comment else markers.without(first.body)
    return request
