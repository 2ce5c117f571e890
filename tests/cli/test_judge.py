import json
import re
from pathlib import Path

import pytest

from tests.support.model_server import prompt_of

SAME = ("--scorer", "llm-as-judge::same")


@pytest.fixture
def check(cli, server):
    def check(*arguments, judge="judge"):
        return cli("judge", "check", *arguments, "--judge", f"ollama/{judge}", "--base-url", server.url, "--json")

    return check


def write_labelled(rights, wrongs, labels=("yes", "no"), header="generated_answer,label"):
    rows = [
        f"r{n},What is {n + 1000} plus 5000?,{n + 6000},It is {n + 6000 if n < rights else 7},{labels[n >= rights]}"
        for n in range(rights + wrongs)
    ]
    Path("rows.csv").write_text("\n".join([f"id,input,expected,{header}", *rows]))
    return "rows.csv"


def test_examples_are_made_from_an_unlabelled_dataset(check, cli, server):
    good = check("sums.csv", "--limit", 30)
    assert (good.code, good.json["rows"], good.json["figures"]["kappa"]["value"]) == (0, 30, 1)
    assert "FIT TO GATE" in good.err
    assert check("sums.csv", "--limit", 30).json["calls"] == {
        "candidate": 0,
        "judge": 0,
        "reused": 30,
        "probe": 0,
        "confirm": 0,
        "signature": 0,
    }
    lenient = check("sums.csv", *SAME, judge="lenient")
    assert (lenient.code, lenient.json["figures"]["false_passes"]["value"]) == (1, 1)


@pytest.mark.parametrize("labels", [("yes", "no"), ("TRUE", "false"), (1, 0), (5, 1), (4, 2.5), (4, '"2,5"')])
def test_labels_are_put_on_the_judges_scale(check, labels):
    result = check(write_labelled(10, 10, labels))
    assert (result.code, result.json["figures"]["agreement"]["value"]) == (0, 1)


def test_a_runs_own_rows_can_be_labelled_in_part(check):
    path = Path(write_labelled(10, 10, header="output,Mine"))
    path.write_text(path.read_text() + "\nopen,What is 1 plus 1?,2,2,")
    assert check(path, "--label", "mine").json["rows"] == 20


def test_passing_everything_is_unfit_where_most_answers_are_right(check):
    result = check(write_labelled(38, 2), judge="lenient")
    assert (result.code, result.json["figures"]["agreement"]["value"]) == (1, 0.95)
    assert result.json["misjudged"] == ["r38", "r39"]


def test_too_few_rows_and_unscored_rows_are_unfit(check, server):
    assert "too few" in check(write_labelled(1, 1)).json["headline"]
    server.script = lambda body: "No idea."
    result = check(write_labelled(10, 10), *SAME)
    assert (result.code, result.json["unscored"], result.json["figures"]["agreement"]) == (1, 20, None)


def test_a_judge_swapped_midway_gets_no_verdict(check, server):
    server.script = lambda body: setattr(server, "weights", "b")
    result = check("sums.csv", "--limit", 4)
    assert result.code == 3 and "changed" in result.err


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        ((5, 5, ("yes", "maybe")), [], "line 7: the label is 'maybe'"),
        ((5, 5, (5, 1)), SAME, "from 0 to 1"),
        ((5, 0), [], "both right and wrong"),
        ((5, 5), ["--label", "lable"], "Did you mean 'label'"),
        ((5, 5), ["--scorer", "match"], "no judge"),
        ((5, 5), ["--scorer", "llm-as-judge::pairwise"], "output_1"),
        ((5, 5), ["--scorer", "llm-as-judge::rubric"], "no criteria"),
        ((5, 5), [*SAME, "--scorer", "llm-as-judge::base"], "Choose one"),
    ],
)
def test_bad_input_is_refused_before_any_call(check, server, rows, flags, message):
    result = check(write_labelled(*rows), *flags)
    assert result.code == 2 and message in result.err
    assert not server.bodies


def test_a_benchmarks_own_judge_is_checked_on_its_examples(check):
    examples = "[{output: Thanks, right: true}, {output: Go away, right: false}]"
    judge = f"{{id: 'llm-as-judge::custom', name: tone, template: 'Kind? {{output}}', examples: {examples}}}"
    Path("b.yaml").write_text(f"dataset: sums.csv\nscorers: [match, {judge}]")
    result = check("--benchmark", "b.yaml", judge="lenient").json
    assert (result["judge"], result["rows"], result["fit"]) == ("tone", 2, False)
    assert "own examples" in result["labels"]


def test_pairs_are_asked_in_both_orders(check, server):
    pairs = [{"input": f"Q{n}", f"output_{1 + n % 2}": "superb", f"output_{2 - n % 2}": "awful"} for n in range(12)]
    Path("pairs.json").write_text(json.dumps([pair | {"label": 1 + n % 2} for n, pair in enumerate(pairs)]))
    server.script = lambda body: json.dumps(
        {"verdict": "A" if re.search("(?s)superb.*awful", prompt_of(body)) else "B"}
    )
    fair = check("pairs.json")
    assert (fair.code, fair.json["calls"]["judge"], fair.json["figures"]["position_bias"]["value"]) == (0, 24, 0)
    server.script = lambda body: '{"verdict": "A"}'
    for arguments in (["pairs.json"], ["sums.csv", "--scorer", "llm-as-judge::pairwise", "--limit", 12]):
        biased = check(*arguments, judge="lenient")
        assert (biased.code, biased.json["figures"]["ties"]) == (1, 12)
        assert biased.json["figures"]["position_bias"]["value"] == 1


def test_published_pairs_with_a_published_judges_choices(check, server, public_data):
    rows = [json.loads(line) for line in (public_data / "labelled.jsonl").read_bytes().splitlines()[:60]]

    def choose(body):
        prompt = prompt_of(body)
        for row in rows:
            for order, shown in enumerate([(1, 2), (2, 1)]):
                tagged = (f"<answer_{side}>{row[f'output_{n}']}<" for side, n in zip("ab", shown, strict=True))
                if all(text in prompt for text in tagged):
                    return json.dumps({"verdict": "AB"[shown.index(row["judges"]["LLaMA2"][order])]})
        return None

    server.script = choose
    figures = check(public_data / "labelled.jsonl", "--limit", 60).json["figures"]
    choices = [(row["judges"]["LLaMA2"], row["label"]) for row in rows]
    assert figures["agreement"]["value"] == pytest.approx(sum(both == [label] * 2 for both, label in choices) / 60)
    assert figures["position_bias"]["value"] == pytest.approx(sum(b - a for (a, b), _ in choices) / 60)


def test_a_runs_pass_rate_is_corrected(cli, check, evaluate):
    passed = evaluate(judge="ollama/judge", model="ollama/sums-50").scores["match"].mean
    path = Path(write_labelled(25, 20))
    path.write_text(path.read_text().replace("yes", "no", 5))  # it passes 5 of 25 wrong answers, and fails none
    result = cli("judge", "check", path, "--run", "latest", "--json")
    rate = result.json["pass_rate"]
    assert rate["judged"] == passed
    assert rate["corrected"]["value"] == pytest.approx((passed - 0.2) / 0.8)
    assert rate["corrected"]["low"] < rate["corrected"]["value"] < rate["corrected"]["high"]
    assert "Corrected for its errors" in result.err
    assert "was not graded by" in check(path, "--run", "latest", judge="lenient").err
    assert "has none" in check("sums.csv", "--run", "latest").err
