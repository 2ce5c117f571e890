from datetime import date
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet
import pytest

from evcore.datasets.cases import read_cases
from evcore.errors import InputError


@pytest.mark.parametrize(
    ("typed", "gold"),
    [
        ("1.10", "1.10"),
        ("1e3", "1e3"),
        ("0", "0"),
        ("false", "false"),
        ("null", None),
        ("[]", None),
        ('[1.50, "a"]', ["1.50", "a"]),
        ('[{"f": [1.5, true]}]', '[{"f":[1.5,true]}]'),
    ],
)
@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
def test_golds_are_the_text_that_was_typed(read, name, typed, gold):
    [case] = read(name, f'[{{"input": "q", "answer": {typed}}}]')
    assert case.expected == gold


@pytest.mark.parametrize("typed", ["007", "no", "True", "2024-01-02", "12:30", "0x1F", "1_000", ".inf"])
def test_yaml_retypes_no_gold(read, typed):
    [case] = read("a.yaml", f"- input: {typed}\n  answer: {typed}")
    assert (case.input, case.expected) == (typed, typed)


def test_further_columns_keep_their_json_values(read):
    [case] = read("a.jsonl", '{"id": 1, "input": "q", "version": 1.10, "weight": 0.5, "args": {"x": 1.10}, "gap": NaN}')
    assert case.columns == {"version": "1.10", "weight": 0.5, "args": {"x": 1.1}, "gap": None}


@pytest.mark.parametrize(
    ("name", "content", "places"),
    [
        ("a.json", '{"tags": [{"a": 1}], "cases": [{"input": "a"}, {"input": "b"}]}', ["item 1", "item 2"]),
        ("a.json", '{"input": "a"}\n{"input": "b"}\n', ["line 1", "line 2"]),
        ("a.jsonl", '\ufeff{"input": "a"}\r\n\r\n{"Input": "b"}', ["line 1", "line 3"]),
        ("a.jsonl", '[\n{"input": "a"},\n{"input": "b"}]', ["item 1", "item 2"]),
        ("a.yaml", "name: x\ntests:\n  - input: a\n\n  - input: b", ["line 3", "line 5"]),
        ("a.yaml", "---\ninput: a\n---\ninput: b\n---\n", ["line 2", "line 4"]),
    ],
)
def test_the_usual_shapes_load(read, name, content, places):
    assert [(case.input, case.place) for case in read(name, content)] == list(zip("ab", places, strict=True))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '[\n{"input": "a"},\n]', "line [23]: this is not valid JSON.*trailing commas"),
        ("a.json", '{"input": {"0": "a", "1": "b"}}', "holds no list of cases"),
        ("a.json", '{"train": [{"input": "a"}], "test": [{"input": "b"}]}', r"several lists of cases \(train, test\)"),
        ("a.json", '["a"]', "item 1: a case must be an object"),
        ("a.jsonl", '{"input": "a"}\n{"input": "b', "line 2: this is not valid JSON"),
        ("a.jsonl", '{"input": "a", "input": "b"}', "line 1: the key 'input' stands twice"),
        ("a.jsonl", '{"input": "\\ud83d"}', "line 1: .* half of a character"),
        (
            "a.csv",
            "messages\n\"[{'role': 'user', 'content': '\\ud83d'}]\"",
            "line 2: the messages are not a valid list",
        ),
        ("a.jsonl", '{"input": "a", "x": ' + "[" * 200 + "]" * 200 + "}", "line 1: .* nested deeper"),
        ("a.json", "[" * 100_000, "nested deeper"),
        ("a.jsonl", '{"input": ' + "9" * 5000 + "}", "line 1: a number has too many digits"),
    ],
    ids=lambda value: value[:30],
)
def test_broken_documents_are_refused(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    ("values", "gold"),
    [
        (pa.array([0.1], pa.float32()), "0.1"),
        (pa.array([float("nan")]), None),
        (pa.array([Decimal("1.10")]), "1.10"),
        (pa.array([date(2024, 1, 2)]), "2024-01-02"),
        (pa.array([1], pa.timestamp("ns")), "1970-01-01T00:00:00"),
        (pa.array([[1, 2]]), ["1", "2"]),
    ],
)
def test_parquet_values_become_text(tmp_path, values, gold):
    pyarrow.parquet.write_table(pa.table({"input": ["q"], "answer": values}), tmp_path / "a.parquet")
    assert next(read_cases(tmp_path / "a.parquet")).expected == gold
