"""Notices from token counts that a server read only part of a request, as Ollama does without an error.

Ollama first drops the oldest messages, except system ones, and then cuts tokens off what is left.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from reviewbot.engines.base import EngineError, Fault
from reviewbot.engines.common import Json, as_text, compact
from reviewbot.engines.http_reply import ModelMessage

MORE_CONTEXT = "give the model a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH), or review fewer files"
# The tools' definitions add at most this many tokens to a request.
_TOOL_TOKENS = 1_000
# Hardly any context is smaller than this, so a lower count may only be a gateway's wrong one.
_SMALLEST_CONTEXT = 1_500
# Code seldom has more characters to a token than this.
_USUAL_TOKEN_LENGTH = 4.1
# Each of these is one token for every common tokenizer.
_FILLER, _SPARE_TOKENS = " the", 32


@dataclass
class TokenLength:
    """The most characters to a token in a request that one model has been shown to read whole."""

    longest: float = _USUAL_TOKEN_LENGTH


class Truncation:
    """Checks the rounds of one task. It raises if the task was cut, and sets `caveat` for a lesser loss."""

    def __init__(self, token_length: TokenLength) -> None:
        self.caveat: str | None = None
        self._token_length = token_length
        # The previous round's number of messages and of tokens.
        self._messages = self._tokens = 0

    def check_round(self, body: Json, reply: ModelMessage) -> None:
        """Compares the count with the least that the messages can take, and with the previous round's."""
        messages, read = body["messages"], reply.tokens_in
        earlier = self._tokens
        if "tools" not in body or "tool_choice" in body or messages[-1]["role"] == "user":
            # In the last round a server may leave out the tools, and the reasoning of earlier rounds.
            reasoning = (compact(message | {"content": "", "tool_calls": ""}) for message in messages)
            earlier -= _TOOL_TOKENS + sum(map(len, reasoning)) // 2
        added = _least_tokens(messages[self._messages :]) if _is_credible(reply) else 0
        least = max(_least_tokens(messages), earlier + added)
        self._messages, self._tokens = len(messages), read
        if not read and reply.from_ollama:
            self.caveat = "the server counted no tokens, so a cut prompt would go unnoticed; update Ollama"
        if not 0 < read < least:
            return
        # In a conversation that goes on, the task is a later message, which Ollama does not spare.
        spared = messages[0]["role"] == "system" and all(m["role"] != "user" for m in messages[2:-1])
        if reply.from_ollama and spared and read >= _least_tokens([messages[0], messages[-1]]):
            self.caveat = f"the server dropped some of what the model had read; {MORE_CONTEXT}"
        elif _is_credible(reply) or read < earlier:
            raise _cut(read)
        else:
            self.caveat = f"the server counted too few tokens, so it may have cut the prompt; {MORE_CONTEXT}"

    async def check_answer(
        self, body: Json, reply: ModelMessage, count: Callable[[Json], Awaitable[int]]
    ) -> None:
        """Finds a cut too small for `check_round`: in a full context, a longer request counts no more tokens.

        The request is made longer by the answer's length, because Ollama also forgets the start of a prompt
        to make room while it writes. `count` gives a request's tokens, or 0 if the server refuses it.
        """
        if not _is_credible(reply):
            return
        *older, last = body["messages"]
        length = sum(len(as_text(message["content"])) for message in body["messages"]) / reply.tokens_in
        if not reply.from_ollama and length <= self._token_length.longest:
            return
        extra = reply.tokens_out + _SPARE_TOKENS
        longer = [*older, last | {"content": last["content"] + _FILLER * extra}]
        counted = await count(body | {"messages": longer, "max_tokens": 1})
        if 0 < counted < reply.tokens_in + extra - _SPARE_TOKENS // 2:
            raise _cut(reply.tokens_in)
        self._token_length.longest = max(self._token_length.longest, length)


def _is_credible(reply: ModelMessage) -> bool:
    return reply.tokens_in >= (1 if reply.from_ollama else _SMALLEST_CONTEXT)


def _least_tokens(messages: list[Json]) -> int:
    """Fewer tokens than any tokenizer makes of these messages. Few tokens span two words, or many letters."""
    texts = [as_text(message["content"]) for message in messages]
    return sum(min(len(text.split()) * 3 // 4, len(text) // 6) for text in texts)


def _cut(read: int) -> EngineError:
    message = f"the server read only {read:,} tokens, and its context cannot hold the prompt and the answer"
    return EngineError(Fault.TOO_LONG, f"{message}; {MORE_CONTEXT}")
