import shutil
from pathlib import Path

import pytest

from evcore.store.store import Store, new_run_id


def copy_of(summary, **changes):
    """A further run. With a stage it is unfinished."""
    store, run_id = Store(Path("out")), new_run_id()
    shutil.copytree(store.folder_of(summary.run_id), store.folder_of(run_id))
    (run := store.run(run_id)).save(id=run_id, **changes)
    if "stage" in changes:
        (run.folder / "summary.json").unlink()
    return run


def test_every_state_is_listed_and_a_damaged_run_hides_none(cli, evaluate):
    summary = evaluate()
    stopped, running, damaged = copy_of(summary, stage="answering"), copy_of(summary, stage="judging"), copy_of(summary)
    stopped.keep_only(range(7))
    running.claim()
    (damaged.folder / "run.json").write_text("{")
    listed = cli("runs", "--json")
    assert [row["status"] for row in listed.json] == ["damaged", "running", "interrupted", "finished"]
    assert damaged.id in listed.err
    assert "interrupted (answering, 7 of 40 answered)" in cli("runs").out
    assert cli("runs", "status", running.id[:-1], "--json").json["stage"] == "judging"
    assert len(cli("runs", "show", stopped.id, "--json").json["rows"]) == 7
    assert "--resume" in cli("runs", "show", stopped.id).out
    assert "has not asked" in cli("trace", stopped.id, "q9").err
    running.release()


def test_show_gives_aggregates_generations_and_rationales(cli, evaluate):
    evaluate(judge="ollama/judge")
    shown = cli("runs", "show", "latest", "--json").json
    assert shown["scores"]["match"]["aggregates"]["num_total"] == len(shown["rows"]) == 40
    assert shown["rows"][0]["reasons"]["llm-as-judge::base"] == "Checked the sum."
    text = cli("runs", "show", "latest", "--limit", 3).out
    assert text.count("Checked the sum.") == text.count("The sum is") == 3
    assert "num_correct" in text and "first 3 rows" in text


def test_answers_stay_text_in_the_terminal(cli, evaluate, server):
    server.script = lambda body: "[/bold]\x1b[2J51000"
    evaluate(limit=1)
    for command in (["runs", "show"], ["trace", "latest", "q0"]):
        assert "[/bold]51000" in cli(*command).out


def test_trace(cli, evaluate):
    evaluate(judge="ollama/judge", limit=3)
    assert "judge:" in cli("trace", "latest", "q1").out
    assert cli("trace", "latest", "q1", "--json").json["rows"][0]["answer"]["steps"][0]["kind"] == "llm"
    assert "Did you mean 'q1'" in cli("trace", "latest", "Q1").err


def test_prune_by_default_takes_only_what_is_both_old_and_surplus(cli, evaluate):
    summary = evaluate(limit=2)
    copies = [copy_of(summary, created="2020-01-01T00:00:00+00:00") for _ in range(11)]
    assert cli("runs", "prune", "--json").json["removed"] == [copies[0].id]
    assert cli("runs", "prune", "--older-than", 30, "--json").json["kept"] == 1


def test_prune_counts_by_benchmark_and_a_dry_run_removes_nothing(cli, evaluate):
    summary = evaluate(limit=2)
    copy_of(summary, benchmark="other"), copy_of(summary)
    ledger = Path("out/experiments.csv").read_bytes()
    planned = cli("runs", "prune", "--keep", 1, "--dry-run", "--json").json
    assert planned["removed"] == [summary.run_id] and len(cli("runs", "--json").json) == 3
    assert cli("runs", "prune", "--keep", 1, "--json").json == planned | {"dry_run": False}
    assert planned["freed_bytes"] > 0 and not Path("out/runs", summary.run_id).exists()
    assert Path("out/experiments.csv").read_bytes() == ledger


@pytest.mark.parametrize("marker", [True, False])
def test_prune_spares_what_is_needed(cli, evaluate, marker):
    summary = evaluate(limit=2)
    cli("baseline", "set", "latest")
    compared, rival, spare = copy_of(summary), copy_of(summary, candidate="rival"), copy_of(summary)
    damaged, running = copy_of(summary), copy_of(summary, stage="answering", baseline=compared.id)
    (damaged.folder / "run.json").write_text("{")
    running.claim()
    if not marker:
        Path("out/store.json").unlink()
    pruned = cli("runs", "prune", "--keep", 0, "--json").json
    running.release()
    assert pruned["removed"] == [spare.id]
    assert pruned["spared"].keys() == {summary.run_id, compared.id, rival.id, running.id}
    assert damaged.folder.exists()


def test_prune_takes_a_folder_without_a_manifest_unless_it_is_claimed_or_no_runs(cli, evaluate):
    summary = evaluate(limit=2)
    killed, starting = copy_of(summary), copy_of(summary)
    for run in (killed, starting):
        (run.folder / "run.json").unlink()
    starting.claim()
    Path("out/runs/notes").mkdir()
    planned = cli("runs", "prune", "--dry-run", "--json").json
    assert (planned["leftovers"], planned["freed_bytes"] > 0, killed.folder.exists()) == ([killed.id], True, True)
    assert f"Removed {killed.id}" in cli("runs", "prune").out
    starting.release()
    assert {path.name for path in Path("out/runs").iterdir()} == {summary.run_id, starting.id, "notes"}


def test_a_baseline_travels_as_a_file(cli, evaluate):
    benchmark = "name: adding\ndataset: sums.csv\nmodel: ollama/sums-80"
    first = evaluate(benchmark)
    assert cli("baseline", "set", "latest", "--json").json["benchmark"] == "adding"
    for name in ("adding", "bench.yaml", "latest"):
        assert cli("baseline", "export", name, "base.jsonl", "--json").json["run_id"] == first.run_id
    assert cli("baseline", "set", "base.jsonl", "--out", "ci").code == 0
    assert [row["run_id"] for row in cli("baseline", "--out", "ci", "--json").json] == [first.run_id]
    assert evaluate(benchmark, out="ci", model="ollama/sums-10").verdict == "regressed"
    assert cli("baseline", "unset", "bench.yaml").code == 0
    assert evaluate(benchmark).comparison is None


def test_an_export_overwrites_nothing_else_and_needs_a_whole_run(cli, evaluate):
    summary, before = evaluate(limit=2), Path("sums.csv").read_text()
    assert cli("baseline", "export", "latest", "sums.csv").code == 2
    assert Path("sums.csv").read_text() == before
    copy_of(summary, stage="answering")
    assert "not finished" in cli("baseline", "set", "latest").err
    assert "not finished" in cli("baseline", "export", "latest", "base.jsonl").err


def test_feedback_stays_with_the_text_that_earned_it(cli, evaluate):
    Path("prompts/terse").mkdir(parents=True)
    Path("prompts/terse/v1.md").write_text("Be brief.")
    Path("prompts/terse/v2.md").write_text("Be very brief.")
    evaluate("dataset: sums.csv\nmodel: ollama/sums-100\nprompt: terse@v1")
    assert "match 1.00" in cli("prompts", "show", "terse@v1", "--json").json["feedback"][0]["text"]
    changes = cli("prompts", "diff", "terse@v1", "terse").out
    assert "-Be brief.\n+Be very brief." in changes and "match 1.00" in changes

    Path("prompts/terse/v1.md").write_text("Be long.")
    shown = cli("prompts", "show", "terse@v1", "--json").json
    assert (len(shown["feedback"]), len(shown["feedback_on_other_texts"])) == (0, 1)
    listed = [
        (row["state"], len(row["feedback"])) for row in cli("prompts", "--json").json if row["prompt"] == "terse@v1"
    ]
    assert listed == [("current", 0), ("edited since", 1)]
