import asyncio
import json

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.engines.base import EngineError, Fault
from reviewbot.engines.chat import ChatMessage
from reviewbot.engines.http_reply import read_message
from reviewbot.engines.refusals import RefusalError


def read(pieces, kind="text/event-stream"):
    async def stream():
        for piece in pieces:
            yield piece

    response = httpx.Response(200, headers={"Content-Type": kind}, content=stream())
    reply = ChatMessage()
    asyncio.run(read_message(response, reply, lambda: None))
    return reply


def events(*deltas, end=": keep-alive\r\n\r\ndata: [DONE]"):
    lines = (json.dumps({"choices": [{"delta": delta}]}, ensure_ascii=False) for delta in deltas)
    return ("".join(f"data: {line}\r\n\r\n" for line in lines) + end).encode()


@given(st.lists(st.text()), st.integers(1, 50))
def test_a_stream_reads_the_same_however_it_is_cut(parts, size):
    data = events(*({"content": part} for part in parts))
    assert read(data[at : at + size] for at in range(0, len(data), size)).text == "".join(parts)


@pytest.mark.parametrize("second", [{"index": 1, "id": "b"}, {"index": 0, "id": "b"}, {}])
def test_tool_calls_are_joined_from_their_pieces(second):
    pieces = [
        {"index": 0, "id": "a", "function": {"name": "search", "arguments": '{"pat'}},
        {"index": 0, "function": {"arguments": 'tern":"x"}'}},
        second | {"function": {"name": "list_files", "arguments": {}}},
    ]
    reply = read([events(*({"tool_calls": [piece]} for piece in pieces))])
    assert [tuple(call["function"].values()) for call in reply.calls] == [
        ("search", '{"pattern":"x"}'),
        ("list_files", "{}"),
    ]
    assert len({call["id"] for call in reply.calls}) == 2


def test_many_similar_findings_are_not_a_loop():
    parts = [f'{{"title": "The same mistake", "lines": "{line}"}},' for line in range(500)]
    assert read([events(*({"content": part} for part in parts))]).text == "".join(parts)


def test_a_draft_in_the_reasoning_is_not_the_answer():
    assert read([events({"content": '<think>{"a": 1}?</think>{"a": 2}'})]).text == '{"a": 2}'


@pytest.mark.parametrize(
    ("pieces", "fault"),
    [
        ([events({"content": "{}"}, end="")], Fault.BUSY),
        ([b"data: {cut\n\n"], Fault.INVALID),
        ([events(*[{"content": "and so on, "}] * 500)], Fault.INVALID),
        ([events(*[{"content": "\n"}] * 5000)], Fault.INVALID),
        ([b"x" * 65536] * 200, Fault.FAILED),
    ],
)
def test_a_broken_stream_is_no_answer(pieces, fault):
    with pytest.raises(EngineError) as caught:
        read(pieces)
    assert caught.value.fault is fault


def test_an_error_inside_a_stream_has_its_own_status():
    with pytest.raises(RefusalError, match="Slow down") as caught:
        read([events({"content": "{"}, end='data: {"error": {"code": 429, "message": "Slow down"}}\n')])
    assert caught.value.status == 429


KEYS = st.sampled_from(
    ["choices", "delta", "message", "content", "tool_calls", "function", "usage", "index", "id", "name"]
)
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda x: st.lists(x) | st.dictionaries(KEYS, x),
    max_leaves=8,
)


@given(st.dictionaries(KEYS, VALUES))
def test_a_message_of_any_shape_can_be_read(delta):
    reply = ChatMessage()
    reply.add({"choices": [{"delta": delta}], "usage": delta})
    assert isinstance(reply.message["content"], str)


@pytest.mark.parametrize("hangs", [False, True])
def test_a_whole_reply_survives_a_stream_that_ends_badly(hangs):
    async def stream():
        yield events({"content": "Whole."}) + b"\n\n"
        await asyncio.sleep(60 * hangs)
        raise httpx.RemoteProtocolError("cut")

    response = httpx.Response(200, headers={"Content-Type": "text/event-stream"}, content=stream())
    reply = ChatMessage()
    asyncio.run(asyncio.wait_for(read_message(response, reply, lambda: None), 30))
    assert reply.text == "Whole."
