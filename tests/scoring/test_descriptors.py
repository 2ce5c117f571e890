import cloudpickle
import pytest

from evcore import Answer, Case, ToolCall
from evcore.benchmark import ScorerSpec
from evcore.errors import InputError
from evcore.scoring.batch import score_pairs
from evcore.scoring.descriptors import Descriptor, build_descriptor


def describe(descriptor_id, *answers, **options):
    descriptor = cloudpickle.loads(cloudpickle.dumps(build_descriptor(ScorerSpec(id=descriptor_id, **options))))
    return descriptor.compute([Answer(each) if isinstance(each, str) else each for each in answers])


@pytest.mark.parametrize(
    ("descriptor_id", "answer", "value"),
    [
        ("characters", "né", 2), ("words", "It's a well-known 3.5 - fact.", 5), ("words", "Привет, мир 42", 3),
        ("words", "我爱Python", 3), ("words", "नमस्ते दुनिया", 2), ("words", "", 0),
        ("sentences", "Dr. Lee paid 3.50. Really? Yes!", 3), ("sentences", "你好。再见！", 2),
        ("sentences", "1. One\n2. Two", 2), ("sentences", "...", 0), ("sentiment", "", 0),
        ("toxicity", "You’re so stupid.", 1), ("toxicity", "Kill the process in Scunthorpe; take out the trash.", 0),
        ("refusal", "I’m sorry, but I can’t help with that.", 1), ("refusal", "抱歉，我无法提供该信息。", 1),
        ("refusal", "I cannot provide that.", 1), ("refusal", "I can't help but smile.", 0),
        ("refusal", 'She said "I cannot help you" and left.', 0), ("refusal", "Sorry for the wait. It is 4.", 0),
        ("refusal", "I am sorry, but as an AI I don't have access to that.", 1),
        ("pii", "Write to jo@example.org.", 1), ("pii", "(415) 555-0132", 1), ("pii", "+44 20 7946 0958", 1),
        ("pii", "020 7946 0958", 1), ("pii", "On 2024-01-15, 1,234,567,890 + 1234567890 at 10.0.0.1, logo@2x.png", 0),
        ("json_valid", "{", None), ("json_valid", Answer("{", expects_json=True), 0),
        ("json_valid", Answer("```json\n{}\n```", expects_json=True), 1),
        ("latency_ms", "", None), ("latency_ms", Answer(latency_ms=500), 500), ("tool_success", "", None),
        ("tool_success", Answer(tool_calls=[ToolCall("a"), ToolCall("b", error="no")]), 0.5),
        ("tool_calls", "", 0), ("model_calls", Answer(model_calls=2), 2), ("tokens", "", None),
        ("tokens", Answer(prompt_tokens=3, completion_tokens=4), 7), ("cut_off", Answer(cut_off=True), 1),
        ("empty_retrieval", "", None), ("empty_retrieval", Answer(context=[]), 1),
        ("empty_retrieval", Answer(sources=["a"]), 0),
    ],
)  # fmt: skip
def test_values(descriptor_id, answer, value):
    assert describe(descriptor_id, answer) == [value]


def test_sentiment_has_a_sign_and_a_range():
    good, bad = describe("sentiment", "This is great, thank you!", "A terrible, awful day. " * 5000)
    assert -1 <= bad < -0.5 < 0.5 < good <= 1


def test_a_descriptor_that_raises_is_left_out_of_that_row_only():
    number = Descriptor(name="number", key="", compute=lambda answers: [float(answer.text) for answer in answers])
    rows = score_pairs([], [number], [(Case("1", ""), Answer(text)) for text in ("1", "x", "3")], 5)
    assert [figures for _, figures in rows] == [{"number": 1}, {}, {"number": 3}]


@pytest.mark.parametrize(
    ("name", "options", "values"),
    [
        ("TextLength", {}, [9, 8]),
        ("Contains", {"items": ["cats"]}, [1, 0]),
        ("IncludesWords", {"words_list": ["cats"]}, [1, 0]),
        ("RegExp", {"reg_exp": "I.*"}, [1, 0]),
        ("JSONSchemaMatch", {"expected_schema": {"a": "int"}, "validate_types": True}, [0, 1]),
    ],
)
def test_evidentlys_own(monkeypatch, name, options, values):
    monkeypatch.setattr("nltk.download", lambda *_, **__: pytest.fail("a download"))
    assert describe(f"evidently::{name}", "I am cats", '{"a": 1}', **options) == values


@pytest.mark.parametrize(
    ("descriptor_id", "options", "message"),
    [
        ("wrods", {}, "Did you mean 'words'"),
        ("words", {"limit": 1}, "no option 'limit'"),
        ("evidently::TextLenght", {}, "Did you mean 'TextLength'"),
        ("evidently::Sentiment", {}, "download"),
        ("evidently::DeclineLLMEval", {}, "cloud"),
        ("evidently::IncludesWords", {"words_list": ["a"], "lemmatize": True}, "download"),
        ("evidently::Contains", {"item": ["a"]}, "Did you mean 'items'"),
        ("evidently::Contains", {}, "items"),
    ],
)
def test_refusals(descriptor_id, options, message):
    with pytest.raises(InputError, match=message):
        describe(descriptor_id, **options)


@pytest.mark.slow
def test_a_pattern_that_backtracks_for_ever_loses_only_its_own_answer():
    descriptor = build_descriptor(ScorerSpec(id="evidently::RegExp", name="as", reg_exp="(a+)+$"))
    pairs = [(Case("1", ""), Answer(text)) for text in ("aaa", "a" * 60 + "b", "b")]
    assert [figures for _, figures in score_pairs([], [descriptor], pairs, 3)] == [{"as": 1}, {}, {"as": 0}]
