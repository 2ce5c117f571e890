"""Findings as sentences."""

from collections.abc import Mapping, Sequence

from evcore.summary import Check, Difference

_NAMED = 5


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else "")


def figure(value: float | None, apart_from: float | None = None) -> str:
    """Three digits, or as many as it takes to differ from the other number."""
    if value is None:
        return "unknown"
    digits = max(3, len(f"{abs(value):.0f}"))
    while apart_from is not None and digits < 12 and f"{value:.{digits}g}" == f"{apart_from:.{digits}g}":
        digits += 1
    return f"{value:,.{digits}g}"


def failed_check(check: Check) -> str:
    side = "below the minimum" if check.bound.startswith("min") else "above the maximum"
    value, limit = figure(check.value, check.limit), figure(check.limit, check.value)
    if check.bound.endswith("mean"):
        return f"The mean of {check.name} is {value}, {side} of {limit}."
    return f"{check.name} is {side} of {limit} on {counted(check.failed_rows, 'row')} (at worst {value})."


def regression(name: str, found: Difference, causes: Mapping[str, int]) -> str:
    mechanical = ", ".join(f"{count:,} {cause}" for cause, count in causes.items())
    return (
        f"{name} fell by {figure(-(found.delta or 0))}, from {figure(found.before)} to {figure(found.after)}: "
        f"{_flips(found, f' ({mechanical})' if mechanical else '')}."
    )


def open_question(name: str, found: Difference) -> str:
    advice = f"; about {counted(found.more_cases, 'more case')} would settle it" if found.more_cases else ""
    return f"Too few cases to tell whether {name} fell by more than {figure(found.tolerance)}: {_flips(found)}{advice}."


def no_regression(gating: Mapping[str, Difference]) -> str:
    """Speaks of the score that came closest to its tolerance."""
    name, found = min(gating.items(), key=lambda item: (item[1].low or 0) / item[1].tolerance)
    if found.could_miss and found.could_miss > found.tolerance:
        return (
            f"No case got worse in {name}, though {counted(found.pairs, 'case')} could have missed "
            f"a loss of up to {figure(found.could_miss)}."
        )
    return (
        f"No regression: {name} went from {figure(found.before)} to {figure(found.after)} on "
        f"{counted(found.pairs, 'case')}, and a loss beyond {figure(found.tolerance)} is ruled out."
    )


def _flips(found: Difference, causes: str = "") -> str:
    return f"{found.worse:,} of {counted(found.pairs, 'case')} got worse{causes} and {found.better:,} better"
