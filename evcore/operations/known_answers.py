"""Answers whose right verdict is known: read from labelled rows, or made from a dataset's golds."""

import re
from collections.abc import Iterable
from itertools import islice

import msgspec

from evcore.backends.reasoning import reply_from
from evcore.cases import Answer, Case, Record
from evcore.datasets.cells import column, plain
from evcore.datasets.roles import NAMES
from evcore.errors import InputError, suggest, within
from evcore.operations.score import given_answer
from evcore.project.prompts import as_text
from evcore.scoring.judges import probe
from evcore.scoring.judges.judge import Examiner, Judge
from evcore.scoring.judges.verdicts import Labels
from evcore.store.labels import Label

_LABEL_COLUMNS = ("label", "human_label", "human_score", "human", "correct")
_OUTPUT_COLUMNS = NAMES["output"][-1].split()
_PAIR_COLUMNS = ("output_1", "output_2")
_RIGHT = dict.fromkeys(("yes", "y", "true", "pass", "right", "correct", "good"), True)
_WORDS = _RIGHT | dict.fromkeys(("no", "n", "false", "fail", "wrong", "incorrect", "bad"), False)
_WINNERS = {"1": 1, "1.0": 1, "a": 1, "2": 0, "2.0": 0, "b": 0, "tie": 0.5}


class Known(Record):
    case: Case
    answer: Answer
    label: float
    """The score that the judge should give."""
    rival: Answer | None = None
    """The second answer of a pair."""


def holds_pairs(case: Case) -> bool:
    return all(_has(case, name) for name in _PAIR_COLUMNS)


def label_column(cases: Iterable[Case], named: str | None) -> str | None:
    """None where the rows have no answers or no labels. In JSON, a row without a label may lack the key too."""
    names: dict[str, str] = {}
    answered = False
    for case in cases:
        names |= {plain(name): name for name in case.columns}
        answered = answered or case.output is not None or holds_pairs(case) or _has(case, *_OUTPUT_COLUMNS)
    if named and plain(named) not in names:
        raise InputError(f"--label: there is no column '{named}'. {suggest(named, names.values())}")
    if named and not answered:
        raise InputError("Labelled rows need the column generated_answer, or output_1 and output_2.")
    found = (names[plain(name)] for name in ([named] if named else _LABEL_COLUMNS) if plain(name) in names)
    return next(found, None) if answered else None


def labelled(judge: Judge, cases: Iterable[Case], name: str, limit: int | None, source: str) -> list[Known]:
    """The first rows that have a label, with each label put on the judge's scale."""
    filled = [case for case in cases if column(case, name) is not None]
    texts = [as_text(column(case, name)).strip() for case in filled]
    binary = all(_number(text) in (0, 1, None) for text in texts)
    known = []
    for case, text in islice(zip(filled, texts, strict=True), limit):
        with within(f"{source}, {case.place}"):
            known.append(
                _pair(case, text) if judge.pairwise else Known(case, _answer(case), _score(judge, text, binary))
            )
    return known


def of_people(judge: Judge, labels: Iterable[Label]) -> list[Known]:
    """The answers that were labelled with `evcore label`."""
    known = (Known(label.case, label.answer, judge.scale[label.verdict == "right"]) for label in labels)
    return [] if judge.pairwise else [each for each in known if not judge.lacks_gold(each.case)]


def made(judge: Judge, cases: Iterable[Case], limit: int) -> list[Known]:
    low, high = judge.scale
    examples = probe.examples(judge, cases, limit * 2 if judge.pairwise else limit)
    if judge.pairwise:  # each pair comes both ways round, and the judge swaps them itself
        examples = [example for at, example in enumerate(examples) if at % 4 in (0, 3)]
    return [Known(each.case, each.answer, high if each.right else low, each.baseline) for each in examples]


def _score(judge: Judge, text: str, binary: bool) -> float:
    """`binary` says that the column's numbers are all 0 or 1, and so mean wrong or right on any scale."""
    (low, high), form = judge.scale, judge.inquiry.form if isinstance(judge, Examiner) else None
    own = {plain(name): value for name, value in form.values.items()} if isinstance(form, Labels) else {}
    if form and plain(text) in own and judge.scale == form.bounds:
        return own[plain(text)]
    value = _number(text)
    if (right := bool(value) if binary and value is not None else _WORDS.get(text.casefold())) is not None:
        return high if right else low
    if value is None or not low <= value <= high:
        raise InputError(f"the label is '{text[:40]}'. Write yes or no, or a score from {low:g} to {high:g}.")
    return value


def _pair(case: Case, text: str) -> Known:
    if text.casefold() not in _WINNERS:
        raise InputError(f"the label is '{text[:40]}'. Write 1 or 2 for the better output, or tie.")
    first, second = (Answer(reply_from(_text(case, name)).text) for name in _PAIR_COLUMNS)
    return Known(case, first, _WINNERS[text.casefold()], second)


def _answer(case: Case) -> Answer:
    output = _text(case, *_OUTPUT_COLUMNS) if case.output is None else case.output
    return given_answer(msgspec.structs.replace(case, output=output))


def _text(case: Case, *names: str) -> str:
    return "" if (cell := column(case, *names)) is None else as_text(cell)


def _has(case: Case, *names: str) -> bool:
    return not set(map(plain, case.columns)).isdisjoint(map(plain, names))


def _number(text: str) -> float | None:
    try:
        return float(re.sub(r",(?=\d\d?$)", ".", text))  # a decimal comma
    except ValueError:
        return None
