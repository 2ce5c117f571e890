"""What is remarkable about which of a run's cases. It is stored, so that a large run's page is served at once."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from evcore.benchmark import Gate
from evcore.cases import Row
from evcore.manifest import Manifest
from evcore.store.database import read_json
from evcore.store.run import Run
from evcore.summary import Change, Check, Summary
from evcore.verdict.thresholds import ROUNDING, pass_mark

FILE = "groups.json"

_MEANINGS = {
    "Critical": "Cases that must not fail, and did.",
    "Broken": "Worse than in the baseline, and not found flaky. The largest loss first.",
    "Failing checks": "One of their own checks keeps failing, and no baseline says that this is known.",
    "Mechanical": "Those broken cases that were cut off, refused or malformed.",
    "Mended": "Better than in the baseline, the largest gain first.",
    "Errors": "The candidate gave no answer. These count in no score.",
    "Unscored": "A scorer or judge gave no result. These do not count in its score.",
    "Beyond a limit": "Cases that miss a threshold which every row must meet.",
    "Flaky": "They pass at one time and fail at another.",
    "Low scores": "They do not pass on some score, the lowest first.",
    "All": "In the dataset's order.",
}


class Group(Struct):
    name: str
    meaning: str
    ids: list[str]
    total: int
    """More than the ids, where only the first are known."""


class Groups(Struct):
    groups: list[Group]
    changes: list[Change] = []
    slices: dict[str, list[str]] = {}
    """The ids in each, by `slice_name`."""
    scored_again: dict[str, str] = {}
    """By run id, the copy that was compared in its place, as a path in its folder."""


def slice_name(column: str, value: str) -> str:
    return f"{column}={value}"


def pass_marks(manifest: Manifest) -> dict[str, float]:
    gate = Gate.model_validate(manifest.plan.get("benchmark", {}).get("gate", {}))
    return {name: pass_mark(name, manifest, gate) for name in manifest.rulers}


def stored_groups(folder: Path, summary: Summary, run: Run) -> Groups:
    """An imported or older run has none stored. Its summary names the largest changes."""
    if (path := folder / FILE).exists():
        return read_json(path, Groups)
    versus = summary.comparison
    found = group_cases(summary, [*versus.broken, *reversed(versus.mended)] if versus else [], run, {})
    for moved in versus.scores.values() if versus and not versus.flaky_count else ():
        for group in found.groups:
            group.total = max(group.total, {"Broken": moved.worse, "Mended": moved.better}.get(group.name, 0))
    return found


def group_cases(summary: Summary, changes: list[Change], run: Run, slices: Mapping[str, list[str]]) -> Groups:
    """`changes` come with the largest losses first."""
    flaky = max((estimate.flaky_count for estimate in summary.scores.values()), default=0)
    groups = [
        Group(name, _MEANINGS[name], ids, max(len(ids), flaky * (name == "Flaky")))
        for name, found in _members(summary, changes, run).items()
        if (ids := list(dict.fromkeys(found)))
    ]
    return Groups(groups, changes, dict(slices))


def _members(summary: Summary, changes: list[Change], run: Run) -> dict[str, list[str]]:
    """The most telling group first."""
    rulers = run.manifest.rulers
    marks = [
        (name, mark, rulers[name].scale[1] - rulers[name].scale[0]) for name, mark in pass_marks(run.manifest).items()
    ]
    limits = [check for check in summary.checks if check.failed_rows]
    everything, errors, unscored, beyond = [], [], [], []
    shortfalls: dict[str, float] = defaultdict(float)
    for row in run.rows():
        case_id = row.case.id
        everything.append(case_id)
        if row.answer.error is not None:
            errors.append(case_id)
            continue
        for name, mark, span in marks:
            score = row.scores.get(name)
            if score is None or (score.value is None and score.applies):
                unscored.append(case_id)
            elif score.value is not None and score.value < mark:
                shortfalls[case_id] += (mark - score.value) / span
        if limits and any(_is_beyond(row, check) for check in limits):
            beyond.append(case_id)

    lasting = [change for change in changes if not change.flaky]
    by_chance = [change.id for change in changes if change.flaky]
    by_chance += [failed.id for failed in summary.failed_checks if failed.status == "flaky"]
    groups = {
        "Critical": summary.critical_failures,
        "Broken": [change.id for change in lasting if change.is_loss],
        "Failing checks": [failed.id for failed in summary.failed_checks if failed.status == "failing"],
        "Mechanical": [change.id for change in lasting if change.cause],
        "Mended": [change.id for change in reversed(lasting) if not change.is_loss],
        "Errors": errors,
        "Unscored": unscored,
        "Beyond a limit": beyond,
        "Flaky": by_chance + [case_id for estimate in summary.scores.values() for case_id in estimate.flaky],
        "Low scores": sorted(shortfalls, key=shortfalls.__getitem__, reverse=True),
        "All": everything,
    }
    return {"Errors": errors, "Unscored": unscored} | groups if summary.verdict == "incomplete" else groups


def _is_beyond(row: Row, check: Check) -> bool:
    value = row.scores[check.name].value if check.name in row.scores else row.descriptors.get(check.name)
    return value is not None and (value - check.limit) * (-1 if check.bound == "min_row" else 1) > ROUNDING
