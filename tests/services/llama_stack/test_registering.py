import base64
from urllib.parse import quote

import pytest
from aiohttp import web

from evcore.services.llama_stack.templates import verdict_asked

CSV = 'input_query,expected_answer\r\nWhat is 2 plus 2?,4\r\n"Say a, b",1.10\r\n'
ROWS = [
    {"input_query": "What is 2 plus 2?", "expected_answer": "4"},
    {"input_query": "Say a, b", "expected_answer": "1.10"},
]


def test_it_describes_itself_and_its_models(api):
    assert api.ok("GET", "/v1/health") == {"status": "OK"}
    assert api.ok("GET", "/v1/version")["version"] == "0.3.5"
    providers = {(each["api"], each["provider_id"]) for each in api.ok("GET", "/v1/providers")["data"]}
    assert providers >= {("inference", "ollama"), ("scoring", "llm-as-judge"), ("eval", "meta-reference")}
    assert "ollama/judge:latest" in [model["identifier"] for model in api.ok("GET", "/v1/models")["data"]]
    assert api.ok("GET", "/v1/models/ollama/judge:latest")["provider_resource_id"] == "judge:latest"
    missing = api.get("/v1/models/ollama/nope")
    assert (missing.status_code, missing.json()["detail"][:29]) == (404, "Model 'ollama/nope' not found")
    assert api.get("/v1/agents").json() == {"detail": "Not Found"}


def test_rows_come_back_as_they_were_given(api, command):
    rows = [{"id": 1, "question": "Hi", "answer": 4, "tags": [{"a": None}]}, {"id": 1, "question": "Hi"}, {}]
    assert api.dataset("org/given", rows).json()["source"] == {"type": "rows", "rows": rows}
    api.ok("POST", "/v1/datasetio/append-rows/org/given", {"rows": [{"other": 1.5}]})
    assert api.rows("org/given") == [*rows, {"other": 1.5}]
    page = api.ok("GET", "/v1/datasetio/iterrows/org/given?start_index=1&limit=2")
    assert (page["data"], page["has_more"]) == (rows[1:], True)
    assert command("datasets", "show", "org/given")["cases"] == 4
    api.ok("DELETE", "/v1beta/datasets/org/given")
    assert api.get("/v1beta/datasets/org/given").status_code == 404
    assert not [path for path in api.folder.glob("out/datasets/*") if b"tags" in path.read_bytes()]


def test_only_the_same_dataset_may_be_registered_again(api):
    assert [api.dataset("twice", rows).status_code for rows in (ROWS, ROWS)] == [200, 200]
    refused = api.dataset("twice", ROWS[:1])
    assert refused.status_code == 400
    assert "identifier 'twice' already exists" in refused.json()["detail"]
    assert api.rows("twice") == ROWS


def test_a_dataset_is_read_from_a_uri(api, models):
    async def table(request):
        return web.Response(text=CSV)

    models.pages["/qa.csv"] = table
    encoded = base64.b64encode(CSV.encode()).decode()
    uris = [f"data:text/csv;base64,{encoded}", f"data:text/csv,{quote(CSV)}", f"{models.url}/qa.csv?token=hush"]
    uris.append(
        "data:text/csv," + quote("Input;\n\ninput_query;expected_answer\nWhat is 2 plus 2?;4\nSay a, b;1.10\n;")
    )
    for number, uri in enumerate(uris):
        assert api.dataset(f"uri-{number}", uri).status_code == 200
        assert api.rows(f"uri-{number}") == ROWS
    assert "hush" not in api.get("/v1/datasets").text
    api.dataset("pandas", 'data:application/jsonl,{"input_query": "a", "n": NaN}%0A{"input_query": "b", "n": 1.5}')
    assert [row["n"] for row in api.rows("pandas")] == [None, 1.5]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("data:text/csv;base64,!!", "not valid base64"),
        ("data:text/csv,a,b%0A1,2", "The data: URI, line 1: there is no input column"),
        ("data:application/json,[1]", "neither a JSON list of rows"),
        ("data:application/json,[%0A{},]", "The data: URI, line 2: this is not valid JSON"),
        ("huggingface://datasets/x", "http(s) or data:"),
        ([{"chat_completion_input": "[{"}], "Row 1: the messages are not a valid list"),
    ],
)
def test_a_bad_dataset_is_refused_with_its_cause(api, source, cause):
    refused = api.dataset("bad", source)
    assert refused.status_code == 400
    assert cause in refused.json()["detail"]


def test_a_bad_body_is_refused_with_its_place(api):
    refused = api.post("/v1/datasets", json={"purpose": "eval/messages-answer", "source": {"type": "rows"}})
    assert refused.status_code == 400
    assert refused.json()["error"]["detail"]["errors"][0]["loc"] == ["body", "source", "rows", "rows"]
    for body in (b"{", b"[" * 100_000, b"\xff", b""):
        assert api.post("/v1/datasets", content=body).status_code == 400
    assert api.get("/v1/datasetio/iterrows/any?limit=many").status_code == 400


def test_it_sees_what_the_commands_registered(api, models, command, folder):
    command("datasets", "register", "sums.csv", "--name", "from-command")
    (folder / "own.yaml").write_text("dataset: sums.csv\nlimit: 2\nsystem: Be brief.\n")
    command("benchmarks", "register", "own.yaml")
    api.ok("POST", "/v1/datasetio/append-rows/from-command", {"rows": [ROWS[0] | {"id": "q0"}]})
    rows = api.rows("from-command")
    assert (rows[0]["id"], rows[0]["expected_answer"], len({row["id"] for row in rows})) == ("q0", "51000", 41)
    described = api.ok("GET", "/v1/eval/benchmarks/own")
    assert (described["dataset_id"], described["scoring_functions"]) == ("sums", ["match"])
    assert api.ok("GET", api.job("own") + "/result")["scores"]["match"]["score_rows"] == [{"score": 1}] * 2
    assert models.bodies[0]["messages"][0]["content"] == "Be brief."
    api.ok("DELETE", "/v1/eval/benchmarks/own")
    assert (folder / "own.yaml").exists()


def test_the_commands_see_what_it_registered(api, models, command, sums, evaluate):
    def register(template):
        params = {"type": "llm_as_judge", "judge_model": "ollama/judge", "prompt_template": template}
        body = {"scoring_fn_id": "mine", "description": "", "return_type": {"type": "string"}, "params": params}
        return api.post("/v1/scoring-functions", json=body | {"provider_id": "llm-as-judge"})

    api.dataset("sums.csv", sums(2))
    assert register("Old {generated_answer}").status_code == 200
    assert "identifier mine already exists" in register("Other").json()["detail"]
    assert [api.benchmark("seen", "sums.csv", ["mine"]).status_code for _ in range(2)] == [200, 200]
    assert "already exists" in api.benchmark("seen", "sums.csv").json()["detail"]
    api.ok("DELETE", "/v1/scoring-functions/mine")
    register("New {input_query} {expected_answer} {generated_answer}")
    assert "mine" in [row["id"] for row in command("scorers")]
    assert "seen" in [row["name"] for row in command("benchmarks")]
    shared = {"model": "ollama/sums-100", "base_url": models.url, "out": api.folder / "out"}
    summary = evaluate("seen", **shared)
    assert (summary.cases, summary.scores["mine"].mean) == (2, 5)  # not the 40 of the file sums.csv
    assert models.asked("judge")[0]["messages"][0]["content"].startswith("New")
    assert evaluate(scorers=["mine"], limit=1, **shared).scores["mine"].mean == 5


@pytest.mark.parametrize(
    ("template", "asked"),
    [
        ("Grade from 1 (wrong) to 5 (correct). Reply with 'SCORE: n'.", {"scale": [1, 5]}),
        ("On a scale of 0-10, in 1-2 sentences.", {"scale": [0, 10]}),
        ("Explain in 1 or 2 sentences, then give a mark out of 100.", {"scale": [0, 100]}),
        ("A number between 0.0 and 1.0", {"scale": [0, 1]}),
        ("Reply with 1 if it is right and 0 if not.", {"scale": [0, 1]}),
        ("1: bad\n2: fair\n3: good", {"scale": [1, 3]}),
        ("Is it right? Say YES or NO.", {"labels": {"yes": 1, "no": 0}}),
        ("How good is {generated_answer}?", {}),
    ],
)
def test_a_templates_scale_is_read_from_its_words(template, asked):
    assert verdict_asked(template) == asked
