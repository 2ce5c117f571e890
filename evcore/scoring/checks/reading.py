"""A case's checks as they are written: what each one asks for, and what it is called."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from evcore.cases import CHECKS, Case
from evcore.datasets.cells import plain
from evcore.errors import InputError, suggest, within
from evcore.project.files import digest
from evcore.project.prompts import as_text
from evcore.scoring.descriptors import EVIDENTLY
from evcore.scoring.registry import kind_of, registered

SIMILAR = "similar"
Defined = dict[str, dict[str, Any]]
"""Checks that the benchmark defines, by the id that cases use for them."""

_BENCHMARKS_OWN = ("model", "prompt", "against")
"""A dataset chooses neither where its cases are sent nor which files and runs are read."""
_BOUNDS = {"min": "at least", "max": "at most"}
_MAIN_OPTIONS = ("value", "criteria", "pattern", "template")
_LONGEST_NAME = 100


@dataclass(frozen=True)
class CaseCheck:
    name: str
    id: str
    options: dict[str, Any]
    negated: bool


def checks_of(case: Case, defined: Defined) -> list[CaseCheck]:
    checks, seen = [], Counter[str]()
    for number, written in enumerate(case.checks, 1):
        with within(f"check {number}"):
            check = _read(written, defined)
        seen[check.name] += 1
        checks.append(check if seen[check.name] == 1 else replace(check, name=f"{check.name} ({seen[check.name]})"))
    return checks


def _read(written: dict[str, Any], defined: Defined) -> CaseCheck:
    own = {key: value for key, value in written.items() if value is not None}
    id, negated, name = own.pop("id", ""), own.pop("not", False), as_text(own.pop("name", ""))
    if not (id and isinstance(id, str)):
        raise InputError("it needs an `id`, as in {id: contains, value: refund}.")
    if negated not in (True, False):
        raise InputError("`not` must be true or false.")
    for option in own.keys() & _BENCHMARKS_OWN:
        raise InputError(f"a dataset cannot set '{option}'. Set it in the benchmark.")
    name = " ".join(name.split()) or _name(id, own, negated)
    options = {key: value for key, value in defined.get(id, {}).items() if key != "id"} | own
    turned = bool(options.pop("not", False))
    return CaseCheck(name, used_id(id, defined), options, bool(negated) != turned)


def used_id(written: str, defined: Defined) -> str:
    """`rubric` will do for `llm-as-judge::rubric`. Only the benchmark may name code."""
    id: str = defined[written]["id"] if written in defined else written
    if id != CHECKS and (kind_of(id) or id.startswith(EVIDENTLY)):
        return id
    if id.count(":") == 1:
        if written in defined:
            return id
        raise InputError(
            f"'{id:.80}' names code, and a dataset runs none. Give it an id in the benchmark, "
            f'with `scorers: [{{id: checks, define: {{my_check: {{id: "{id:.80}"}}}}}}]`.'
        )
    known = [each for entries in registered().values() for each in entries if each != CHECKS]
    short = {each.rpartition("::")[2]: each for each in known} | {each: each for each in known if "::" not in each}
    if found := next((full for name, full in short.items() if plain(name) == plain(id)), None):
        return found
    raise InputError(f"there is no scorer, judge or descriptor '{id:.80}'. {suggest(id, [*short, *defined])}")


def _name(id: str, options: dict[str, Any], negated: bool) -> str:
    """It depends on nothing but the check, so it stays the same while others come and go."""
    main = [_shown(options[key]) for key in _MAIN_OPTIONS if key in options]
    bounds = [f"{words} {_shown(options[key])}" for key, words in _BOUNDS.items() if key in options]
    rest = [f"{key}={_shown(options[key])}" for key in sorted(options.keys() - {*_MAIN_OPTIONS, *_BOUNDS, "literal"})]
    words = ["not"] * negated + [id.rpartition("::")[2], *main, " and ".join(bounds), *rest]
    name = " ".join(" ".join(words).split())
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 8]}… {digest(name)[:6]}"


def _shown(value: Any) -> str:
    return ", ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
