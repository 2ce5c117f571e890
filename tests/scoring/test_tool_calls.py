import pytest

from evcore import Answer, Case, ToolCall
from evcore.benchmark import ScorerSpec
from evcore.datasets.cases import read_cases
from evcore.errors import InputError
from evcore.scoring.scorers import build_scorer

A, B, CALC = ToolCall("search", {"q": "a"}), ToolCall("search", {"q": "b"}), ToolCall("calc", {"x": 1})


def expecting(cell):
    return Case("1", "", columns={"Expected Tools": cell})


@pytest.mark.parametrize(
    ("cell", "calls", "label"),
    [
        ("search", [A], None),
        ("calc, search", [A, CALC], None),
        ("get-time \n search", [A, ToolCall("get-time")], None),
        ('["search", "calc"]', [A], "missing call"),
        ("search(a), search(a)", [A, A], None),
        ("search(a), search(a)", [A], "missing call"),
        ('search(q="A")\ncalc(x=1.0)', [CALC, A], None),
        ('[search(q="a")]', [B], "wrong arguments"),
        ("calc(x=true)", [CALC], "wrong arguments"),
        ("calc()", [CALC], "wrong arguments"),
        ("calc(x=1, y=2)", [CALC], "wrong arguments"),
        ("refund(id=1)", [ToolCall("delete", {"id": 1})], "wrong tool"),
        ("search, search(q='a')", [A, B], None),
        ('search(q={"any_of": [a, b]}, n={"any_of": [5], "optional": true})', [B], None),
        ("[]", [], None),
        ([], [A], "extra call"),
        ({"name": "search", "arguments": {"q": {"any_of": ["a", "b"]}}}, [B], None),
        ([{"name": "search", "arguments": {"q": "a", "n": {"any_of": [5], "optional": True}}}], [A], None),
        ([{"type": "function", "function": {"name": "calc", "arguments": '{"x": 1}'}}], [CALC], None),
        ('[{"name": "search", "inputParameters": {"q": "a"}}]', [B], "wrong arguments"),
        ([{"name": "search", "input_parameters": None, "output": "x"}], [B], None),
        ([{"search": {"q": "a"}}], [A], None),
        ([{"web.search": {"q": ["New York, NY"], "n": [5, ""]}}], [ToolCall("web_search", {"q": "new york ny"})], None),
        ([{"search": {"q": ["-1.5"]}}], [ToolCall("search", {"q": "15"})], "wrong arguments"),
    ],
)
def test_calls(score, cell, calls, label):
    result = score("tool_calls", expecting(cell), Answer(tool_calls=calls))
    assert (result.value, result.label) == (label is None, label)


def test_order_and_names_only(score):
    row, answer = expecting("calc(x=2), search(a)"), Answer(tool_calls=[B, CALC])
    assert score("tool_calls", row, answer, names_only=True).value == 1
    assert score("tool_calls", row, answer, names_only=True, ordered=True).label == "wrong order"


@pytest.mark.parametrize("cell", ["lookup", "[]"])
@pytest.mark.parametrize("text", ['{"name": "lookup", "arguments": {}}', "<tool_call>lookup", '[lookup(q="a")]'])
def test_a_call_left_in_the_text_is_diagnosed(score, cell, text):
    result = score("tool_calls", expecting(cell), text)
    assert (result.value, result.label) == (0, "unparsed tool call")


@pytest.mark.parametrize(
    "cell", ["", "look it up", '[{"name": "a"', [{"name": "a", "argumnts": {"x": 1}}], 5, "f(g())"]
)
def test_unreadable_cells_are_refused(cell):
    with pytest.raises(InputError):
        build_scorer(ScorerSpec(id="tool_calls")).check(expecting(cell))


DEEP = '{"q": ' + "[" * 600 + "]" * 600 + "}"


@pytest.mark.parametrize(
    "cell", [f'{{"search": {DEEP}}}', [{"name": "search", "arguments": DEEP}]], ids=["cell", "inner"]
)
def test_deep_nesting_is_refused(cell):
    with pytest.raises(InputError, match="nested deeper"):
        build_scorer(ScorerSpec(id="tool_calls")).check(expecting(cell))


def test_an_ordinary_gold_is_not_taken_for_a_tools_name(score):
    assert score("tool_calls", "Paris", "Paris").value is None


def accepted(value, turn):
    """One of the calls' arguments that BFCL's lists accept."""
    if isinstance(value, dict):
        chosen = {key: values[turn % len(values)] for key, values in value.items()}
        return {key: accepted(each, turn) for key, each in chosen.items() if each != ""}
    return [accepted(each, turn) for each in value] if isinstance(value, list) else value


def test_bfcl(score_all, published, public_data):
    right, wrong = [], []
    for row, case in zip(published("bfcl"), read_cases(public_data / "bfcl.jsonl"), strict=True):
        for turn in range(12):
            calls = [
                ToolCall(name, accepted(spec, turn)) for each in row["ground_truth"] for name, spec in each.items()
            ]
            right.append((case, Answer(tool_calls=calls[:: 1 if turn % 2 else -1])))
        spoiled = [[*calls, ToolCall(row["function"][0]["name"])]]
        for first in calls[:1]:
            spoiled += [calls[1:], [*calls, first], [ToolCall("other", first.arguments), *calls[1:]]]
            spoiled += [[ToolCall(first.name, first.arguments | {key: "?"}), *calls[1:]] for key in first.arguments]
        wrong += [(case, Answer(tool_calls=each)) for each in spoiled]
    assert {each.value for each in score_all("tool_calls", right)} == {1}
    assert {each.value for each in score_all("tool_calls", wrong)} == {0}
