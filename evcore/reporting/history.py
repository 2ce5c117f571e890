"""What changed from one run to the next, and one case over the runs."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Protocol, TypeVar

from evcore.cases import Case, Row
from evcore.errors import StoreError
from evcore.manifest import Acceptance, Fingerprint
from evcore.store.run import Run
from evcore.text.changes import describe_changes

_PARTS = {"question": ("input", "messages", "turns"), "expected answer": ("expected",), "checks": ("checks",)}


class Described(Protocol):
    benchmark: str
    candidate: str
    fingerprint: Fingerprint
    accepted: list[Acceptance]


T = TypeVar("T", bound=Described)


@dataclass
class Occasion:
    """A run that asked the case."""

    run: Run
    rows: list[Row]
    before: "Occasion | None" = None
    changed: list[str] = field(default_factory=list)


def run_before(run: T, older: Sequence[T]) -> T | None:
    """The benchmark's last run of the same candidate or, for its first, of any."""
    nights = [other for other in older if other.benchmark == run.benchmark and not other.accepted]
    return next((other for other in nights if other.candidate == run.candidate), nights[0] if nights else None)


def changes_before(run: T, older: Sequence[T]) -> list[str]:
    before = run_before(run, older)
    return describe_changes(before.fingerprint, run.fingerprint) if before and not run.accepted else []


def occasions_of(case_id: str, runs: Iterable[Run], most: int) -> list[Occasion]:
    """Newest first, as the runs are. Some more are read, since the last ones too have a run before them."""
    found = {each.run.id: each for each in islice(_asked(case_id, runs), 2 * most)}
    manifests = [each.run.manifest for each in found.values()]
    for at, manifest in enumerate(manifests[:most]):
        if before := run_before(manifest, manifests[at + 1 :]):
            now, then = found[manifest.id], found[before.id]
            now.before = then
            now.changed = _edits(then.rows[0].case, now.rows[0].case) + changes_before(manifest, [before])
    return list(found.values())[:most]


def _asked(case_id: str, runs: Iterable[Run]) -> Iterator[Occasion]:
    position = 0  # a case mostly keeps it, which spares reading all ids of each run
    for run in runs:
        with suppress(StoreError):
            if not (rows := [row for row in run.rows([position]) if row.case.id == case_id]):
                position, rows = run.positions.get(case_id, position), run.rows_of(case_id)
            if rows and not run.manifest.accepted:
                yield Occasion(run, rows)


def _edits(before: Case, after: Case) -> list[str]:
    edited = (name for name, keys in _PARTS.items() if any(getattr(before, k) != getattr(after, k) for k in keys))
    return [f"the case's {name}" for name in edited]
