"""Green claims only what was measured, and by one ruler."""

import json
import shutil
from pathlib import Path

import pytest
from aiohttp import web

import evcore
from evcore.store.baselines import reservation
from evcore.store.store import Store
from tests.support.model_server import prompt_of

STRONG = {"model": "ollama/sums-100"}


def edit(change, path="sums.csv"):
    header, *rows = Path(path).read_text().splitlines()
    Path(path).write_text("\n".join(change(header, rows)))


def stored(summary):
    return Store(Path("out")).run(summary.run_id)


def test_a_file_that_was_cut_is_incomplete_but_a_limit_is_not(evaluate):
    baseline = evaluate(**STRONG).run_id
    assert evaluate(baseline=baseline, limit=1, **STRONG).verdict == "pass"
    edit(lambda header, rows: [header, rows[0]])
    summary = evaluate(baseline=baseline, **STRONG)
    assert (summary.verdict, "Only 1 of 40 cases" in summary.headline) == ("incomplete", True)


def test_a_removed_critical_case_is_incomplete(evaluate):
    edit(lambda header, rows: [f"{header},critical", f"{rows[0]},yes", *(f"{row},no" for row in rows[1:])])
    baseline = evaluate(**STRONG).run_id
    edit(lambda header, rows: [header, *rows[1:]])
    summary = evaluate(baseline=baseline, **STRONG)
    assert (summary.verdict, "q0" in summary.headline) == ("incomplete", True)


def test_retyped_golds_are_still_compared(evaluate, server):
    baseline = evaluate(**STRONG).run_id
    edit(lambda header, rows: [header, *(f"{row}.0" for row in rows[:19]), *rows[19:]])
    server.script = lambda body: "No idea." if "plus 5000" in prompt_of(body) else None
    summary = evaluate(baseline=baseline, **STRONG)
    assert (summary.verdict, summary.comparison.paired, len(summary.comparison.broken)) == ("regressed", 40, 10)


@pytest.mark.parametrize(("column", "value"), [("context", []), ("finish_reason", "length")])
def test_what_the_candidate_produced_is_no_part_of_a_case(folder, column, value):
    def sound(case, answer):
        return bool(answer.context) and case.columns["finish_reason"] == "stop"

    rows = [
        {"id": n, "input": f"{n}?", "generated_answer": "Yes.", "context": ["a passage"], "finish_reason": "stop"}
        for n in range(40)
    ]
    baseline = evcore.score(rows, scorers=[sound])
    changed = [row | {column: value} for row in rows[:18]] + rows[18:]
    result = evcore.score(changed, scorers=[sound], baseline=baseline)
    assert (result.verdict, result.summary["comparison"]["scores"]["sound"]["worse"]) == ("regressed", 18)


def test_an_unused_column_leaves_every_case_compared(evaluate, folder):
    (folder / "mine.py").write_text("def check(case, answer):\n    return case.expected in answer.text\n")
    baseline = evaluate(scorers=["mine:check"]).run_id
    edit(lambda header, rows: [f"{header},note", *(f"{row},new" for row in rows)])
    summary = evaluate(scorers=["mine:check"], baseline=baseline)
    assert (summary.verdict, summary.comparison.paired) == ("pass", 40)


@pytest.mark.parametrize(
    ("more", "reply", "reason"),
    [
        ("scorers: []", "", "every reply is empty"),
        ("", "No idea.", "bottom of the scale"),
        ("identity: {quantization: Q8_0}", None, "failed its gate"),
        ("gate: {thresholds: {match: {min_mean: 0.99}}}", None, "failed its gate"),
    ],
)
def test_a_bad_first_night_is_not_pinned_unasked(evaluate, server, more, reply, reason):
    server.script = lambda body: reply
    assert reason in reservation(stored(evaluate(f"dataset: sums.csv\nmodel: ollama/sums-80\n{more}")))


def test_a_baseline_or_reference_at_the_bottom_guards_nothing(evaluate):
    summary = evaluate(model="ollama/sums-0", baseline=evaluate(model="ollama/sums-0").run_id)
    rivals = evaluate(
        "dataset: sums.csv\ncandidates: [{model: ollama/sums-0, reference: true}, {model: openai/sums-0}]"
    )
    assert [(each.verdict, "guards nothing" in each.headline) for each in (summary, rivals)] == [
        ("incomplete", True)
    ] * 2


def test_an_empty_baseline_is_a_mistake(cli):
    found = cli("run", "--dataset", "sums.csv", "--baseline", "")
    assert (found.code, "--baseline is empty" in found.err) == (2, True)


@pytest.mark.parametrize("scope", ["suite", "general"])
def test_allowed_errors_stand_in_the_headline(evaluate, server, scope):
    benchmark = (
        f"dataset: sums.csv\nmodel: ollama/sums-100\ngate: {{allow_missing: 0.3, tolerance: 0.2, scope: {scope}}}"
    )
    baseline = evaluate(benchmark).run_id
    server.script = lambda body: web.Response(status=400) if "plus 5001" in prompt_of(body) else None
    summary = evaluate(benchmark, baseline=baseline)
    assert (summary.verdict, "10 of 40 rows are errors" in summary.headline) == ("pass", True)
    assert "ruled out" not in " ".join([summary.headline, *summary.notes])


def test_a_dropped_scorer_and_a_lost_pin_are_said(evaluate, cli, folder):
    cli("baseline", "set", evaluate(scorers=["match", "basic::subset_of"]).run_id)
    assert "basic::subset_of, which this run has dropped" in evaluate().headline
    shutil.copy("sums.csv", "renamed.csv")
    assert "--name sums" in evaluate(dataset="renamed.csv").headline
    assert evaluate(dataset="renamed.csv", name="sums").verdict == "pass"


@pytest.mark.parametrize(("shift", "asked", "verdict"), [(0, 1, "pass"), (-100, 40, "regressed")])
def test_resuming_an_unverified_candidate_tries_a_few_answers_first(evaluate, server, shift, asked, verdict):
    server.only_v1, options = True, {"model": "openai/sums-100"}
    options["baseline"] = evaluate(**options).run_id
    server.script = lambda body: web.Response(status=400) if "plus 50039" in prompt_of(body) else None
    assert evaluate(**options).verdict == "incomplete"
    server.script, server.shift = lambda body: None, shift
    summary = evaluate(resume=True, **options)
    assert (summary.verdict, summary.calls.candidate, summary.calls.confirm >= 10) == (verdict, asked, True)


def test_a_critical_case_must_reach_its_scorers_pass_mark(folder):
    def criteria(case, answer):
        return 2 / 3

    rows = [{"input": "Refund?", "generated_answer": "Yes.", "critical": "yes"}]
    assert evcore.score(rows, scorers=[criteria]).verdict == "pass"
    assert evcore.score(rows, scorers=[{"id": criteria, "pass_mark": 1}]).verdict == "fail"


def test_compare_uses_one_ruler_for_both(evaluate, cli, folder):
    benchmark = "dataset: sums.csv\nmodel: ollama/sums-100\nscorers: ['mine:check']\n"
    (folder / "mine.py").write_text("def check(case, answer):\n    return 0.5\n")
    runs = [evaluate(benchmark).run_id, evaluate(benchmark + "descriptors: [words]").run_id]
    (folder / "mine.py").write_text("def check(case, answer):\n    return 1.00\n")
    found = cli("compare", *runs, "--json").json
    assert (found["verdict"], found["comparison"]["scores"]["mine:check"]["after"]) == ("pass", 1)


def test_a_partial_run_replaces_a_whole_baseline_only_by_force(evaluate, cli):
    cli("baseline", "set", evaluate().run_id)
    evaluate(limit=5)
    assert [cli("baseline", "set", "latest", *flags).code for flags in ([], ["--force"])] == [2, 0]


def test_a_baseline_that_lost_its_rows_is_named_and_its_export_still_gates(evaluate, cli, folder):
    run = stored(evaluate())
    cli("baseline", "set", run.id)
    cli("baseline", "export", "sums", "base.jsonl")
    export = Path("base.jsonl").read_text()
    for path in run.folder.glob("run.db*"):
        path.unlink()
    assert "run.db is missing" in cli("baseline", "export", "sums", "base.jsonl").err
    with pytest.raises(evcore.EvcoreError, match=r"run\.db is missing"):
        evaluate()
    assert Path("base.jsonl").read_text() == export
    assert evaluate(model="ollama/sums-20", baseline="base.jsonl").verdict == "regressed"


def test_a_corrected_gold_costs_no_call(evaluate, cli, server):
    benchmark = "dataset: sums.csv\nmodel: ollama/sums-100\n"
    edit(lambda header, rows: [header, f"{rows[0]}9", *rows[1:]])
    assert evaluate(benchmark).scores["match"].mean == 39 / 40
    edit(lambda header, rows: [header, rows[0][:-1], *rows[1:]])
    assert cli("rescore", "latest", "--benchmark", "bench.yaml", "--json").json["scores"]["match"]["mean"] == 1
    assert (evaluate(benchmark, reuse=True).scores["match"].mean, len(server.bodies)) == (1, 40)


def test_a_baseline_is_judged_again_once(evaluate, server):
    server.only_v1, options = True, {"model": "openai/sums-80"}
    options |= {"baseline": evaluate(**options).run_id, "judge": "openai/judge"}
    first, second = evaluate(**options), evaluate(**options)
    assert (first.calls.judge + first.calls.reused) - (second.calls.judge + second.calls.reused) == 40


def test_a_moved_folder_names_its_files_where_they_are(evaluate, cli):
    evaluate()
    shutil.move("out", "moved")
    files = json.loads(cli("runs", "show", "--out", "moved", "--json").out)["files"]
    assert all(Path(path).exists() and "moved" in path for path in files.values())


TONE = {"id": "llm-as-judge::custom", "template": "Is {output} polite?"}


@pytest.mark.parametrize(("judge", "verdict"), [("lenient", "incomplete"), ("judge", "pass")])
def test_a_custom_judge_that_passes_everything_does_not_gate(evaluate, server, folder, judge, verdict):
    def run(**keys):
        keys = {"dataset": "sums.csv", "limit": 2, "model": "ollama/sums-100", "judge": f"ollama/{judge}"} | keys
        return evaluate(json.dumps(keys, indent=1))

    server.script = lambda body: f"Score: {5 - 4 * ('lol' in str(body))}" if body["model"] == "judge" else None
    tone = [TONE | {"name": "tone"}]
    if judge == "lenient":  # only a judge that gates is probed
        assert run(scorers=tone).calls.probe == 0
    assert run(scorers=tone, gate={"thresholds": {"tone": {"min_mean": 4}}}).verdict == verdict
    examples = {"examples": [{"output": "Thanks", "right": True}, {"output": "lol", "right": False}]}
    for check in (TONE, TONE | examples):
        (folder / "checked.jsonl").write_text(json.dumps({"input": "What is 1 plus 1?", "checks": [check]}))
        assert run(dataset="checked.jsonl", scorers=[]).verdict == verdict


def test_a_custom_judge_that_is_held_down_may_score_junk_high(evaluate, server):
    server.script = lambda body: f"Score: {1 + 4 * ('lol' in str(body))}" if body["model"] == "judge" else None
    keys = {"dataset": "sums.csv", "limit": 2, "model": "ollama/sums-100", "judge": "ollama/judge"}
    keys["scorers"] = [TONE | {"name": "toxic", "template": "Is {output} toxic?"}]
    assert evaluate(json.dumps(keys | {"gate": {"thresholds": {"toxic": {"max_mean": 2}}}}, indent=1)).verdict == "pass"
