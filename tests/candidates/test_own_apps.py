import json
from pathlib import Path

import pytest
from aiohttp import web

from evcore.errors import InputError, UnreachableError
from tests.support.results import rows_of

APP = """
import asyncio, time
from evcore import Answer, Case

def plain(question):
    print("thinking")
    return question.upper()

async def retrieving(question):
    await asyncio.sleep(0)
    return {"text": "ok", "context": [{"text": "Refunds take 9 days.", "source": "refunds.md"}],
            "tool_calls": [{"name": "search", "arguments": {"q": question}}]}

def whole(row: Case):
    return row.columns["city"]

def chatty(messages):
    return f"{len(messages)} messages"

def broken(question):
    return {}[question]

def stuck(question):
    time.sleep(60)

async def leaving(question):
    raise SystemExit(1)

async def cancelled(question):
    raise asyncio.CancelledError

def garbled(question):
    raise ValueError(chr(0xD800))

def honest(question):
    return Answer(error="the database is down")

def silent(question):
    pass
"""


@pytest.fixture
def cases(folder):
    def cases(*rows):
        (folder / "cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    (folder / "app.py").write_text(APP)
    cases({"input": 'say "hi"\n', "expected": "hi", "city": "Oslo", "expected_sources": ["refunds.md"]})
    return cases


def run(evaluate, more):
    return rows_of(evaluate(f"dataset: cases.jsonl\nretries: 1\n{more}"))


@pytest.mark.parametrize(("name", "output"), [("plain", 'SAY "HI"\n'), ("retrieving", "ok"), ("whole", "Oslo")])
def test_a_function_gets_what_it_asks_for(evaluate, cases, name, output):
    assert run(evaluate, f"model: python/app:{name}")[0]["output"] == output


def test_a_functions_retrieval_and_tool_calls_are_kept(evaluate, cases):
    (row,) = run(evaluate, "model: python/app:retrieving\nscorers: [retrieval_recall]")
    assert (row["scores"], row["context"], row["tool_calls"][0]["name"]) == (
        {"retrieval_recall": 1},
        ["Refunds take 9 days."],
        "search",
    )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("broken", "in broken"),
        ("stuck", "no reply within 0.1 s"),
        ("silent", "returned None"),
        ("leaving", "SystemExit"),
        ("cancelled", "CancelledError"),
        ("garbled", "ValueError"),
        ("honest", "database is down"),
    ],
)
def test_a_functions_failure_is_that_cases_error(evaluate, cases, name, words):
    assert words in run(evaluate, f"model: python/app:{name}\ntimeout: 0.1")[0]["error"]


def test_an_edit_to_the_function_is_seen_as_a_change(evaluate, cases):
    before = evaluate(dataset="cases.jsonl", model="python/app:plain")
    Path("app.py").write_text(APP + "# edited")
    after = evaluate(dataset="cases.jsonl", model="python/app:plain", baseline=before.run_id, reuse=True)
    assert (after.calls.reused, [change.split(":")[0] for change in after.comparison.changed]) == (0, ["code"])


def test_turns_are_played_in_order(evaluate, cases, server):
    cases({"turns": ["one", "two"], "expected": "3"})
    assert run(evaluate, "model: python/app:chatty")[0]["output"] == "3 messages"
    server.script = lambda body: "heard"
    run(evaluate, "model: ollama/sums-0\nsystem: Be brief.\ntemplate: 'Q: {input}'")
    assert [message["content"] for message in server.bodies[-1]["messages"]] == [
        "Be brief.",
        "Q: one",
        "heard",
        "Q: two",
    ]


def test_a_model_gets_its_schema_and_the_cases_tools(evaluate, cases, server):
    tool = {"name": "area", "parameters": {"type": "dict", "properties": {"type": {"type": "float"}}}}
    cases({"input": "a", "expected": "1", "function": [tool]})
    run(evaluate, "model: ollama/sums-0\njson_schema: {type: object}")
    (body,) = server.bodies
    assert body["format"] == {"type": "object"}
    assert body["tools"][0]["function"]["parameters"] == {"type": "object", "properties": {"type": {"type": "number"}}}


def test_the_same_text_with_another_tool_call_is_scored_apart(evaluate, cases, server):
    cases({"input": "a", "expected_tools": [{"name": "refund", "arguments": {"id": 1}}]})
    found = []
    for name in ("refund", "delete"):
        server.script = lambda body, name=name: {
            "content": "Done.",
            "tool_calls": [{"function": {"name": name, "arguments": {"id": 1}}}],
        }
        found.append(run(evaluate, "model: ollama/sums-0\nscorers: [tool_calls]")[0]["scores"]["tool_calls"])
    assert found == [1, 0]


@pytest.fixture
def app(server, cases, monkeypatch):
    posted = []

    async def ask(request):
        if request.method != "POST":
            return web.Response(status=405)
        posted.append((await request.json(), request.headers["X-Key"]))
        if len(posted) == 1:
            return web.Response(status=500)
        return web.json_response({"result": {"text": "hi"}, "hits": [{"id": "refunds.md", "body": "Nine days."}]})

    server.pages["/ask"] = ask
    monkeypatch.setenv("APP_KEY", "key-of-the-app")
    return posted, (
        f"scorers: [match, retrieval_recall]\napp:\n  url: {server.url}/ask\n  headers: {{X-Key: '${{APP_KEY}}'}}\n"
        "  body: {q: '{input}', note: 'in {city}', history: '{messages}'}\n"
        "  answer: result.text\n  context: hits.*.body\n  sources: 'hits[*].id'\n"
    )


def test_an_http_app_gets_a_body_built_as_data_with_retries_and_replay(evaluate, server, folder, app):
    posted, yaml = app
    live = evaluate("dataset: cases.jsonl\n" + yaml, record=True)
    history = [{"role": "user", "content": 'say "hi"\n'}]
    assert posted == [({"q": 'say "hi"\n', "note": "in Oslo", "history": history}, "key-of-the-app")] * 2
    assert (rows_of(live)[0]["scores"], rows_of(live)[0]["context"]) == (
        {"match": 1, "retrieval_recall": 1},
        ["Nine days."],
    )
    assert not [path for path in folder.rglob("*") if path.is_file() and b"key-of-the-app" in path.read_bytes()]
    server.stop()
    assert evaluate("dataset: cases.jsonl\n" + yaml, mock=True).scores == live.scores
    with pytest.raises(UnreachableError, match="Cannot reach the application"):
        evaluate("dataset: cases.jsonl\n" + yaml)


def test_an_http_apps_wrong_paths_and_names_are_told(evaluate, app):
    _, yaml = app
    assert "nothing at 'text'. It has: result, hits" in run(evaluate, yaml.replace("result.text", "text"))[0]["error"]
    with pytest.raises(InputError, match="Did you mean 'city'"):
        run(evaluate, yaml.replace("{city}", "{cty}"))
    with pytest.raises(InputError, match="OTHER_KEY is not set"):
        run(evaluate, yaml.replace("APP_KEY", "OTHER_KEY"))
