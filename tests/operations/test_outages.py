import asyncio

import pytest
from aiohttp import web


@pytest.mark.parametrize("hung", ["sums-80", "judge"])
def test_a_server_that_never_answers_ends_the_run_after_a_few_calls(evaluate, server, hung):
    server.script = lambda body: asyncio.sleep(1000) if body["model"] == hung else None
    summary = evaluate(judge="ollama/judge", timeout=0.3)
    assert (summary.verdict, "answered none of" in summary.headline) == ("incomplete", True)
    assert len(server.asked(hung)) < 12


def test_a_limit_on_the_rate_uses_up_no_retries(evaluate, server):
    server.script = lambda body: web.Response(status=429) if 2 < len(server.bodies) < 6 else None
    summary = evaluate("dataset: sums.csv\nmodel: ollama/sums-80\nlimit: 3\nretries: 0")
    assert (summary.verdict, summary.errors, len(server.bodies)) == ("measured", 0, 6)


@pytest.mark.slow
def test_a_function_that_never_answers_is_named(evaluate, folder):
    (folder / "app.py").write_text("import asyncio\nasync def stuck(question):\n    await asyncio.sleep(99)\n")
    summary = evaluate(model="python/app:stuck", base_url=None, timeout=0.05)
    assert "app:stuck has answered none of" in summary.headline
