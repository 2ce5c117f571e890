"""From a verdict to the fix: asking only some cases, accepting a change, and labelling an answer."""

from collections import Counter
from pathlib import Path

import pytest

import evcore
from evcore.errors import InputError
from tests.support.model_server import prompt_of
from tests.support.results import ledger_rows, rows_of


@pytest.fixture
def breaking(server):
    """Makes the model answer these of sums.csv's cases wrongly."""

    def breaking(*numbers):
        wrong = [f"is {1000 + 7 * number} plus" for number in numbers]
        server.script = lambda body: "It is 7." if any(words in prompt_of(body) for words in wrong) else None

    return breaking


@pytest.fixture
def night(evaluate, cli):
    def night(**options):
        return evaluate(model="ollama/sums-100", **options)

    cli("baseline", "set", night().run_id)
    return night


@pytest.fixture
def topics(folder):
    header, *rows = (folder / "sums.csv").read_text().splitlines()
    kinds = ["Billing"] * 30 + ["safety"] * 8 + ["legal"] * 2
    (folder / "sums.csv").write_text("\n".join([f"{header},category", *map(",".join, zip(rows, kinds, strict=True))]))


def ids(summary):
    return [row["id"] for row in rows_of(summary)]


def test_cases_are_chosen_by_id_and_by_column(evaluate, topics):
    assert ids(evaluate(cases=["q7", "q2"])) == ["q2", "q7"]
    summary = evaluate(where=["Category=LEGAL", "category=safety"], limit=9)
    assert ids(summary) == [f"q{number}" for number in range(30, 39)]
    assert "partial: the first 9 of 40 cases (where" in summary.headline


def test_a_limit_says_that_it_takes_the_first_cases(evaluate):
    assert "the first 5 of 40 cases. --sample" in evaluate(limit=5).headline


def test_a_sample_is_seeded_and_reaches_every_slice(evaluate, topics):
    first, again, other = evaluate(sample=10), evaluate(sample=10), evaluate(sample=10, seed=1)
    assert ids(first) == ids(again) != ids(other)
    assert Counter(row["columns"]["category"] for row in rows_of(first)) == {"Billing": 7, "safety": 2, "legal": 1}


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"cases": ["q400"]}, "no case 'q400'. Did you mean 'q40?'"),
        ({"where": ["categry=legal"]}, "Did you mean 'category'"),
        ({"where": ["category=legl"]}, "Did you mean 'legal'"),
        ({"where": ["legal"]}, "COLUMN=VALUE"),
        ({"where": ["category=legal"], "cases": ["q1"]}, "No case of"),
    ],
)
def test_a_choice_of_nothing_is_refused(evaluate, topics, server, choice, message):
    with pytest.raises(InputError, match=message):
        evaluate(**choice)
    assert not server.bodies


def test_the_broken_cases_are_asked_alone_until_they_are_mended(night, breaking):
    breaking(3, 4, 5)
    red = night()
    still = night(broken=red.run_id)
    breaking()
    mended = night(broken=red.run_id)
    assert (still.verdict, mended.verdict, ids(mended)) == ("regressed", "pass", ["q3", "q4", "q5"])
    assert "partial: 3 of 40" in mended.headline


def test_broken_alone_takes_that_runs_options(night, breaking):
    breaking(3, 4)
    assert list(evcore.evaluate(broken=night().run_id).rows["id"]) == ["q3", "q4"]


def test_resuming_does_not_take_other_chosen_cases_for_these(evaluate):
    evaluate(cases=["q1"])
    assert ids(evaluate(cases=["q2"], resume=True)) == ["q2"]


def test_accepting_some_cases_blesses_no_other(night, breaking, cli):
    breaking(1, 2, 3, 4, 5)
    red = night()
    assert [cli("baseline", "accept", "latest", case).code for case in ("q1", "q2")] == [0, 0]
    after = night()
    assert (after.verdict, [change.id for change in after.comparison.broken]) == ("regressed", ["q3", "q4", "q5"])
    history = cli("baseline", "history", "sums", "--json").json
    assert [(entry["run_id"], entry["cases"]) for entry in history] == [(red.run_id, ["q1"]), (red.run_id, ["q2"])]
    assert len(ledger_rows()) == 3
    cli("baseline", "set", history[0]["replaced"])
    assert len(night().comparison.broken) == 5


def test_an_added_or_edited_case_can_be_accepted_and_exported(night, cli, folder):
    text = (folder / "sums.csv").read_text()
    (folder / "sums.csv").write_text(text.replace("q1,What", "q1,So what") + "new,What is 1 plus 1?,2\n")
    assert cli("baseline", "accept", night().run_id, "new", "q1").code == 0
    cli("baseline", "export", "sums", "base.jsonl")
    found = night(baseline="base.jsonl", out="fresh").comparison
    assert (found.paired, found.added, found.edited) == (41, 0, 0)


def test_accepting_needs_a_baseline_and_a_case(evaluate, cli):
    evaluate()
    assert "no baseline" in cli("baseline", "accept", "latest", "q1").err
    assert "Did you mean 'q1'" in cli("baseline", "accept", "latest", "Q1").err


def test_a_label_holds_for_that_answer_only_and_travels_with_the_baseline(night, breaking, cli, server):
    breaking(1, 2, 3)
    red = night()
    for case in ("q1", "q2", "q3"):
        assert cli("label", red.run_id, case, "right").code == 0
    after = night()
    assert (after.verdict, after.calls.confirm, rows_of(after)[1]["labelled"]) == ("pass", 0, "right")
    assert after.scores["match"].aggregates["accuracy"] == pytest.approx(after.scores["match"].mean)
    assert cli("rescore", red.run_id, "--json").json["verdict"] == "pass"
    cli("baseline", "export", "sums", "base.jsonl")
    assert night(baseline="base.jsonl", out="fresh").verdict == "pass"
    cli("label", red.run_id, "q1", "clear")
    assert [change.id for change in night().comparison.broken] == ["q1"]
    server.script = lambda body: "It is 8." if "is 1014 plus" in prompt_of(body) else None
    assert [change.id for change in night().comparison.broken] == ["q2"]


def test_labels_feed_the_judge_check(evaluate, cli, server):
    run = evaluate(judge="ollama/judge")
    for row in rows_of(run)[:20]:
        cli("label", run.run_id, row["id"], "right" if row["scores"]["match"] else "wrong")
    found = cli("judge", "check", "--run", run.run_id, "--base-url", server.url, "--json").json
    assert (found["rows"], found["misjudged"], "people labelled" in found["labels"]) == (20, [], True)


def test_one_case_is_shown_over_the_runs(night, breaking, cli, server):
    breaking(1)
    server.quantization = "Q4"
    night()
    new, old = cli("runs", "case", "q1", "--json").json
    assert (new["output"], new["changed"], old["scores"]) == ("It is 7.", ["quantization: F16 -> Q4"], {"match": 1})
    assert len(new["asked_again"]) >= 6
    assert "asked again 0.000" in cli("runs", "case", "q1").out
    assert (cli("runs", "case", "nothing").code, Path("out/labels.jsonl").exists()) == (2, False)


def test_a_case_is_held_against_its_own_candidates_last_run_and_an_edit_is_named(evaluate, cli):
    for model in ("ollama/sums-100", "ollama/sums-20"):
        evaluate(model=model, limit=1)
    Path("sums.csv").write_text(Path("sums.csv").read_text().replace("What is", "Add", 1))
    evaluate(model="ollama/sums-100", limit=1)
    changed = cli("runs", "case", "q0", "--json").json[0]["changed"]
    assert changed[0] == "the case's question"
    assert not any("sums-20" in change for change in changed)
