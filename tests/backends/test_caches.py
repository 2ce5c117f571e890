"""A reply from a cache is no fresh answer."""

import pytest
from aiohttp import web

from evcore.backends.faults import RefusedError
from tests.support.wire import HELLO


def said(text, headers):
    return web.json_response({"choices": [{"message": {"content": text}}], "answer": text}, headers=headers)


def test_litellm_is_told_in_the_body_once_it_has_given_a_stored_reply(use, server):
    def script(body):
        return said("new", {}) if body.get("cache") == {"no-cache": True} else said("old", {"x-litellm-cache-key": "1"})

    server.script = script
    assert use("openai", HELLO).text == "new"
    assert server.headers[-1]["Cache-Control"] == "no-cache"


def test_a_models_stored_reply_is_an_error(use, server):
    server.script = lambda body: said("new", {"Age": "0", "X-Cache": "Miss from cloudfront"})
    assert use("openai", HELLO).text == "new"
    server.script = lambda body: said("old", {"x-portkey-cache-status": "SEMANTIC HIT"})
    with pytest.raises(RefusedError, match="Turn its cache off"):
        use("openai", HELLO)


def test_an_applications_stored_reply_confirms_no_loss(evaluate, server):
    async def ask(request):
        return said(answers[-1], {"Age": "9"})

    server.pages["/ask"] = ask
    benchmark = f"dataset: sums.csv\nlimit: 1\napp: {{url: '{server.url}/ask'}}"
    answers = ["51000"]
    first = evaluate(benchmark, base_url=None)
    answers.append("7")
    second = evaluate(benchmark, base_url=None, baseline=first.run_id)
    assert (first.errors, second.verdict) == (0, "incomplete")
    assert "Turn its cache off" in second.headline
