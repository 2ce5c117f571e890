"""Mathematical answers, compared by math-verify."""

import logging
import re
from typing import Any

from evcore.cases import Answer, Case, Score
from evcore.scoring.final import boxed
from evcore.scoring.registry import scorer

_PROSE_OR_DELIMITED = re.compile(r"(?<![\\{A-Za-z])[A-Za-z]{3}|[$\n#:]|\\[(\[]|\\boxed|\*\*")
_BARE_DOLLAR = re.compile(r"(?<!\\)\$")


@scorer("basic::regex_parser_math_response", can_hang=True, libraries=("math_verify",))
def math_response(case: Case, answer: Answer) -> Score:
    """The reply's final expression is mathematically equal to the gold."""
    from math_verify import verify

    # It warns that its own timeout is off. That one would count a hang as a wrong answer; ours leaves it unscored.
    logging.getLogger("math_verify").setLevel(logging.ERROR)
    golds = [found for gold in case.golds for found in _parse(_as_latex(gold))]
    if not golds:
        return Score(None, "the expected answer cannot be read as mathematics")
    text = answer.text.strip()
    given = _parse(text if _PROSE_OR_DELIMITED.search(text) else f"${text.rstrip('.')}$")
    if not given:
        return Score(0.0, "the reply has no final expression")
    equal = verify(golds, given, float_rounding=_decimals(golds), timeout_seconds=None)
    return Score(float(equal), f"the reply's final expression is {given[-1]!s:.80}")


def _parse(text: str) -> list[Any]:
    from math_verify import parse

    return list(parse(text, parsing_timeout=0))


def _as_latex(gold: str) -> str:
    """A gold may be bare, between dollar signs, or the end of a worked solution."""
    gold = boxed(gold) or gold.rpartition("#### ")[2].strip()
    return gold if len(_BARE_DOLLAR.findall(gold)) > 1 or gold.startswith((r"\(", r"\[")) else f"${gold.strip('$')}$"


def _decimals(golds: list[Any]) -> int:
    """Six places, and more for a gold so small that they would round it away."""
    sizes = [abs(gold) for gold in golds if getattr(gold, "is_Number", False) and gold.is_finite and gold]
    return 6 + max((len(str(int(1 / size))) - 1 for size in sizes if size < 1), default=0)
