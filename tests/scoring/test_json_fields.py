import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evcore import Case
from evcore.benchmark import ScorerSpec
from evcore.errors import InputError
from evcore.scoring.scorers import build_scorer

A, B = {"sku": "a", "count": 1}, {"sku": "b", "count": 2}


def test_each_field_has_its_part(score):
    gold = {"total": 5, "due_date": "2026-01-31", "customer": {"name": "Åse", "vip": True}}
    reply = '```json\n{"customer": {"vip": 1, "name": "åse "}, "total": 5.0, "note": "extra"}\n```'
    found = score("json_fields", json.dumps(gold), reply)
    assert found.value == 0.5
    assert found.parts == {"total": 1, "due_date": 0, "customer.name": 1, "customer.vip": 0}
    assert found.reason == "due_date is missing; customer.vip is 1, not true"


@pytest.mark.parametrize(
    ("gold", "reply", "options", "value"),
    [
        ({"a": 5}, {"a": "5"}, {}, 0),
        ({"a": None}, {}, {}, 0),
        ({"a": None, "b": {}, "c": []}, {"a": None, "b": {}, "c": []}, {}, 1),
        ({"a": 1.1}, {"a": 1.11}, {"tolerance": 0.01}, 1),
        ({"a": "X"}, {"a": "x"}, {"ignore_case": False}, 0),
        ({"a": ["x", "y"]}, {"a": ["y", "x"]}, {}, 0),
        ({"a": ["x", "y"]}, {"a": ["y", "x"]}, {"ordered": False}, 1),
        ({"a": {"b": 1}}, {"a": 1}, {}, 0),
        ({"a": 1}, [{"a": 1}], {}, 0),
        ({"items": [A, B]}, {"items": [A]}, {}, 0.5),
        ({"items": [A]}, {"items": [A, B]}, {}, 0.5),
        ({"items": [A, B]}, {"items": [B, A]}, {}, 0),
        ({"items": [A, B]}, {"items": [B, A]}, {"ordered": False}, 1),
        ({"items": [A, B]}, {"items": [B]}, {"ordered": False}, 0.5),
    ],
)
def test_values(score, gold, reply, options, value):
    assert score("json_fields", json.dumps(gold), json.dumps(reply), **options).value == value


def test_a_lists_objects_share_their_paths_and_prose_has_no_field(score):
    gold = json.dumps({"items": [A, B]})
    assert score("json_fields", gold, gold.replace("2", "3")).parts == {"items[].sku": 1, "items[].count": 0.5}
    assert score("json_fields", gold, "Two items.").parts == {"items[].sku": 0, "items[].count": 0}


def test_a_gold_that_is_no_object_does_not_apply_and_a_broken_one_is_refused(score):
    assert not score("json_fields", "Oslo", "{}").applies
    for gold, message in (('{"a": ', "not valid JSON"), ('{"a":' * 101 + "1" + "}" * 101, "limit of 100")):
        with pytest.raises(InputError, match=message):
            build_scorer(ScorerSpec(id="json_fields")).admit(Case("1", "", gold))


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.text("ab", max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("xy", min_size=1, max_size=1), inner),
    max_leaves=6,
)


@given(VALUES, VALUES, st.booleans())
def test_an_object_is_right_for_itself_and_any_reply_gets_a_score(score, gold, other, ordered):
    gold, other = json.dumps({"a": gold}), json.dumps({"a": other})
    assert score("json_fields", gold, gold, ordered=ordered).value == 1
    assert 0 <= score("json_fields", gold, other, ordered=ordered).value <= 1


def test_the_deepest_gold_is_scored(score):
    deep = '{"a":' * 100 + "1" + "}" * 100
    assert score("json_fields", deep, deep).value == 1
