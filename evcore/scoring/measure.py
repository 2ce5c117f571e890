"""What scorers and judges have in common."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from evcore.cases import Case, Score


@dataclass(frozen=True, kw_only=True)
class Measure:
    """It must survive cloudpickle and then need no file, because a cluster's workers share no disk with the flow."""

    name: str
    """What its score is called in rows, summaries and thresholds."""
    key: str
    """A hash of its code, options and prompt text."""
    scale: tuple[float, float] = (0, 1)
    needs_expected: bool = True
    columns: tuple[str, ...] | None = ()
    """The further columns that it reads. None where that is unknown."""
    check: Callable[[Case], object] | None = None
    """Raises InputError, before any model call, for a case that it could never score. The caller adds the place."""
    aggregate: Callable[[Iterable[Score]], dict[str, Any]] | None = None
    """Its figures beside the mean, from one pass over the scores that have a value."""


@dataclass(frozen=True)
class Listing:
    id: str
    provider: str
    description: str
    options: tuple[str, ...] = ()
