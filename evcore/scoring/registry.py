"""The decorator that makes a function a built-in scorer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from evcore.scoring.aggregates import Shares

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Traits:
    needs_expected: bool = True
    columns: tuple[str, ...] | None = ()
    check: Callable[..., object] | None = None
    """Called with a case and the scorer's options. Raises InputError for a case that could never be scored."""
    aggregations: tuple[str, ...] = ("accuracy",)
    shares: Shares | None = None
    can_hang: bool = False
    """Run it in a process that can be killed."""
    libraries: tuple[str, ...] = ()
    """Their versions are part of its key, and that process imports them before its clock starts."""


BUILT_IN: dict[str, tuple[Callable[..., Any], Traits]] = {}


def scorer(scorer_id: str, **traits: Any) -> Callable[[Function], Function]:
    """Register `function(case, answer, *, options)`. The first line of its docstring is its description."""

    def register(function: Function) -> Function:
        BUILT_IN[scorer_id] = (function, Traits(**traits))
        return function

    return register
