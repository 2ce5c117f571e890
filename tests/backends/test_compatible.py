"""Each mock answers as that server's docs, source or users' reports say it does."""

import json
import re

import pytest
from aiohttp import web

from evcore.backends.chat import Request
from evcore.backends.faults import PassingError, RefusedError
from evcore.errors import CallError, InputError
from tests.support.results import rows_of
from tests.support.wire import HELLO, fingerprint, listed, refusal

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
    "listing",
    [
        lambda: web.json_response({"data": [{"id": "gpt-4o", "object": "model", "capabilities": {}}]}),
        lambda: refusal(401, "Invalid bearer token"),
        lambda: web.json_response([{"id": "sums-100", "type": "chat"}]),
        lambda: web.json_response({"models": 3}),
        lambda: web.Response(status=404),
        lambda: web.Response(text="<html>"),
    ],
    ids=["azure", "anthropic", "together", "odd", "none", "a page"],
)
def test_one_real_call_decides_where_the_listing_does_not(evaluate, server, listing):
    async def page(request):
        return listing()

    server.only_v1, server.pages["/v1/models"] = True, page
    assert evaluate(SUMS).scores["match"].mean == 1
    server.pages["/v1/embeddings"] = {}
    server.sign = lambda body: refusal(404, "The API deployment for this resource does not exist.")
    with pytest.raises(InputError, match=r"Cannot call 'nope'.*does not exist"):
        evaluate(SUMS + "signature: false", model="openai/nope")
    assert server.asked("nope") == []


def test_a_401_names_the_variable_for_the_key(evaluate, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-only")
    server.only_v1, server.sign = True, lambda body: refusal(401, "no key")
    with pytest.raises(InputError, match="EVCORE_API_KEY"):
        evaluate(SUMS)
    assert not [headers for headers in server.headers if "Authorization" in headers]


@pytest.mark.parametrize(
    "path", ["", "/openai", "/openai/deployments/mine", "/openai/deployments/mine/chat/completions"]
)
def test_azure_gets_its_api_version_and_its_header(use, server, path):
    async def chat(request):
        assert (request.query_string, request.headers["api-key"]) == ("api-version=2024-10-21", "azure-key-123")
        return web.json_response({"choices": [{"message": {"content": "4"}}]})

    server.only_v1, server.pages["/openai/deployments/mine/chat/completions"] = True, chat
    assert use("openai", HELLO, "mine", f"{server.url}{path}?api-version=2024-10-21", "azure-key-123").text == "4"


@pytest.mark.parametrize("name", ["gpt-oss-20b", "openai/gpt-oss-20b"])
def test_the_provider_may_be_part_of_the_models_name(use, server, name):
    listed(server, "vllm", "openai/gpt-oss-20b")
    use("openai", HELLO, name)
    assert server.bodies[0]["model"] == "openai/gpt-oss-20b"


COMMIT = "9f1c" * 10
STUDIO = {"key": "sums-100", "quantization": {"name": "Q4_K_M"}, "size_bytes": 9, "selected_variant": "sums@q4_k_m"}


@pytest.mark.parametrize(
    ("owner", "entry", "pages", "facts"),
    [
        (
            "vllm",
            {"root": "/lora/a", "parent": "qwen", "max_model_len": 8192},
            {"/version": {"version": "0.21.0"}},
            {"weights": "/lora/a", "adapter of": "qwen", "context size": "8192", "server version": "0.21.0"},
        ),
        (
            "llamacpp",
            {},
            {"/props": {"model_path": f"/hub/models--a--b/snapshots/{COMMIT}/m.gguf"}},
            {"server": "llama.cpp", "weights": "m.gguf", "revision": COMMIT},
        ),
        (
            "sglang",
            {},
            {"/model_info": {"model_path": "a/b", "weight_version": "7"}},
            {"server": "sglang", "weights": "a/b", "weight version": "7"},
        ),
        (
            "organization_owner",
            {},
            {"/api/v1/models": {"models": [STUDIO]}},
            {"server": "lm-studio", "weights": "sums@q4_k_m", "quantization": "Q4_K_M", "bytes": "9"},
        ),
        (
            "a/b",
            {},
            {"/info": {"model_id": "a/b", "model_sha": COMMIT, "version": "3.3.6"}},
            {"server": "tgi", "revision": COMMIT, "server version": "3.3.6"},
        ),
        ("someone", {}, {"/info": {"name": "a gateway"}, "/api/tags": {"models": 1}}, {"server": "openai-compatible"}),
    ],
)
def test_what_each_server_shows_is_read(use, server, owner, entry, pages, facts):
    listed(server, owner, **entry)
    server.pages |= pages
    assert use("openai", fingerprint).items() >= facts.items()
    assert server.bodies == server.signings == []


def test_ollama_behind_v1_shows_its_digest_on_the_same_host(use):
    assert use("openai", fingerprint) == use("ollama", fingerprint)


def test_llama_cpps_router_loading_a_model_is_no_change(use, server):
    def look(state, port, file="m.gguf", **more):
        status = {"value": state, "args": ["llama-server", "--port", port, "--model", f"models/{file}"]}
        listed(server, "llamacpp", status=status, **more)
        return use("openai", fingerprint)

    server.pages["/props"] = {"role": "router", "model_path": "none", "build_info": "b1-3c585b3"}
    assert look("unloaded", "0") == look("loaded", "35013", meta={"n_params": 135, "size": 9, "n_ctx": 2048})
    assert look("unloaded", "0", "other.gguf")["weights"] == "other.gguf"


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
    assert sum("max_tokens" in body for body in server.bodies) <= 1 and len(server.bodies) <= 2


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
