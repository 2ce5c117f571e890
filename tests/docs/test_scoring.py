"""The examples of checks.md, scorers.md and choosing.md, as they are written, with the test server's models."""

import json
import re
from pathlib import Path

import pytest

import evcore
from evcore.project.folders import TEMPLATE
from evcore.reporting.markdown import to_markdown
from tests.support.model_server import prompt_of

MODELS = {"llama3.2:1b": "sums-30", "llama3.2:3b": "sums-100", "qwen3:8b": "judge", "all-minilm": "embed"}


def blocks(page, language=r"\w+"):
    text = (TEMPLATE / "docs" / page).read_text()
    for shown, served in MODELS.items():
        text = text.replace(shown, served)
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture
def run(folder, server):
    """Writes the files that the pages name in their first lines. `replies` are by a word of the question."""
    for page in ("checks.md", "scorers.md", "choosing.md"):
        for block in blocks(page):
            if named := re.match(r"# (\w+\.\w+)\n", block):
                Path(named[1]).write_text(block)

    def run(benchmark=None, replies=None, **options):
        def script(body):
            if body["model"] != "judge":
                return next((text for word, text in (replies or {}).items() if word in prompt_of(body)), None)
            answer, criterion = (
                re.findall(rf"<{tag}>(.*?)</", prompt_of(body), re.DOTALL)[-1] for tag in ("output", "criterion")
            )
            wanted = [*re.findall('"(.*?)"', criterion), "sorry"][0]
            return "yes" if wanted.lower() in answer.lower() else "no"

        server.script = script
        return evcore.evaluate(benchmark, base_url=server.url, **options)

    return run


def test_a_suite_of_checks_passes_fails_and_knows_its_failures(run):
    good = {"mug": "Sorry! You get a refund.", "1042": '{"order": 1042, "status": "sent"}', "days": "30 days."}
    options = {"dataset": "support.yaml", "model": "ollama/sums-100", "judge": "ollama/judge"}
    first = run(replies=good, **options)
    assert first.verdict == "pass"
    scores = first.typed_summary.scores
    assert {name: (each.mean, each.scored, each.inapplicable) for name, each in scores.items()} == {
        "match": (1, 1, 2),
        "checks": (1, 2, 1),
    }

    wordy = good | {"mug": "Sorry! No refund, but a voucher." + " Bye." * 60}
    failing = run(replies=wordy, **options)
    assert failing.verdict == "fail"
    assert "Failed: not contains voucher; words at most 60" in failing.rows.iloc[0].tolist()
    assert run(replies=wordy, baseline=first, **options).verdict == "regressed"
    assert run(replies=wordy, baseline=failing, **options).verdict == "pass"
    curt = run(replies=good | {"mug": "A refund."}, baseline=failing, **options).typed_summary
    assert [(each.check, each.status) for each in curt.failed_checks] == [("rubric It apologises.", "broken")]


def test_checks_in_a_spreadsheet_and_in_ones_own_code(run):
    Path("cases.csv").write_text(blocks("checks.md", "csv")[0])
    summary = run(dataset="cases.csv", model="ollama/sums-100", replies={"mug": "A voucher."}).typed_summary
    assert summary.scores["checks"].breakdown.parts == {
        "contains refund": 0,
        "not contains voucher": 0,
        "not refusal": 1,
    }
    assert list(summary.scores) == ["checks"]
    Path("tone.jsonl").write_text(blocks("checks.md", "jsonl")[0])
    summary = run("tone.yaml", {"": "Done!"}, model="ollama/sums-100").typed_summary
    assert [each.check for each in summary.failed_checks] == ["calm most=0"]


def test_choosing_a_model(run):
    Path("questions.csv").write_text(Path("sums.csv").read_text())
    Path("choose.yaml").write_text(Path("choose.yaml").read_text().replace("judge", "sums-90"))
    result = run("choose.yaml")
    ranking = result.typed_summary.ranking
    assert [each.rank for each in ranking] == [1, 1, 1, 1, 5, 5]
    assert "ollama/sums-90 system 2" in [each.candidate for each in ranking]
    [chosen] = [each for each in ranking if each.chosen]
    assert chosen.usage["latency_ms"] == min(each.usage["latency_ms"] for each in ranking[:4])
    assert chosen.usage["cost"] == pytest.approx((12 * 0.1 + 6 * 0.4) / 1e6)
    assert "is the fastest of the 4 that tie for best by match" in to_markdown(result.typed_summary).split(">")[0]
    assert sum(each["chosen"] for each in result.summary["ranking"]) == 1

    for each in ranking:
        assert Path("out/runs", each.run_id, "summary.md").read_text().count("| ollama/sums-") == 6

    models = ["ollama/sums-30", "ollama/sums-100"]
    priced = [{"model": model, "prices": {"input": 1e6 * at, "output": 0}} for at, model in enumerate(models)]
    for options, costs in (({"model": models}, [None, None]), ({"candidates": priced}, [12, 0])):
        ranking = run(dataset="sums.csv", **options).typed_summary.ranking
        assert [(each.candidate, each.usage.get("cost")) for each in ranking] == [
            *zip(models[::-1], costs, strict=True)
        ]


def write_cases(path, rows):
    Path(path).write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def test_a_column_as_an_option(run):
    Path("mentions.csv").write_text("input,must_mention,order\nmug,refund,1.0\nlamp,,7\nsofa,,\n")
    summary = run("mentions.yaml", {"": "A refund for #110 and #7."}, model="ollama/sums-100").typed_summary
    assert {name: (each.mean, each.scored) for name, each in summary.scores.items()} == {
        "contains": (1, 1),
        "regex": (0.5, 2),
    }
    assert "No score applies to 1 case" in summary.headline


def test_a_classifier_beside_its_baseline(run):
    golds = {"card": "billing", "fee": "Billing", "parcel": "shipping", "box": "shipping"}
    Path("tickets.csv").write_text("input,expected\n" + "".join(f"{text},{gold}\n" for text, gold in golds.items()))
    options = {"dataset": "tickets.csv", "scorers": ["label"], "model": "ollama/sums-100"}
    before = run(replies=golds, **options)
    after = run(replies=golds | {"parcel": "billing", "box": "billing or shipping"}, baseline=before, **options)
    summary, markdown = after.typed_summary, to_markdown(after.typed_summary)
    assert summary.scores["label"].breakdown.confusion["shipping"] == {"(several)": 1, "billing": 1}
    assert summary.comparison.scores["label"].breakdown.macro_f1 == 1
    assert [(each.column, each.value) for each in summary.slices] == [("expected", "billing"), ("expected", "shipping")]
    assert "| billing | 2 | **1.000 -> 0.667** | 1.000 | **1.000 -> 0.800** |" in markdown
    assert "| shipping | **0 -> 1** | **2 -> 0** | **0 -> 1** |" in markdown


def test_the_verdict_names_the_field_that_broke(run):
    Path("invoices.jsonl").write_text(line := blocks("scorers.md", "jsonl")[0])
    gold = json.dumps(json.loads(line)["expected"])
    options = {"dataset": "invoices.jsonl", "scorers": ["json_fields"], "model": "ollama/sums-100"}
    before = run(replies={"": gold}, **options)
    after = run(replies={"": gold.replace("2026-03-01", "01/03/26")}, baseline=before, **options).typed_summary
    assert after.verdict == "regressed" and "due_date" in after.headline and "total" not in after.headline
    assert after.scores["json_fields"].breakdown.parts == {"vendor.name": 1, "total": 1, "due_date": 0}


def test_similar_is_remembered_recorded_and_replayed(run, server):
    Path("answers.csv").write_text("input,expected\nmug,a full refund today\nlamp,we send another\n")
    options = {"dataset": "answers.csv", "scorers": ["similar"], "model": "ollama/sums-100", "embedder": "ollama/embed"}
    replies = {"mug": "a full refund soon", "lamp": "we send another"}
    first = run(replies=replies, record=True, **options)
    assert first.rows["score:similar"].tolist() == [0.75, 1] and first.summary["calls"]["judge"] == 2
    asked = len(server.asked("embed"))
    assert run(replies=replies, **options).summary["scores"] == first.summary["scores"]
    assert len(server.asked("embed")) == asked
    server.stop()
    assert run(mock=True, out="elsewhere", **options).summary["scores"] == first.summary["scores"]
    server.start()


def test_a_dict_is_several_scores(run):
    Path("questions.csv").write_text("input\nmug\nlamp\n")
    summary = run("style.yaml", {"mug": "Please wait.", "lamp": "x" * 200}, model="ollama/sums-100").typed_summary
    assert {name: each.mean for name, each in summary.scores.items()} == {"polite": 0.5, "short": 0.5}
    assert summary.verdict == "fail" and "short" in summary.headline
