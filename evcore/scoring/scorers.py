"""Scorers: the built-in ones and a user's own, each a function of a case and its answer."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from evcore.benchmark import ScorerSpec
from evcore.cases import Case
from evcore.datasets.roles import NAMES
from evcore.errors import InputError
from evcore.processes.outline import outline
from evcore.project.files import digest
from evcore.project.folders import current_project
from evcore.project.functions import label_of
from evcore.scoring.aggregates import aggregator
from evcore.scoring.calling import is_built_in, with_options
from evcore.scoring.measure import Measure, above_middle
from evcore.scoring.options import Bounds, common, given_to, option_parameters, take_options
from evcore.scoring.references import columns_in, referring
from evcore.scoring.registry import Registered, built_in_digest, look_up, registered

_PLAIN_TYPE = re.compile(r"'?(?:Optional\[)?(?:str|bytes|int|float|bool|list|dict)\b")
_TEXT_NAMES = {*" ".join(NAMES["expected"] + NAMES["output"]).split(), "actual", "text"}


@dataclass(frozen=True, kw_only=True)
class Scorer(Measure):
    target: str
    """Its function as module:function, imported where it runs."""
    code: str
    options: dict[str, Any]
    """As the benchmark gave them."""
    can_hang: bool
    quick: Callable[..., Any] | None
    libraries: tuple[str, ...]
    project: Path | None = field(default_factory=current_project)

    @property
    def is_users(self) -> bool:
        return not is_built_in(self.target)


def build_scorer(spec: ScorerSpec) -> Scorer:
    literal = {"literal": True} if spec.options.get("literal") else {}
    if names_code(spec.id):
        target, (function, code) = spec.id, outline(spec.id)
        _check_parameters(function, label_of(target))
        entry = Registered(function, needs_expected=False, columns=None, aggregations=(), can_hang=True)
        later = referring(given_to(entry.function, spec.options) | literal, whole_only=True)
        _, shared, own = take_options(spec.options, spec.id, entry.function, common, _of_users, later=later)
        scale = own.get("scale", (0, 1))
    else:
        entry, scale = look_up("scorer", spec.id), (0, 1)
        module = entry.function.__module__
        target, code = f"{module}:{entry.function.__name__}", built_in_digest(module)
        later = referring(given_to(entry.function, spec.options) | literal)
        _, shared = take_options(spec.options, spec.id, entry.function, common, later=later)
    options = given_to(entry.function, spec.options) | literal
    aggregations = shared.get("aggregations", entry.aggregations)
    plain_options = msgspec.to_builtins(options, str_keys=True, enc_hook=repr)
    return Scorer(
        name=spec.label,
        key=digest(target, plain_options, scale, code, _versions(entry.libraries)),
        scale=scale,
        pass_mark=shared.get("pass_mark", entry.pass_mark or above_middle(scale)),
        needs_expected=entry.needs_expected,
        columns=None if entry.columns is None else (*entry.columns, *columns_in([*later.values()])),
        check=with_options(entry.check or _any_case, entry.function, target, options) if entry.check or later else None,
        aggregate=aggregator(aggregations, entry.shares) if aggregations or entry.shares else None,
        target=target,
        code=code,
        options=options,
        can_hang=entry.can_hang,
        quick=entry.quick,
        libraries=entry.libraries,
    )


def names_code(id: str) -> bool:
    """`basic:equality` is a slip of the pen."""
    return id.count(":") == 1 and not any(id.replace(":", "::") in ids for ids in registered().values())


def _any_case(case: Case, **options: Any) -> None:
    """The check of a scorer that has none. Filling in its options is all that can go wrong."""


def _of_users(*, scale: Bounds = (0, 1)) -> None:
    """The further option of a user's scorer."""


def _check_parameters(function: Callable[..., Any], name: str) -> None:
    try:
        inspect.signature(function).bind("case", "answer", **dict.fromkeys(option_parameters(function)))
    except (TypeError, ValueError) as error:
        raise InputError(f"The scorer '{name}' must take (case, answer), then options after a `*`: {error}.") from error
    if _wants_other_arguments(function):
        raise InputError(
            f"The scorer '{name}' must take (case: Case, answer: Answer), not {inspect.signature(function)}."
            " The reply is `answer.text`, and the gold is `case.expected`."
        )


def _wants_other_arguments(function: Callable[..., Any]) -> bool:
    """By its types, or without them by a first name such as `output` or `expected`."""
    first, *rest = inspect.signature(function).parameters.values()
    if first.annotation is first.empty and first.name in _TEXT_NAMES:
        return True
    types = [inspect.formatannotation(each.annotation) for each in (first, *rest[:1]) if each.kind != each.KEYWORD_ONLY]
    return any(map(_PLAIN_TYPE.match, types)) or types[0].rstrip("'").endswith("Answer")


@cache
def _versions(libraries: tuple[str, ...]) -> list[str]:
    from importlib.metadata import version

    return [version(library) for library in libraries]
