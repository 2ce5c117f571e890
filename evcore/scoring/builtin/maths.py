"""Mathematical answers, compared by math-verify."""

import logging
import re
from typing import Any

from evcore.cases import Answer, Case, Score
from evcore.scoring.registry import scorer
from evcore.text.algebra import equal_formulas
from evcore.text.final import boxed
from evcore.text.formulas import answers_in_numbers, delimited, final_formula, is_number, latex_signs
from evcore.text.golds import mismatch

_BARE_DOLLAR = re.compile(r"(?<!\\)\$")
_DELIMITED = re.compile(r"\$([^$\n]+)\$")
_ROUNDED = re.compile(r"\d\.\d{5}")


def _plainly(case: Case, answer: Answer) -> Score | None:
    """Where the gold and the reply's answer are plain numbers or simple formulas, no algebra is needed."""
    golds = [boxed(gold) or gold.rpartition("#### ")[2] for gold in case.golds]
    if not (all(map(is_number, golds)) and answers_in_numbers(answer.text)):
        return _by_value(golds, answer.text)
    why = mismatch(golds, answer.text, case.input)
    rounded = why and any(map(_ROUNDED.search, (answer.text[-200:], *golds)))
    if rounded and not mismatch(golds, answer.text, case.input, tolerance=1e-6):
        return None  # math-verify takes 0.333333 for 1/3
    return Score(0.0, why) if why else Score(1.0)


def _by_value(golds: list[str], reply: str) -> Score | None:
    if not (given := final_formula(delimited(reply))):
        return None
    bare = [_DELIMITED.fullmatch(_as_latex(gold)) for gold in golds]
    equal = [gold and equal_formulas(gold[1], given) for gold in bare]
    return None if None in equal and not any(equal) else _scored(any(equal), given)


def _scored(equal: bool, given: object) -> Score:
    return Score(float(equal), f"the reply's final expression is {given!s:.80}")


@scorer("basic::regex_parser_math_response", can_hang=True, quick=_plainly, libraries=("math_verify",))
def math_response(case: Case, answer: Answer) -> Score:
    """The reply's final expression is mathematically equal to the gold."""
    if settled := _plainly(case, answer):
        return settled
    from math_verify import verify

    # It warns that its own timeout is off. That one would count a hang as a wrong answer; ours leaves it unscored.
    logging.getLogger("math_verify").setLevel(logging.ERROR)
    golds = [found for gold in case.golds for found in _parse(_as_latex(gold))]
    if not golds:
        return Score(None, "the expected answer cannot be read as mathematics")
    given = _parse(delimited(answer.text))
    if not given:
        return Score(0.0, "the reply has no final expression")
    # math-verify would take the 0 of 2x + y = 0 for its answer, as it rightly takes the 4 of x = 4.
    unsolved = _is_unsolved(given[0]) and all(getattr(gold, "is_number", True) for gold in golds)
    equal = not unsolved and verify(golds, given, float_rounding=_decimals(golds), timeout_seconds=None)
    return _scored(equal, given[-1])


def _parse(text: str) -> list[Any]:
    from math_verify import parse

    return list(parse(text, parsing_timeout=0))


def _is_unsolved(given: Any) -> bool:
    return bool(getattr(given, "is_Equality", False) and given.lhs.is_Add and given.lhs.free_symbols)


def _as_latex(gold: str) -> str:
    """A gold may be bare, between dollar signs, or the end of a worked solution."""
    gold = latex_signs(boxed(gold) or gold.rpartition("#### ")[2].strip())
    return gold if len(_BARE_DOLLAR.findall(gold)) > 1 or gold.startswith((r"\(", r"\[")) else f"${gold.strip('$')}$"


def _decimals(golds: list[Any]) -> int:
    """Six places, and more for a gold so small that they would round it away."""
    sizes = [abs(gold) for gold in golds if getattr(gold, "is_Number", False) and gold.is_finite and gold]
    return 6 + max((len(str(int(1 / size))) - 1 for size in sizes if size < 1), default=0)
