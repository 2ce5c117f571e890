"""Objects, field by field."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from pydantic import NonNegativeFloat

from evcore.cases import Answer, Case, Score
from evcore.datasets.cells import structured
from evcore.datasets.values import json_value
from evcore.errors import InputError
from evcore.project.prompts import as_text
from evcore.scoring.measure import NotApplicableError
from evcore.scoring.registry import scorer
from evcore.text.json import json_in
from evcore.text.words import fold

_MISSING = object()
_MOST_TOLD = 5

Field = tuple[str, str]
"""Its path, and what is wrong with it, if anything."""


def _golds(case: Case, **_: object) -> list[Any]:
    golds = [json_value(structured(gold)) for gold in case.golds]  # which refuses deep nesting
    for gold in golds:
        if isinstance(gold, str) and gold.lstrip().startswith("{"):
            raise InputError(f"the expected answer is not valid JSON: {gold:.60}")
    if not (objects := [gold for gold in golds if _has_fields(gold)]):
        raise NotApplicableError("the expected answer is no JSON object with fields.")
    return objects


@scorer("json_fields", check=_golds, aggregations=(), pass_mark=1)
def json_fields(
    case: Case, answer: Answer, *, tolerance: NonNegativeFloat = 0, ignore_case: bool = True, ordered: bool = True
) -> Score:
    """The share of the gold object's fields, nested ones too, that the reply's JSON has right."""
    reply = json_in(answer.text)
    fault = "the reply holds no JSON" * (reply is None)
    rules = _Rules(tolerance, ignore_case, ordered)
    fields = max(([*rules.fields("", gold, reply)] for gold in _golds(case)), key=_share)
    by_path = defaultdict(list)
    for field in fields:
        by_path[field[0]].append(field)
    wrong = [f"{path} {why}" for path, why in fields if why]
    told = "; ".join(wrong[:_MOST_TOLD]) + f"; and {len(wrong) - _MOST_TOLD:,} more" * (len(wrong) > _MOST_TOLD)
    return Score(_share(fields), fault or told, parts={path: _share(found) for path, found in by_path.items()})


@dataclass(frozen=True)
class _Rules:
    tolerance: float
    ignore_case: bool
    ordered: bool

    def fields(self, path: str, gold: Any, given: Any) -> Iterator[Field]:
        """A list's objects share their paths, as in `items[].price`. A list of plain values is one field."""
        if not _has_fields(gold):
            yield path, "" if self._same(gold, given) else _fault(gold, given)
        elif isinstance(gold, dict):
            for name, value in gold.items():
                inner = given.get(name, _MISSING) if isinstance(given, dict) else _MISSING
                yield from self.fields(f"{path}.{name}" if path else name, value, inner)
        else:
            yield from self._items(f"{path}[]", gold, given if isinstance(given, list) else [])

    def _items(self, path: str, golds: list[Any], given: list[Any]) -> Iterator[Field]:
        partners = dict(enumerate(given)) if self.ordered else self._paired(golds, given)
        for at, gold in enumerate(golds):
            yield from self.fields(path, gold, partners.get(at, _MISSING))
        for _ in given[len(golds) :]:
            yield from ((name, "is in an item too many") for name, _ in self.fields(path, golds[-1], _MISSING))

    def _paired(self, golds: list[Any], given: list[Any]) -> dict[int, Any]:
        """The best fits first, so that one missing item does not shift the others."""
        fits = sorted(
            (-_share([*self.fields("", gold, item)]), at, other)
            for at, gold in enumerate(golds)
            for other, item in enumerate(given)
        )
        partners, taken = {}, set()
        for _, at, other in fits:
            if at not in partners and other not in taken:
                partners[at] = given[other]
                taken.add(other)
        return partners

    def _same(self, gold: Any, given: Any) -> bool:
        if isinstance(gold, str) and isinstance(given, str):
            return fold(gold) == fold(given) if self.ignore_case else gold == given
        if {type(gold), type(given)} <= {int, float}:
            return abs(Decimal(str(gold)) - Decimal(str(given))) <= Decimal(str(self.tolerance))
        if isinstance(gold, list) and isinstance(given, list) and len(gold) == len(given):
            if not self.ordered:
                gold, given = (sorted(items, key=_order) for items in (gold, given))
            return all(map(self._same, gold, given))
        return type(gold) is type(given) and gold == given


def _order(value: Any) -> tuple[float, str]:
    return (value, "") if type(value) in (int, float) else (0, fold(as_text(value)))


def _has_fields(value: Any) -> bool:
    return any(map(_has_fields, value)) if isinstance(value, list) else isinstance(value, dict) and bool(value)


def _share(fields: list[Field]) -> float:
    return sum(not why for _, why in fields) / len(fields)


def _fault(gold: Any, given: Any) -> str:
    return "is missing" if given is _MISSING else f"is {_shown(given)}, not {_shown(gold)}"


def _shown(value: Any) -> str:
    return as_text([value])[1:-1][:60]
