"""Stored results as the served pages need them. A large run's list of cases is remembered between requests."""

from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace
from starlette.exceptions import HTTPException

from evcore.reporting.pages.case_list import CaseList, cases_of
from evcore.reporting.pages.grid import grid_cases
from evcore.reporting.pages.groups import stored_groups
from evcore.store.database import read_json
from evcore.store.labels import LABELS
from evcore.store.run import Run
from evcore.store.store import Store
from evcore.summary import Summary


def case_list(store: Store, run: Run, folder: Path) -> CaseList:
    """`folder` is the run's own, or that of a later comparison."""
    name = run.manifest.baseline if folder == run.folder else folder.name
    baseline = store.folder_of(name) if name and Run.at(store.folder_of(name)) else None
    return _cases_of(run.folder, folder, baseline, _version_of(store, run, folder))


def side_by_side(store: Store, runs: list[Run]) -> CaseList:
    return _grid_cases(tuple((run.folder, _version_of(store, run, run.folder)) for run in runs))


def _version_of(store: Store, run: Run, folder: Path) -> tuple[int, int]:
    """What is remembered of a result holds until it is written again, or an answer is labelled."""
    labels = store.root / LABELS
    return _written(run, folder), labels.stat().st_mtime_ns if labels.exists() else 0


def _written(run: Run, folder: Path) -> int:
    """When the result was written, which a resumed run does again."""
    if not (path := folder / "summary.json").exists():
        if folder != run.folder:
            raise HTTPException(404, "These runs have not been compared. Tick them on their benchmark's page.")
        advice = "Reload when it has finished." if run.in_progress else "Go on with --resume."
        raise HTTPException(404, f"Run {run.id} has no verdict yet ({run.status}). {advice}")
    return path.stat().st_mtime_ns


def stored_summary(run: Run, folder: Path) -> Summary:
    """With the files that are there now."""
    _written(run, folder)
    summary = read_json(folder / "summary.json", Summary)
    places = ((key, place / Path(file).name) for key, file in summary.files.items() for place in (run.folder, folder))
    summary.files = {key: str(path) for key, path in places if path.exists()}
    return summary


@lru_cache(maxsize=8)
def _cases_of(run_folder: Path, folder: Path, baseline: Path | None, _version: tuple[int, int]) -> CaseList:
    run = Run(run_folder)
    groups = stored_groups(folder, stored_summary(run, folder), run)

    def as_compared(own: Path) -> Run:
        return Run.at(own / groups.scored_again.get(own.name, "")) or Run(own)

    now = as_compared(run_folder)
    if folder != run_folder:  # it was asked again for its own baseline
        now.manifest = replace(now.manifest, asked_again=False)
    return cases_of(groups, now, as_compared(baseline) if baseline else None)


@lru_cache(maxsize=4)
def _grid_cases(runs: tuple[tuple[Path, tuple[int, int]], ...]) -> CaseList:
    return grid_cases([Run(folder) for folder, _ in runs])
