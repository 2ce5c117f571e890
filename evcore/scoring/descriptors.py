"""Descriptors, evcore's or Evidently's, ready to be computed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from evcore.benchmark import ScorerSpec
from evcore.cases import Answer
from evcore.project.files import digest
from evcore.scoring.measure import Measure
from evcore.scoring.options import take_options
from evcore.scoring.registry import built_in_digest, look_up

EVIDENTLY = "evidently::"
_ANY_NUMBER = (-math.inf, math.inf)


@dataclass(frozen=True, kw_only=True)
class Descriptor(Measure):
    compute: Callable[[Sequence[Answer]], list[float | None]]
    """A value for each answer. None is "does not apply"."""
    pass_mark: float = 1
    can_hang: bool = False


def build_descriptor(spec: ScorerSpec) -> Descriptor:
    if spec.id.startswith(EVIDENTLY):
        from evcore.scoring.borrowed import COUNTS, borrow

        compute, key = borrow(name := spec.id.removeprefix(EVIDENTLY), spec.options)
        scale = _ANY_NUMBER if name in COUNTS else (0, 1)
        has_pattern = name == "RegExp" or spec.options.get("match_type") == "regex"
        return Descriptor(name=spec.label, key=key, compute=compute, scale=scale, can_hang=has_pattern)
    entry = look_up("descriptor", spec.id)
    function, scale = entry.function, (0, 1) if entry.pass_mark else _ANY_NUMBER
    take_options(spec.options, spec.id, function)
    key = digest(spec.id, built_in_digest(function.__module__))
    return Descriptor(name=spec.label, key=key, compute=partial(_compute, function), scale=scale)


def _compute(function: Callable[[Answer], float | None], answers: Sequence[Answer]) -> list[float | None]:
    return [None if value is None else float(value) for value in map(function, answers)]
