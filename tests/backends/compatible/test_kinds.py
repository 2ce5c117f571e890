"""Finding and describing a model. Each mock answers as a server's docs, source or users' reports say."""

import pytest
from aiohttp import web

from evcore.errors import InputError
from tests.support.wire import HELLO, fingerprint, listed, refusal

SUMS = "dataset: sums.csv\nlimit: 2\nmodel: openai/sums-100\n"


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
