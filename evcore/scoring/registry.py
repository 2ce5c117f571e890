"""The one list of scorers, judges and descriptors. Each is a function, with its options as keyword-only parameters."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Literal, TypeVar

from evcore.errors import InputError, suggest
from evcore.project.sources import code_digest
from evcore.scoring import builtin
from evcore.scoring.aggregates import Shares

Kind = Literal["scorer", "judge", "descriptor"]
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Registered:
    """The fields after the description are a scorer's. A descriptor has a pass mark where it says yes or no."""

    function: Callable[..., Any]
    description: str = ""
    needs_expected: bool = True
    columns: tuple[str, ...] | None = ()
    check: Callable[..., object] | None = None
    """Called with a case and the scorer's options. Raises InputError for a case that could never be scored."""
    aggregations: tuple[str, ...] = ("accuracy",)
    shares: Shares | None = None
    pass_mark: float | None = None
    can_hang: bool = False
    """Run it in a process that can be killed."""
    quick: Callable[..., Any] | None = None
    """Scores the easy pairs without that process, and gives None for the rest."""
    libraries: tuple[str, ...] = ()
    """Their versions are part of its key, and that process imports them before its clock starts."""


_ENTRIES: dict[Kind, dict[str, Registered]] = {"scorer": {}, "judge": {}, "descriptor": {}}


def _register(kind: Kind, id: str, description: str = "", **traits: Any) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        _ENTRIES[kind][id] = Registered(function, description or (function.__doc__ or "").partition("\n")[0], **traits)
        return function

    return register


scorer = partial(_register, "scorer")
"""Marks a function of a case and its answer that gives a score."""
judge = partial(_register, "judge")
"""Marks a function that describes a judge."""
descriptor = partial(_register, "descriptor")
"""Marks a function of an answer that gives a figure, or None where it does not apply."""

built_in_digest = cache(code_digest)
"""A user's code may be edited while this process lives, and so is hashed each time. Ours is not."""


@cache
def registered() -> dict[Kind, dict[str, Registered]]:
    for module in pkgutil.iter_modules(builtin.__path__):
        importlib.import_module(f"{builtin.__name__}.{module.name}")
    importlib.import_module("evcore.scoring.judges.catalog")
    return _ENTRIES


def kind_of(id: str) -> Kind | None:
    return next((kind for kind, entries in registered().items() if id in entries), None)


def look_up(kind: Kind, id: str) -> Registered:
    if id in registered()[kind]:
        return _ENTRIES[kind][id]
    if kind == "descriptor":
        hint = f"{suggest(id, _ENTRIES[kind])} Name one of Evidently's as evidently::ClassName."
    elif id in _ENTRIES["descriptor"]:
        hint = "It is a descriptor: name it under a benchmark's `descriptors` or thresholds."
    else:
        known = [*_ENTRIES["scorer"], *_ENTRIES["judge"]]
        meant = next((name for name in known if name.endswith(f"::{id}")), id)
        hint = f"{suggest(meant, known)} Name one of your own as module:function."
    raise InputError(f"No {kind} '{id}'. {hint}")
