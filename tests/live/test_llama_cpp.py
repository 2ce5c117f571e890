"""These also need `llama-server` on the PATH. It runs Ollama's weights, so that must be on this machine."""

import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from tests.support import proxy
from tests.support.results import rows_of

pytestmark = [pytest.mark.live, pytest.mark.skipif(not shutil.which("llama-server"), reason="no llama-server")]
CAPITALS = f"dataset: {Path(__file__).parents[2] / 'data/capitals.csv'}\nlimit: 2\n"
TOOL_TEMPLATE = """{% if tools %}<|im_start|>system
Tools: {{ tools | tojson }}<|im_end|>
{% endif %}{% for message in messages %}<|im_start|>{% if message.role == "tool" %}{{ "user\nResult: " }}
{%- else %}{{ message.role + "\n" }}{% endif %}{{ message.content or "" }}
{%- for call in message.tool_calls or [] %}<tool_call>{"name": "{{ call.function.name }}", "arguments": \
{{ call.function.arguments | tojson }}}</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}{{ "<|im_start|>assistant\n" }}{% endif %}"""


@pytest.fixture
def weights(ollama):
    def weights(tag):
        modelfile = ollama.post("/api/show", json={"model": f"smollm2:{tag}"}).json()["modelfile"]
        return re.search(r"^FROM (.*)", modelfile, re.MULTILINE)[1]

    return weights


@contextmanager
def llama_server(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["llama-server", "--offline", "--host", "127.0.0.1", "--port", str(port), "-t", "1", "-c", "2048"]
    threads = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    with Path("llama.log").open("a") as log:
        process = subprocess.Popen([*command, *arguments], stdout=log, stderr=log, env=os.environ | threads)
    try:
        while not is_up(url := f"http://127.0.0.1:{port}"):
            assert process.poll() is None, Path("llama.log").read_text()[-2000:]
            time.sleep(0.2)
        yield url
    finally:
        process.terminate()
        process.wait()


def is_up(url):
    try:
        return httpx.get(f"{url}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False


def test_a_new_quantization_is_seen_and_a_restart_is_not(evaluate, weights, server):
    def run(tag, baseline=None):
        with llama_server("-m", weights(tag), "--alias", "m", "-np", "4", "-n", "12") as url:
            proxy.put_behind(server, url, "m")
            return evaluate(CAPITALS, model=f"openai/{proxy.NAME}", baseline=baseline)

    first = run("135m-q4_K_M")
    assert (first.verdict, first.usage["tokens"] > 30) == ("measured", True)
    assert run("135m-q4_K_M", first.run_id).comparison.changed == []
    (change,) = run("135m-f16", first.run_id).comparison.changed
    print(change)
    assert "behaves differently" in change


def test_the_router_loading_a_model_is_no_swap(evaluate, weights, folder):
    (folder / "models").mkdir()
    (folder / "models" / "small.gguf").symlink_to(weights("135m-q4_K_M"))
    with llama_server("--models-dir", "models", "-n", "12") as url:
        summary = evaluate(CAPITALS + "signature: false", model="openai/small", base_url=url)
    assert (summary.verdict, summary.fingerprint["weights"]) == ("measured", "small.gguf")


def test_a_loop_is_stopped_and_its_slot_freed(evaluate, weights, folder):
    (folder / "loop.csv").write_text("input,expected\n" + "The ship sails on and on. " * 12 + ",1\n")
    with llama_server("-m", weights("135m-q4_K_M"), "--chat-template", "{{ messages[-1].content }}") as url:
        summary = evaluate("dataset: loop.csv\nsignature: false", model="openai/any", base_url=url)
        assert (summary.cut_off, rows_of(summary)[0]["completion_tokens"] < 800) == (1, True)
        time.sleep(2)
        assert not any(slot["is_processing"] for slot in httpx.get(f"{url}/slots", trust_env=False).json())


def test_native_tool_calling(use_a_tool, weights):
    with llama_server("-m", weights("360m-q8_0"), "--jinja", "--chat-template", TOOL_TEMPLATE) as url:
        use_a_tool("openai/any", url)


def test_a_loop_is_stopped_where_tools_are_offered(evaluate, weights, folder):
    (folder / "loop.csv").write_text("input,expected\n" + "The ship sails on and on. " * 12 + ",1\n")
    tools = "tools: [{type: function, function: {name: calc, description: Sums, parameters: {type: object}}}]"
    with llama_server("-m", weights("135m-q4_K_M"), "--chat-template", "{{ messages[-1].content }}") as url:
        summary = evaluate(f"dataset: loop.csv\nsignature: false\n{tools}", model="openai/any", base_url=url)
    assert (summary.cut_off, rows_of(summary)[0]["completion_tokens"]) == (1, 768)
