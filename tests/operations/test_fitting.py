"""Scores that depend on the dataset or on the answers."""

import pytest
from aiohttp import web

import evcore
from evcore.errors import InputError
from tests.support.model_server import ModelServer

LOGGED = ["your parcel arrives on friday morning", "we refund the whole price today", "open settings and pick security"]


def answered(replies, **more):
    return [{"input": f"Question {at}", "generated_answer": reply, **more} for at, reply in enumerate(replies)]


@pytest.fixture
def score(folder, server):
    return lambda cases, **options: evcore.score(cases, **{"base_url": server.url} | options)


def test_logs_are_held_to_their_baseline_and_a_rewording_passes(score):
    logs = score(answered(LOGGED))
    assert (logs.verdict, logs.summary["scores"]) == ("measured", {})
    options = {"scorers": ["similar"], "embedder": "openai/embed", "baseline": logs}
    reworded = score(answered([f"well {reply} ok" for reply in LOGGED]), **options)
    assert (reworded.verdict, reworded.summary["scores"]["similar"]["mean"]) == ("pass", 1)
    many = score(answered(LOGGED * 4))
    assert score(answered(["no idea"] * 12), **options | {"baseline": many}).verdict == "regressed"


def test_a_model_that_finds_all_texts_alike_may_not_gate(score):
    result = score(
        answered(["no idea"] * 3), scorers=["similar"], embedder="ollama/lenient", baseline=score(answered(LOGGED))
    )
    assert result.verdict == "incomplete" and "--embedder" in result.summary["headline"]
    with pytest.raises(InputError, match="needs an embedding model"):
        score(answered(LOGGED, expected="a"), scorers=["similar"])


def test_checks_ask_a_judge_and_an_embedder_each_with_its_own_key(score, server, monkeypatch):
    monkeypatch.setenv("EVCORE_JUDGE_API_KEY", "for-the-judge")
    other = ModelServer().start()
    kind = {"id": "custom", "template": "Kind? {output}", "examples": []}
    checks = [{"id": "similar", "value": "we refund the price"}, kind]
    cases = answered(LOGGED[:2], checks=[*checks, {"id": "words", "max": 9}])
    options = {"judge": "ollama/lenient", "embedder": "ollama/embed", "embedder_base_url": other.url}
    first = score(cases, **options)
    assert list(first.summary["scores"]) == ["checks"] and first.rows["score:checks"].tolist() == [0, 1]
    assert [each["check"] for each in first.summary["failed_checks"]] == ["similar we refund the price"]
    assert {body["model"] for body in server.bodies} == {"lenient"}
    assert other.bodies and not any("Authorization" in headers for headers in other.headers)
    assert not score(cases, baseline=first, **options).summary["calls"]["judge"]
    other.weights = "b"
    assert "scored again by checks" in str(score(cases, baseline=first, **options).summary["notes"])
    other.close()


def graded(case, answer):
    if answer.text == "crash":
        raise ValueError("no")
    if not answer.text.strip("."):
        return 0
    return {"long": len(answer.text) > 3, "tokens": 1} | ({"loud": True} if "!" in answer.text else {})


def test_each_key_of_a_dict_is_a_score(score):
    summary = score(answered([".", "Hello", "Hi!", "crash"]), scorers=[graded]).typed_summary
    found = {name: (each.mean, each.unscored, each.inapplicable) for name, each in summary.scores.items()}
    assert found == {"long": (1 / 3, 1, 0), "graded.tokens": (2 / 3, 1, 0), "loud": (0.5, 1, 1)}


def test_a_dicts_scores_are_compared_like_any(score):
    before = score(answered(["Hello"] * 12), scorers=[graded])
    after = score(answered(["Hi"] * 12), scorers=[graded], baseline=before)
    assert after.verdict == "regressed" and "long" in after.summary["headline"]
    assert "scored again" not in str(after.summary["notes"])
    plain = score(answered(["Hello"] * 12))
    for result in (evcore.compare(before, after), evcore.compare(plain, after), evcore.compare(plain, after)):
        assert {name: each["delta"] for name, each in result.summary["comparison"]["scores"].items()} == {
            "long": -1,
            "graded.tokens": 0,
        }
    assert evcore.rescore(after, scorers=[graded], baseline=plain).verdict == "regressed"
    gate = {"thresholds": {"lengthy": {"min_mean": 1}}}
    assert score(answered(["Hello"]), scorers=[graded], gate=gate).verdict == "incomplete"


def test_a_dicts_scores_stop_a_run_early_and_are_asked_again(folder):
    options = {"dataset": "sums.csv", "scorers": [graded]}
    before = evcore.evaluate(model=lambda question: "Hello", **options)
    after = evcore.evaluate(model=lambda question: "Hi", baseline=before, early_stop=True, **options).typed_summary
    assert after.verdict == "regressed" and after.cases < 40 and after.comparison.broken[0].confirmed


def test_a_corrected_dataset_brings_its_checks_to_a_rescore(folder):
    (folder / "cases.yaml").write_text("- {input: Hello, expected: Hi}")
    (folder / "suite.yaml").write_text("dataset: cases.yaml")
    first = evcore.evaluate("suite.yaml", model=lambda question: "Hi")
    (folder / "cases.yaml").write_text("- {input: Hello, checks: [{id: contains, value: there}]}")
    again = evcore.rescore(first, benchmark="suite.yaml")
    assert (again.verdict, list(again.summary["scores"])) == ("fail", ["checks"])


def test_runs_whose_scorer_went_with_its_process_can_be_compared(score, monkeypatch):
    before, after = (score(answered([reply] * 12), scorers=[graded]) for reply in ("Hello", "Hi"))
    monkeypatch.setattr("evcore.project.functions._passed", {})
    assert evcore.compare(before, after).verdict == "regressed"


def test_a_judge_is_not_asked_where_it_has_nothing_to_go_on(score, server):
    cases = answered(["Oslo", "Bergen"])
    cases[0] |= {"expected": "Oslo", "topic": "fjords"}
    scorers = ["llm-as-judge::same", {"id": "llm-as-judge::rubric", "criteria": ["It mentions {topic}."]}]
    scores = score(cases, scorers=scorers, judge="ollama/lenient").typed_summary.scores
    assert [(each.scored, each.unscored, each.inapplicable) for each in scores.values()] == [(1, 0, 1)] * 2
    assert "It mentions fjords." in str(server.bodies)


def test_an_outage_under_not_is_incomplete_until_it_is_resumed(folder, server):
    (folder / "cases.yaml").write_text("- {input: Hi, checks: [{id: custom, template: 'Rude? {output}', not: true}]}")
    options = {"dataset": "cases.yaml", "model": "ollama/sums-100", "judge": "ollama/judge", "base_url": server.url}
    server.script = lambda body: web.Response(status=400) if body["model"] == "judge" else None
    assert evcore.evaluate(**options).verdict == "incomplete"
    server.script = lambda body: f"Score: {5 if 'lol' in str(body) else 1}" if body["model"] == "judge" else None
    assert evcore.evaluate(resume=True, **options).verdict == "pass"
    assert len(server.asked("sums-100")) == 1
