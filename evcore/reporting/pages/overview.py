"""All benchmarks with their latest verdicts, and one benchmark with its runs."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from evcore.errors import StoreError
from evcore.manifest import Acceptance, Fingerprint
from evcore.reporting.history import changes_before
from evcore.reporting.links import Links
from evcore.reporting.pages import plot
from evcore.reporting.pages.html import MOST_ROWS, render
from evcore.store.database import read_json
from evcore.store.run import Run
from evcore.store.store import Store
from evcore.summary import Estimate, score_name

_SPARK, _TREND = 30, 120
_MOST_CANDIDATES, _MOST_TRENDS = 6, 12


class ListedRun(Struct):
    """As much of a summary as a list needs."""

    run_id: str
    benchmark: str
    candidate: str
    created: str
    verdict: str
    """Or the status of a run that has none yet."""
    cases: int
    fingerprint: Fingerprint = {}
    headline: str = ""
    scores: dict[str, Estimate] = {}
    out_of: int | None = None
    accepted: list[Acceptance] = []


class RunIndex:
    """Reads a finished run's summary once, however often the runs are listed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[str, tuple[int, ListedRun]] = {}

    def runs(self, benchmark: str | None = None) -> list[ListedRun]:
        """Newest first. A damaged run hides no other."""
        found = []
        for run_id in self._store.run_ids():
            with suppress(StoreError, OSError):
                found.append(self._read(run_id, self._store.folder_of(run_id)))
        return [run for run in found if benchmark in (None, run.benchmark)]

    def _read(self, run_id: str, folder: Path) -> ListedRun:
        try:
            written = (path := folder / "summary.json").stat().st_mtime_ns
        except FileNotFoundError:
            began = (run := Run(folder)).manifest
            return ListedRun(
                run_id, began.benchmark, began.candidate, began.created, run.status, began.cases, began.fingerprint
            )
        if self._known.get(run_id, [None])[0] != written:
            listed, manifest = read_json(path, ListedRun), Run(folder).manifest
            listed.out_of, listed.accepted = manifest.out_of, manifest.accepted
            self._known[run_id] = written, listed
        return self._known[run_id][1]


def home_page(runs: list[ListedRun], registered: Iterable[str], prefect: str | None) -> str:
    benchmarks = []
    known = _by("benchmark", runs)
    for name in dict.fromkeys([*known, *registered]):
        own = known.get(name, [])
        latest = [
            (whole[0], _trend(whole[:_SPARK], next(iter(whole[0].scores), "")))
            for each in list(_by("candidate", own).values())[:_MOST_CANDIDATES]
            if (whole := _telling(each))
        ]
        benchmarks.append((name, own, latest))
    return render("home.html", links=Links(), benchmarks=benchmarks, prefect=prefect)


def benchmark_page(name: str, runs: list[ListedRun], pinned: Iterable[str], start: int) -> str:
    trends = [
        (candidate, score_name(score, estimate.distrust), _trend(own[:_TREND], score))
        for candidate, each in _by("candidate", runs).items()
        if (own := _telling(each))
        for score, estimate in own[0].scores.items()
        if len(own) > 1
    ]
    shown = [
        (run, changes_before(run, runs[at + 1 :])) for at, run in enumerate(runs[start : start + MOST_ROWS], start)
    ]
    latest = _telling(runs)[0]
    page = {"name": name, "latest": latest, "runs": shown, "start": start, "total": len(runs)}
    return render("benchmark.html", links=Links(), trends=trends[:_MOST_TRENDS], pinned=set(pinned), **page)


def _telling(runs: list[ListedRun]) -> list[ListedRun]:
    """Those that have a verdict on all cases, where there are any. A part of the cases would make a false dip."""
    finished = [run for run in runs if run.headline and not run.accepted]
    return [run for run in finished if run.out_of is None] or finished or runs


def _by(field: str, runs: Iterable[ListedRun]) -> dict[str, list[ListedRun]]:
    found = defaultdict(list)
    for run in runs:
        found[getattr(run, field)].append(run)
    return found


def _trend(runs: list[ListedRun], score: str) -> plot.Trend[ListedRun]:
    return plot.of_runs([(run, run.scores[score]) for run in reversed(runs) if score in run.scores])
