from hypothesis import given
from hypothesis import strategies as st

from evcore.cases import Case
from evcore.datasets.ids import with_ids

letters = st.sampled_from("ab")


def by_id(rows):
    cases = with_ids(Case("", text, gold, columns={"topic": topic}) for text, gold, topic in rows)
    return {case.id: (case.input, case.expected, case.columns["topic"]) for case in cases}


@given(st.lists(st.tuples(letters, letters, letters), max_size=12), st.randoms())
def test_repeats_stay_separate_and_reordering_changes_no_pairing(rows, random):
    assert list(by_id(rows).values()) == rows
    assert by_id(random.sample(rows, len(rows))) == by_id(rows)


def test_an_id_survives_edits_that_do_not_tell_it_from_another():
    before = by_id([("once", "1", "x"), ("twice", "1", "x"), ("twice", "2", "x")])
    after = by_id([("once", "9", "y"), ("twice", "1", "y"), ("twice", "2", "y")])
    assert list(before) == list(after)


def test_given_ids_are_kept_among_made_ones():
    cases = [Case("first", "q"), Case("", "q"), Case("last", "q")]
    assert [case.id for case in with_ids(iter(cases))] == ["first", *by_id([("q", None, "")]), "last"]


def test_cases_with_ids_stream():
    cases = iter([Case("1", "q"), Case("2", "q")])
    assert next(with_ids(cases)).id == "1"
    assert next(cases).id == "2"
