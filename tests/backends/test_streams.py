import itertools
import time

import pytest
from aiohttp import web

from evcore.backends.faults import PassingError
from evcore.backends.streams import Events
from tests.support.results import rows_of
from tests.support.wire import HELLO, PATHS, Streamer, tokens_of

START = tokens_of("Each glass costs $5, and every second one costs 60% of that. Let us go step by step.\n")
ROUND = tokens_of("So the total cost is 16 * 5 = 80, and we take off 40% for every second glass.\n")
both = pytest.mark.parametrize("provider", PATHS)


@both
def test_a_streamed_reply_is_put_together_with_its_counts(use, server, provider):
    Streamer(server, provider, ["<think>", "Paris?", "</think>", "Ly", "on \ud83d", "\ude00"])
    reply = use(provider, HELLO)
    assert (reply.text, reply.reasoning, reply.cut_off, reply.fault) == ("Lyon 😀", "Paris?", False, None)
    assert (reply.prompt_tokens, reply.completion_tokens) == (12, 6)


@pytest.mark.parametrize(
    ("provider", "field"),
    [("ollama", "content"), ("ollama", "thinking"), ("openai", "content"), ("openai", "reasoning")],
)
def test_a_loop_is_stopped_within_800_tokens_and_the_server_is_freed(use, server, provider, field):
    streamer = Streamer(server, provider, itertools.chain(START, itertools.cycle(ROUND)), field)
    reply = use(provider, HELLO)
    assert (reply.cut_off, reply.fault) == (True, "repeats itself")
    assert 300 < reply.completion_tokens < 800
    deadline = time.monotonic() + 5
    while not streamer.hung_up and time.monotonic() < deadline:
        time.sleep(0.01)
    assert streamer.hung_up


def test_a_benchmark_can_let_loops_run(evaluate, server):
    streamer = Streamer(server, "ollama", ROUND * 60)
    benchmark = "dataset: sums.csv\nmodel: ollama/sums-80\nlimit: 1\n"
    stopped = evaluate(benchmark)
    assert (stopped.cut_off, stopped.errors) == (1, 0)
    whole = evaluate(benchmark + "sampling: {stop_loops: false}", reuse=True)
    assert (whole.cut_off, rows_of(whole)[0]["output"].count("So the total")) == (0, 60)
    assert (streamer.body["stream"], "stop_loops" in streamer.body["options"]) == (False, False)


@both
@pytest.mark.parametrize(("ending", "fault"), [("length", "repeats itself"), ("stop", None)])
def test_a_loop_that_comes_whole_is_named_only_where_it_was_cut_off(use, server, provider, ending, fault):
    server.script = lambda body: {"content": "".join(ROUND * 60), "stop": ending}
    assert use(provider, HELLO).fault == fault


@both
def test_a_stream_that_just_ends_is_no_answer(use, server, provider):
    Streamer(server, provider, START, ending=None)
    with pytest.raises(PassingError, match="broke off"):
        use(provider, HELLO)


@both
def test_ollama_giving_up_on_one_repeated_token_is_a_loop(use, server, provider):
    Streamer(server, provider, [*START, *[" no"] * 31], ending=None)
    assert use(provider, HELLO).fault == "repeats itself"


@both
def test_an_error_in_mid_stream_is_tried_again(use, server, provider):
    Streamer(server, provider, START, ending={"error": "model runner has unexpectedly stopped"})
    with pytest.raises(PassingError, match="unexpectedly stopped"):
        use(provider, HELLO)


@both
@pytest.mark.parametrize("said", [rb"ok \ud835", b"ok \xf0\x9d"])
def test_half_a_character_is_kept_as_a_replacement(use, server, provider, said):
    message = b'"message": {"content": "' + said + b'"}'
    body = b'{"choices": [{%s}]}' % message if provider == "openai" else b"{%s}" % message
    server.script = lambda _: web.Response(body=body)
    assert use(provider, HELLO).text == "ok \ufffd"


@pytest.mark.parametrize(
    ("body", "payloads"),
    [
        (b'{\n  "a": 1\n}\n', [b'{\n  "a": 1\n}\n']),
        (b'{"a": 1}\n{"a": 2}', [b'{"a": 1}', b'{"a": 2}']),
        (b'\n: waiting\n\nevent: x\ndata:{"a": 1}\r\n\r\ndata: [DONE]', [b'{"a": 1}', b"[DONE]"]),
        (b'\n \n{"a": 1}', [b'\n \n{"a": 1}']),
    ],
)
@pytest.mark.parametrize("size", [1, 3, 1000])
def test_events_do_not_depend_on_how_the_bytes_arrive(body, payloads, size):
    events = Events()
    found = [payload for at in range(0, len(body), size) for payload in events.feed(body[at : at + size])]
    assert found + events.end() == payloads


def test_one_tool_call_over_and_over_is_a_loop(use, server):
    call = {"function": {"name": "calc", "arguments": {"expression": "16 * 5"}}}
    Streamer(server, "ollama", itertools.repeat([call]), "tool_calls")
    assert use("ollama", HELLO).fault == "repeats itself"
