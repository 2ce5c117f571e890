"""Putting a request as its server takes it. Each mock answers as its docs, source or users' reports say."""

import json
import re

import pytest
from aiohttp import web

from evcore.backends.chat import Request
from evcore.backends.faults import RefusedError
from tests.support.results import rows_of
from tests.support.wire import HELLO, listed, refusal

SUMS = "dataset: sums.csv\nlimit: 2\nmodel: openai/sums-100\n"
FACTORIAL = {"type": "function", "function": {"name": "math.factorial", "parameters": {"type": "object"}}}


def gemini(name):
    message = f'Invalid JSON payload received. Unknown name "{name}": Cannot find field.'
    return web.json_response([{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}], status=400)


def mistral(name):
    detail = [{"type": "extra_forbidden", "loc": ["body", name], "msg": "Extra inputs are not permitted"}]
    return web.json_response({"object": "error", "message": {"detail": detail}}, status=422)


def claude(name):
    return refusal(400, f"`{name}` is deprecated for this model.")


def openai(name):
    return refusal(400, f"Unrecognized request argument supplied: {name}")


def refuse(server, how, *names):
    server.only_v1 = True
    server.script = server.sign = lambda body: next((how(name) for name in names if name in body), None)


@pytest.mark.parametrize(("how", "name"), [(gemini, "seed"), (mistral, "seed"), (claude, "temperature")])
def test_a_refused_default_is_dropped_and_a_chosen_option_is_not(evaluate, server, how, name):
    refuse(server, how, name, "stream_options", "logprobs")
    summary = evaluate(SUMS + "judge: openai/judge")
    assert (summary.verdict, summary.errors) == ("measured", 0)
    assert f"sums-100 takes no `{name}`, so none was sent." in summary.notes
    assert server.asked("sums-100")[-1].keys() == {"model", "messages", "stream", "seed", "temperature"} - {name}
    chosen = evaluate(SUMS, **{name: {"seed": 42, "temperature": 0}[name]})
    assert (chosen.errors, name in rows_of(chosen)[0]["error"]) == (2, True)


def test_a_refusal_that_quotes_the_whole_request_drops_nothing(use, server):
    async def ask(backend):
        with pytest.raises(RefusedError):
            await backend.chat(Request([{"role": "user", "content": "bad"}]))
        await backend.chat(HELLO)
        return backend.notes

    server.script = lambda body: refusal(400, f"invalid: {body}") if "bad" in str(body) else None
    assert use("openai", ask) == set()
    assert server.bodies[-1].keys() >= {"seed", "temperature", "stream_options"}


@pytest.mark.parametrize(
    ("owner", "about", "sampling", "sent"),
    [
        ("vllm", {}, {"repeat_penalty": 1.1, "num_ctx": 99}, {"repetition_penalty": 1.1}),
        ("llamacpp", {}, {"repeat_penalty": 1.1}, {"repeat_penalty": 1.1}),
        ("proxy", {}, {"repeat_penalty": 1.1}, {"repeat_penalty": 1.1, "repetition_penalty": 1.1}),
        ("vllm", {}, {"think": False}, {"chat_template_kwargs": {"enable_thinking": False}}),
        ("system", {}, {"think": False}, {"reasoning_effort": "none"}),
        ("proxy", {"system_fingerprint": "fp_ollama"}, {"think": False}, {"reasoning_effort": "none"}),
        ("proxy", {}, {"think": "low"}, {"reasoning_effort": "low"}),
    ],
)
def test_a_setting_is_sent_as_its_server_calls_it(use, server, owner, about, sampling, sent):
    listed(server, owner)
    server.about = about
    use("openai", HELLO, **sampling)
    usual = {"model", "messages", "stream", "stream_options", "seed", "temperature"}
    assert {name: value for name, value in server.bodies[-1].items() if name not in usual} == sent


def test_think_false_finds_its_way_on_openai_behind_a_gateway(use, server):
    refuse(server, openai, "chat_template_kwargs")
    use("openai", HELLO, think=False)
    assert server.bodies[-1]["reasoning_effort"] == "none"
    refuse(server, openai, "chat_template_kwargs", "reasoning_effort")  # a model that never thinks
    assert use("openai", HELLO, think=False).text == "The sum is 4."
    listed(server, "system")
    refuse(server, lambda name: refusal(400, f"'{name}' does not support 'none' with this model."), "reasoning_effort")
    with pytest.raises(RefusedError):
        use("openai", HELLO, think=False)


def test_what_ollamas_v1_ignores_goes_to_its_own_api_or_is_told(use, server):
    use("openai", HELLO, repeat_penalty=1)
    assert server.bodies[-1]["options"]["repeat_penalty"] == 1
    server.only_v1, server.about = True, {"system_fingerprint": "fp_ollama"}
    use("openai", HELLO, repeat_penalty=1)
    assert "ignores `repeat_penalty`" in use.backend.notes.pop()


@pytest.mark.parametrize(
    ("schema", "strict"),
    [({"required": ["a"], "additionalProperties": False}, True), ({"required": ["a"]}, True), ({}, None)],
)
def test_a_schema_is_strict_wherever_openai_takes_that(use, server, schema, strict):
    def script(body):
        named = body["response_format"]["json_schema"]
        fits = named["schema"].get("additionalProperties") is False and "required" in named["schema"]
        return refusal(400, "Invalid schema for response_format 'reply'") if named.get("strict") and not fits else None

    server.script = script
    use("openai", Request(HELLO.messages, {"type": "object", "properties": {"a": {"type": "string"}}} | schema))
    assert server.bodies[-1]["response_format"]["json_schema"].get("strict") is strict
    assert bool(use.backend.notes) == (not strict)


def test_tool_names_that_openai_refuses_are_changed_and_changed_back(use, server):
    def script(body):
        names = [tool["function"]["name"] for tool in body["tools"]]
        if not all(re.fullmatch(r"[\w-]{1,64}", name) for name in re.findall(r'"name": "(.*?)"', json.dumps(body))):
            return refusal(400, "Invalid 'tools[0].function.name': string does not match pattern.")
        return {"tool_calls": [{"function": {"name": name, "arguments": "{}"}} for name in set(names)]}

    names = ["math.factorial", "math_factorial", "math factorial", "long" * 20]
    tools = [{"type": "function", "function": {"name": name}} for name in names]
    earlier = [{"role": "assistant", "tool_calls": [FACTORIAL]}, {"role": "tool", "name": "math.factorial"}]
    server.script = lambda body: {"content": "4"}
    use("openai", Request(HELLO.messages, tools=tools))
    assert server.bodies[-1]["tools"] == tools
    server.script = script
    reply = use("openai", Request([*({"content": ""} | each for each in earlier), *HELLO.messages], tools=tools))
    assert sorted(call.name for call in reply.tool_calls) == sorted(names)


def test_reasoning_is_switched_off_for_a_model_that_takes_tools_only_so(use, server):
    said = "Function tools with reasoning_effort are not supported for gpt in /v1/chat/completions."
    server.script = lambda body: None if body.get("reasoning_effort") == "none" else refusal(400, said)
    use("openai", Request(HELLO.messages, tools=[FACTORIAL]))
    assert "only without reasoning" in use.backend.notes.pop()


@pytest.mark.parametrize("provider", ["openai", "ollama"])
def test_a_tools_result_goes_back_with_geminis_signature_or_ollamas_tool_name(evaluate, server, provider):
    extra = {"google": {"thought_signature": "EjQKMg"}}

    def script(body):
        *_, asked, result = body["messages"]
        if result["role"] != "tool":
            call = {"function": {"name": "calc", "arguments": {"expression": "1000 + 50000"}}}
            return {"tool_calls": [call | {"extra_content": extra}]}
        known = result.get("tool_name") == "calc" or asked["tool_calls"][0].get("extra_content") == extra
        return result["content"] if known else refusal(400, "Function call is missing a thought_signature")

    server.script = script
    summary = evaluate(f"dataset: sums.csv\nlimit: 1\nmodel: {provider}/sums-100\nagent: {{native_tools: true}}")
    assert (rows_of(summary)[0]["error"], server.bodies[-1]["messages"][-1]["role"]) == (None, "tool")
