"""Making a suite of a log: without personal data, without duplicates, and of a size that can be run."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from evcore.cases import Case
from evcore.datasets.cells import column
from evcore.project.files import digest
from evcore.text.personal_data import masked


@dataclass
class Curation:
    mask: bool = False
    distinct: bool = False
    sample: int | None = None
    left_out: Counter[str] = field(default_factory=Counter)
    """How many rows made no case, by the reason."""
    masked: int = 0
    """In how many of the remaining cases something was masked."""

    @property
    def changes_cases(self) -> bool:
        return bool(self.mask or self.distinct or self.sample)

    def apply(self, cases: Iterator[Case]) -> Iterator[Case]:
        """Masking comes first, so that no id is a hash of personal data and no duplicate hides behind it."""
        if not self.changes_cases:
            return cases
        marked = ((self.mask and _mask(case), case) for case in cases)
        return self._counted(self._sampled(self._distinct(marked) if self.distinct else marked))

    def _distinct(self, cases: Iterator[tuple[bool, Case]]) -> Iterator[tuple[bool, Case]]:
        seen: set[str] = set()
        for was_masked, case in cases:
            if (request := _request(case)) in seen:
                self.left_out["duplicates"] += 1
            else:
                seen.add(request)
                yield was_masked, case

    def _sampled(self, cases: Iterator[tuple[bool, Case]]) -> Iterator[tuple[bool, Case]]:
        """By hash, so that a log that has grown gives mostly the same sample."""
        if not self.sample:
            return cases
        copies: Counter[str] = Counter()

        def rank(numbered: tuple[int, tuple[bool, Case]]) -> str:
            copies[request := _request(numbered[1][1])] += 1
            return digest(request, copies[request])

        chosen = heapq.nsmallest(self.sample, enumerate(cases), key=rank)
        if rest := copies.total() - len(chosen):
            self.left_out["not in the sample"] += rest
        return (item for _, item in sorted(chosen, key=lambda numbered: numbered[0]))

    def _counted(self, cases: Iterator[tuple[bool, Case]]) -> Iterator[Case]:
        for was_masked, case in cases:
            self.masked += was_masked
            yield case


def left_out_lines(left_out: Counter[str]) -> list[str]:
    return [f"Left out {count:,}: {reason}." for reason, count in left_out.items()]


def _request(case: Case) -> str:
    """The same for two cases that ask and demand the same, whatever their spacing, letter case and logged reply."""
    asked = _each_text([case.input, case.messages, case.turns], lambda text: " ".join(text.casefold().split()))
    return digest(asked, column(case, "tools"), case.golds, case.checks)


def _mask(case: Case) -> bool:
    changed = False
    for name in ("id", "input", "expected", "messages", "turns", "output", "columns", "checks"):
        if (value := _each_text(getattr(case, name), masked)) != getattr(case, name):
            setattr(case, name, "" if name == "id" else value)
            changed = True
    return changed


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return value if value.startswith("data:image/") else change(value)
    if isinstance(value, list):
        return [_each_text(item, change) for item in value]
    if isinstance(value, dict):
        return {change(key): _each_text(item, change) for key, item in value.items()}
    return value
