"""Reading faults and errors. Each mock answers as a server's docs, source or users' reports say."""

import pytest
from aiohttp import web

from evcore.backends.chat import Request
from evcore.backends.faults import PassingError, RefusedError
from tests.support.wire import HELLO, refusal

FACTORIAL = {"type": "function", "function": {"name": "math.factorial", "parameters": {"type": "object"}}}


def finished(reason, **more):
    return web.json_response({"choices": [{"finish_reason": reason, **more}]})


@pytest.mark.parametrize(
    ("provider", "said", "fault"),
    [
        ("openai", lambda: {"content": None, "refusal": "Das geht nicht."}, "refused"),
        ("openai", lambda: {"content": None, "stop": "content_filter"}, "content filter"),
        ("openai", lambda: finished("content_filter: PROHIBITED_CONTENT"), "content filter"),
        ("openai", lambda: web.json_response({"error": {"code": "content_filter"}}, status=400), "content filter"),
        ("openai", lambda: {"tool_calls": [{"function": {"name": "f", "arguments": "{a"}}]}, "malformed tool call"),
        ("openai", lambda: finished("function_call_filter: MALFORMED_FUNCTION_CALL"), "malformed tool call"),
        ("openai", lambda: refusal(500, "error parsing tool call: raw='{', err=EOF"), "malformed tool call"),
        (
            "ollama",
            lambda: web.json_response({"error": "XML syntax error on line 7"}, status=500),
            "malformed tool call",
        ),
        ("ollama", lambda: web.json_response({"error": "error parsing tool call: raw=''"}), "malformed tool call"),
    ],
)
def test_a_models_own_fault_is_an_answer_and_no_error(use, server, provider, said, fault):
    server.script = lambda body: said()
    assert use(provider, Request(HELLO.messages, tools=[FACTORIAL])).fault == fault
    assert ["max_tokens" in body for body in server.bodies] in ([False], [True], [True, False])  # with no retry


@pytest.mark.parametrize(("code", "kind"), [(429, PassingError), (502, PassingError), (402, RefusedError)])
def test_an_error_with_status_200_is_that_error(use, server, code, kind):
    server.script = lambda body: web.json_response({"error": {"code": code, "message": "Provider returned error"}})
    with pytest.raises(kind, match=f"answered {code}.*Provider returned error"):
        use("openai", HELLO)


@pytest.mark.parametrize(
    ("details", "headers", "wait"),
    [
        ("x" * 900 + '"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "37s"', {}, 37),
        ("Rate limit reached. Please try again in 1m2.5s. Visit", {}, 62.5),
        ("Please try again in 120ms.", {}, 0.12),
        ("Please retry after 6 seconds.", {}, 6),
        ("", {"x-ratelimit-remaining-requests": "0", "x-ratelimit-reset-requests": "20s"}, 20),
        ("", {"x-ratelimit-remaining-requests": "7", "x-ratelimit-reset-requests": "9h"}, 0),
    ],
    ids=range(6),
)
def test_the_wait_is_read_wherever_a_server_gives_it(use, server, details, headers, wait):
    server.script = lambda body: refusal(429, details, **headers)
    with pytest.raises(PassingError) as caught:
        use("openai", HELLO)
    assert caught.value.wait == pytest.approx(wait)
