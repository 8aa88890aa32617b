"""One task on an HTTP model service: the model calls tools until it answers."""

import re
from collections.abc import Iterable

from reviewbot.engines import tools
from reviewbot.engines.base import Answer, EngineError, Fault, Request
from reviewbot.engines.common import Json, as_text, brief, compact, describe_tool, parse_object
from reviewbot.engines.http_reply import ModelMessage
from reviewbot.engines.served_model import ServedModel
from reviewbot.engines.truncation import Truncation

MAX_ROUNDS = 12
MAX_WRITING_ROUNDS = 50
MAX_CALLS_A_ROUND = 16
# Tool output is limited in total, because every round sends all earlier results again.
MAX_TOOL_OUTPUT = 200_000
# This ends the last tool result, because Mistral refuses a user's message directly after one.
ANSWER_NOW = "\n\n[You can use no more tools. Give your final answer now, from what you have seen.]"
_RESTATE = (
    "That reply could not be used: {problem}\n"
    "Give it again as one JSON object that matches the schema, and leave out nothing that you found."
)
# A server that does not know the model's way of calling tools passes the call on as text.
_TOOL_NAMES = "|".join(tool["function"]["name"] for tool in tools.READ_TOOLS + tools.WRITE_TOOLS)
_CALL_AS_TEXT = re.compile(
    rf"""(?mx) ^[ \t]*(<\|?\w+\|?>\s*|\[TOOL_CALLS\]\s*)?
    ( \[?\s*\{{\s*("type":\s*"function",\s*)?"name":\s*"({_TOOL_NAMES})"
    | <function=({_TOOL_NAMES})> | \[({_TOOL_NAMES})\(
    | (?<=[>\]\n])({_TOOL_NAMES})(\[ARGS\]|\s*<arg_key>) )"""
)
_NO_TOOLS = "the server takes no tools for this model, so it saw only the prompt; choose a model with tools"
_UNPARSED_CALLS = (
    "the server passed the model's tool calls on as text, so they were not run; "
    "turn on its tool-call parser, or choose another model"
)


class ToolLoop:
    """Asks until the model answers. `past` precedes the prompt, and `history` is filled with the rest."""

    def __init__(self, model: ServedModel, request: Request, past: list[Json]) -> None:
        self._model, self._request, self._past = model, request, past
        self._history: list[Json] = []
        self._truncation = Truncation(model.token_length)
        self._tokens_in = self._tokens_out = 0
        self._caveat: str | None = None

    @property
    def messages(self) -> list[Json]:
        """The conversation to continue from. The order to use no more tools applied to this answer only."""
        said = [
            message | {"content": message["content"].removesuffix(ANSWER_NOW)}
            if message["role"] == "tool"
            else message
            for message in self._history
        ]
        return [*self._past, {"role": "user", "content": self._request.prompt}, *said]

    async def run(self) -> Answer:
        request, rounds = self._request, 0
        reply = await self._ask(last=False)
        while reply.calls:
            self._history += await _use_tools(request, reply.calls)
            rounds += 1
            last = (
                rounds == (MAX_WRITING_ROUNDS if request.write else MAX_ROUNDS)
                or sum(len(as_text(message["content"])) for message in self._history) > MAX_TOOL_OUTPUT
            )
            if last:
                self._history[-1]["content"] += ANSWER_NOW
            reply = await self._ask(last=last)
        if problem := request.fault_of_form(reply.text):
            # The schema was left out in favour of the tools. Now the server can enforce it.
            self._history.append({"role": "user", "content": _RESTATE.format(problem=problem)})
            reply = await self._ask(last=True)
            if problem := request.fault_of_form(reply.text):
                raise EngineError(
                    Fault.FAILED, brief(f"the model's second reply could not be used: {problem}")
                )
        caveat = _joined([self._caveat, self._truncation.caveat])
        return Answer(reply.text, self._tokens_in, self._tokens_out, caveat)

    async def _ask(self, *, last: bool) -> ModelMessage:
        reply, body = await self._model.next_message(self._request, self._past, self._history, last=last)
        self._tokens_in += reply.tokens_in
        self._tokens_out += reply.tokens_out
        # The Responses API refuses a request that is too long, and never cuts it.
        if "messages" in body:
            self._truncation.check_round(body, reply)
            if not reply.calls:
                await self._truncation.check_answer(body, reply, self._count)
        reply.require_whole()
        if reply.calls and last:
            raise EngineError(Fault.INVALID, "the model kept calling tools and gave no answer")
        if "tools" not in body and not self._history:
            self._caveat = _NO_TOOLS
        elif not reply.calls and _CALL_AS_TEXT.search(reply.text):
            # Asked to restate a call as an answer, a model would report nothing without having looked.
            if self._request.write or self._request.fault_of_form(reply.text):
                raise EngineError(Fault.FAILED, _UNPARSED_CALLS)
            self._caveat = _UNPARSED_CALLS
        self._history.append(reply.message)
        return reply

    async def _count(self, body: Json) -> int:
        tokens = await self._model.count_tokens(self._request, body)
        self._tokens_in += tokens
        return tokens


def _joined(caveats: Iterable[str | None]) -> str | None:
    return "; ".join(filter(None, caveats)) or None


async def _use_tools(request: Request, calls: list[Json]) -> list[Json]:
    results = []
    for number, call in enumerate(calls):
        name, arguments = call["function"]["name"], parse_object(call["function"]["arguments"])
        # Servers refuse a history that holds arguments which are not JSON.
        call["function"]["arguments"] = compact(arguments)
        if number < MAX_CALLS_A_ROUND:
            request.activity(describe_tool(name, arguments, request.workdir))
            result = await tools.use(request.workdir, name, arguments, write=request.write)
        else:
            result = "Error: too many calls at once"
        results.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return results
