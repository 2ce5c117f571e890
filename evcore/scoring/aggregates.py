"""The figures that stand beside a score's mean."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from statistics import median
from typing import Any

from evcore.cases import Score
from evcore.errors import InputError, suggest

AGGREGATIONS = ("accuracy", "average", "median", "weighted_average", "categorical_count")

Shares = Callable[[Score], dict[str, tuple[float, float]]]
"""A scorer's own figures: what one score adds to the numerator and the denominator of each."""


def aggregator(names: Sequence[str], shares: Shares | None = None) -> Callable[[Iterable[Score]], dict[str, Any]]:
    """One pass over the scores that have a value. A score's weight is its `details["weight"]`, or 1."""
    names = [names] if isinstance(names, str) else names
    if not isinstance(names, list | tuple):
        raise InputError(f"'aggregations' must be a list of {', '.join(AGGREGATIONS)}.")
    for name in names:
        if name not in AGGREGATIONS:
            meant = str(name).lower().replace("mean", "average").replace("avg", "average")
            raise InputError(f"There is no aggregation '{name}'. {suggest(meant, AGGREGATIONS)}")
    return partial(_aggregate, tuple(names), shares)


def _aggregate(names: tuple[str, ...], shares: Shares | None, scores: Iterable[Score]) -> dict[str, Any]:
    values: Counter[float] = Counter()
    labels: Counter[str] = Counter()
    ratios: defaultdict[str, list[float]] = defaultdict(lambda: [0, 0])
    for score in scores:
        if score.value is None:
            continue
        values[score.value] += 1
        if "categorical_count" in names:
            labels[score.label or f"{score.value:g}"] += 1
        parts = shares(score) if shares else {}
        if "weighted_average" in names:
            weight = score.details.get("weight", 1)
            parts["weighted_average"] = (score.value * weight, weight)
        for name, (part, whole) in parts.items():
            ratios[name][0] += part
            ratios[name][1] += whole

    count, total = values.total(), sum(value * times for value, times in values.items())
    mean = total / count if count else None
    figures: dict[str, dict[str, Any]] = {
        "accuracy": {"accuracy": mean, "num_correct": int(total) if total % 1 == 0 else total, "num_total": count},
        "average": {"average": mean},
        "median": {"median": median(values.elements()) if count and "median" in names else None},
        "weighted_average": {"weighted_average": None},
        "categorical_count": {"categorical_count": dict(sorted(labels.items()))},
    }
    asked = {key: figure for name in names for key, figure in figures[name].items()}
    return asked | {name: part / whole for name, (part, whole) in ratios.items() if whole}
