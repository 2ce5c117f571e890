import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.model_server import MODELS, write_sums

LISTINGS = ["datasets", "benchmarks", "runs", "baseline", "prompts", "scorers", "providers"]


def test_listings_load_nothing_heavy_and_create_nothing(folder, server):
    commands = [[name] for name in LISTINGS] + [["models", "--base-url", server.url], ["runs", "prune"]]
    program = f"""
import sys
from evcore.cli import build_parser, main
build_parser().format_help()
assert not {{"httpx", "aiohttp", "rich"}} & sys.modules.keys()
assert not any(main(command) for command in {commands})
assert not {{"prefect", "evidently", "pandas", "numpy"}} & sys.modules.keys()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [path.name for path in folder.iterdir()] == ["sums.csv"]


@pytest.mark.parametrize("group", LISTINGS[:5])
def test_a_bare_group_lists(cli, group):
    assert cli(group, "--json").json == cli(group, "list", "--json").json
    assert cli(group, "--out", "elsewhere").out.strip()


def test_flags_before_the_subcommand_count(cli):
    assert cli("datasets", "--out", "other", "--json", "register", "sums.csv").json["cases"] == 40
    assert not Path("out").exists()


def test_new_content_is_a_new_version(cli, folder):
    assert "sums@v1 is registered" in cli("datasets", "register", "sums.csv").out
    assert "sums@v1 is unchanged" in cli("datasets", "register", "sums.csv").out
    write_sums(folder / "sums.csv", 12)
    cli("datasets", "register", "sums.csv")
    assert [(row["version"], row["cases"]) for row in cli("datasets", "--json").json] == [(2, 12)]
    assert len(cli("datasets", "show", "sums@v1", "--json").json["rows"]) == 40
    assert "and 2 more" in cli("datasets", "show", "sums").out


def test_a_url_is_registered_without_its_token(cli, server):
    server.pages["/cases.json"] = [{"Frage": "Why?", "answer": "So."}]
    url = f"{server.url}/cases.json?token=hush"
    registered = cli("datasets", "register", url, "--name", "why", "--column", "input=Frage", "--json")
    assert registered.json["source"] == f"{server.url}/cases.json"
    assert cli("datasets", "show", "why", "--json").json["rows"][0]["input"] == "Why?"


def test_a_dataset_may_share_its_name_with_a_folder(cli, evaluate):
    cli("datasets", "register", "sums.csv", "--name", "data")
    assert evaluate(dataset="data").cases == 40


def test_removing_a_dataset_harms_no_run(cli, evaluate):
    evaluate()
    assert cli("datasets", "remove", "sums@v1").code == 2
    assert cli("datasets", "remove", "sums").code == 0
    assert cli("datasets", "--json").json == []
    assert len(cli("runs", "show", "--json").json["rows"]) == 40


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("datasets register none.csv", "No file or registered dataset"),
        ("datasets register sums.csv --name a@v2", "--name takes"),
        ("datasets register sums.csv --column inptu=x", "Did you mean 'input'"),
        ("datasets register sums.csv --column input", "PART=COLUMN"),
        ("datasets show none", "No registered dataset"),
        ("benchmarks register none.yaml", "none.yaml"),
        ("benchmarks show basic", "Did you mean 'basics'"),
        ("benchmarks remove basics", "because the file"),
        ("models olama", "Did you mean 'ollama'"),
        ("models openai", "needs an address"),
        ("runs show", "No run 'latest'"),
        ("baseline unset basics", "No baseline is pinned"),
        ("baseline set none.jsonl", "No baseline file"),
        ("prompts show agnt", "No prompt 'agnt'"),
        ("push", "EVIDENTLY_URL"),
        ("init sums.csv", "in the way"),
    ],
)
def test_bad_input_gets_one_message(cli, command, message):
    refused = cli(*command.split())
    assert (refused.code, refused.out) == (2, "")
    assert message in refused.err


def test_a_benchmark_is_registered_by_its_name_and_edits_are_seen(cli, evaluate):
    Path("file.yaml").write_text("name: adding\ndataset: sums.csv\nmodel: ollama/sums-80")
    assert cli("benchmarks", "register", "file.yaml", "--json").json["name"] == "adding"
    Path("file.yaml").write_text(Path("file.yaml").read_text() + "\nlimit: 5")
    assert evaluate("adding").cases == 5
    assert "limit: 5" in cli("benchmarks", "show", "adding").out

    Path("other.yaml").write_text("name: adding\ndataset: sums.csv")
    assert "already registered" in cli("benchmarks", "register", "other.yaml").err
    Path("file.yaml").unlink()
    listed = {row["name"]: row for row in cli("benchmarks", "--json").json}
    assert "error" in listed["adding"] and "error" not in listed["basics"]
    assert cli("benchmarks", "remove", "adding").code == 0
    assert "adding" not in cli("benchmarks").out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("scorrers: [match]", "scorers"),
        ("scorers: [mtach]", "Did you mean 'match'"),
        ("dataset: gone.csv", "neither a file"),
        ("prompt: none", "No prompt"),
        ("dataset: sums.csv\ncolumns: {input: Frage}", "no column 'Frage'"),
    ],
)
def test_a_faulty_benchmark_is_not_registered(cli, text, message):
    Path("bad.yaml").write_text(text)
    assert message in cli("benchmarks", "register", "bad.yaml").err
    assert not Path("out").exists()


def test_showing_a_benchmark_hides_its_secrets(cli):
    app = "{url: 'http://127.0.0.1:1/ask?key=hush', headers: {Authorization: hush}}"
    Path("app.yaml").write_text(f"dataset: http://127.0.0.1:1/d.csv?t=hush\napp: {app}\ncandidates: [{{app: {app}}}]")
    for flags in ([], ["--json"]):
        shown = cli("benchmarks", "show", "app.yaml", *flags).out
        assert "Authorization" in shown and "hush" not in shown


def test_the_schema_is_the_published_one(cli):
    published = Path(__file__).parents[2] / "docs" / "benchmark.schema.json"
    assert json.loads(cli("benchmarks", "schema").out) == json.loads(published.read_text())


def test_scorers_include_a_benchmarks_own(cli):
    Path("b.yaml").write_text("scorers: [match, {id: 'llm-as-judge::custom', name: tone, template: 'Kind? {output}'}]")
    listed = {row["id"]: row for row in cli("scorers", "--benchmark", "b.yaml", "--json").json}
    kinds = [listed[name]["kind"] for name in ("match", "llm-as-judge::base", "words", "tone")]
    assert kinds == ["scorer", "judge", "descriptor", "judge"]
    assert (listed["tone"]["provider"], listed["match"]["provider"]) == ("b", "evcore")
    assert all(row["description"] for row in listed.values())


def test_models_and_providers(cli, server):
    assert "ollama/judge:latest" in cli("models", "--base-url", server.url).out
    offered = cli("models", "openai", "--base-url", server.url, "--json").json
    assert {row["model"] for row in offered} == {f"openai/{name}" for name in MODELS}
    providers = {(row["kind"], row["name"]) for row in cli("providers", "--json").json}
    assert {("backend", "llamastack"), ("dataset", "url"), ("scoring", "basic")} <= providers


@pytest.mark.parametrize(
    ("cases", "scorers"), [("input,checks\nHi,contains: x\n", ""), ("input,expected\nHi,a\nHo,b\n", "scorers: [label]")]
)
def test_a_benchmark_whose_scorers_follow_from_its_dataset_can_be_registered(cli, cases, scorers):
    Path("own.csv").write_text(cases)
    Path("own.yaml").write_text(f"dataset: own.csv\n{scorers}")
    assert cli("benchmarks", "register", "own.yaml").code == 0
