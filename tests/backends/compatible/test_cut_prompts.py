"""Prompts and replies that do not fit Ollama's context."""

import pytest
from aiohttp import web

from evcore.backends.chat import Request
from evcore.errors import CallError
from tests.support.wire import HELLO, refusal


def cutting(server, size, cut_to):
    """Ollama's /v1, for which a word is a token: it drops the first turns, and then cuts the last."""

    def script(body):
        counts = [len(message["content"].split()) for message in body["messages"]]
        while sum(counts) > size and len(counts) > 1:
            del counts[0]
        usage = {"prompt_tokens": cut_to if sum(counts) >= size else sum(counts)}
        reply = {"choices": [{"message": {"content": "x"}}], "usage": usage, "system_fingerprint": "fp_ollama"}
        return web.json_response(reply)

    server.script = script
    server.pages["/api/ps"] = {"models": [{"name": "sums-100:latest", "context_length": size}]}


def turns(*lengths):
    return Request([{"role": "user", "content": "word " * length} for length in lengths])


@pytest.mark.parametrize(("size", "cut_to"), [(4096, 4096), (4096, 4095), (4096, 2050), (3333, 1669)])
def test_a_prompt_cut_by_ollamas_v1_is_an_error(use, server, size, cut_to):
    cutting(server, size, cut_to)
    for request in (turns(5000), turns(3000, 10, 3000)):
        with pytest.raises(CallError, match=f"context of {size} tokens"):
            use("openai", request)
    for request in (turns(size // 2 + 2), turns(size - 20), turns(1500, 10, 1500)):
        assert use("openai", request).text == "x"


@pytest.mark.parametrize("cut_to", [4096, 4095, 2050])
def test_a_cut_prompt_is_noticed_behind_a_proxy_too(use, server, cut_to):
    cutting(server, 4096, cut_to)
    server.only_v1 = server.pages.pop("/api/ps")
    with pytest.raises(CallError, match="context of 4096 tokens"):
        use("openai", turns(5000))


def test_newer_ollama_is_not_made_to_reload_and_a_shifted_reply_is_cut_off(use, server):
    use("ollama", HELLO)
    assert server.bodies[-1]["shift"] is False
    server.pages["/api/version"] = {"version": "0.30.11"}
    counts = {"prompt_eval_count": 4000, "eval_count": 200}
    server.script = lambda body: web.json_response({"message": {"content": "4"}, "done": True} | counts)
    assert (use("ollama", HELLO).cut_off, "shift" in server.bodies[-1]) == (True, False)
    server.script = lambda body: refusal(400, "request (5034 tokens) exceeds the available context size (4096 tokens)")
    with pytest.raises(CallError, match="context of 4096 tokens"):
        use("ollama", HELLO)
