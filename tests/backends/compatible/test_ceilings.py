"""Loops in replies to requests with tools, which /v1 must give whole."""

import asyncio
import json

import pytest
from aiohttp import web

from evcore.backends.chat import Request
from tests.support.wire import HELLO, listed, refusal

WITH_TOOLS = Request(HELLO.messages, tools=[{"type": "function", "function": {"name": "calc"}}])
LOOP = ["So", "the", "total", "is", "16", "*", "5", "=", "80", ",", "and", "we", "take", "off", "some", "."] * 2000
LONG = [f"step{number}" for number in range(1000)]


def call(arguments):
    return {"function": {"name": "calc", "arguments": arguments}}


def writing(server, words, shape=lambda text: {"content": text}, cut="length", context=20_000):
    """A model for which a word is a token."""

    def script(body):
        assert not body.get("stream")
        said = words[: min(body.get("max_tokens", context), context)]
        choice = {"message": shape(" ".join(said)), "finish_reason": "stop" if said == words else cut}
        return web.json_response({"choices": [choice], "usage": {"completion_tokens": len(said)}})

    listed(server, "vllm")
    server.script = script


def limits(server):
    return [body.get("max_tokens") for body in server.bodies]


async def twice(backend):
    return [await backend.chat(WITH_TOOLS) for _ in range(2)]


@pytest.mark.parametrize(
    ("shape", "cut"),
    [
        (lambda text: {"content": text}, "length"),
        (lambda text: {"reasoning_content": text}, "length"),
        (lambda text: {"tool_calls": [call('{"a": "' + text)]}, "tool_calls"),
        (lambda text: {"tool_calls": [call(json.dumps({"a": "16 * 5"}))] * 50}, "tool_calls"),
    ],
    ids=["text", "thinking", "arguments", "calls"],
)
def test_a_loop_ends_within_800_tokens(use, server, shape, cut):
    writing(server, LOOP, shape, cut)
    reply = use("openai", WITH_TOOLS)
    assert (reply.cut_off, reply.fault, limits(server)) == (True, "repeats itself", [768])


def test_a_loop_that_starts_late_ends_at_the_next_ceiling(use, server):
    writing(server, LONG + LOOP)
    assert [reply.fault for reply in use("openai", twice)] == ["repeats itself"] * 2
    assert limits(server) == [768, 3072] * 2


def test_a_long_reply_comes_whole_and_is_paid_for_twice_only_once(use, server):
    writing(server, LONG)
    assert [(reply.text.split(), reply.cut_off) for reply in use("openai", twice)] == [(LONG, False)] * 2
    assert limits(server) == [768, 3072, 3072]


def test_the_users_limit_and_a_full_context_still_cut_a_reply_off(use, server):
    writing(server, LONG)
    assert use("openai", WITH_TOOLS, max_tokens=900).completion_tokens == 900
    writing(server, LONG, context=500)
    assert (use("openai", WITH_TOOLS).cut_off, limits(server)) == (True, [768, 900, 768])


@pytest.mark.parametrize(("status", "said"), [(400, "too many tokens"), (500, "error parsing tool call: raw='{'")])
def test_an_error_that_the_ceiling_causes_is_not_the_models(use, server, status, said):
    server.script = lambda body: refusal(status, said) if body.get("max_tokens") else {"tool_calls": [call("{}")]}
    reply = use("openai", WITH_TOOLS)
    assert (reply.fault, len(reply.tool_calls)) == (None, 1)


def test_the_try_after_a_timeout_spends_no_time_on_low_ceilings(use, server):
    async def ask(backend):
        late = asyncio.create_task(backend.chat(WITH_TOOLS))
        while len(server.bodies) < 2:
            await asyncio.sleep(0.002)
        late.cancel()
        await asyncio.wait([late])
        return await backend.chat(WITH_TOOLS)

    writing(server, LONG)
    write = server.script
    server.script = lambda body: asyncio.sleep(9) if len(server.bodies) == 2 else write(body)
    assert (use("openai", ask).cut_off, limits(server)) == (False, [768, 3072, 12_288])


@pytest.mark.parametrize("sampling", [{"stop_loops": False}, {"think": "high"}])
def test_no_ceiling_is_sent_where_it_is_unwanted_or_may_change_the_thinking(use, server, sampling):
    server.only_v1 = True
    use("openai", WITH_TOOLS, **sampling)
    assert limits(server) == [None]
