"""Starting a run, and finding the earlier one whose answers it may take."""

import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from evcore.cases import Case
from evcore.files import digest
from evcore.manifest import Fingerprint, Manifest, Ruler
from evcore.pipeline.connection import Connection
from evcore.pipeline.measures import Measures
from evcore.pipeline.plan import Plan
from evcore.prompts import versions
from evcore.scoring.judges.judge import Judge
from evcore.store.run import Run
from evcore.store.store import Store, timestamp
from evcore.verdict.changes import describe_changes

_RECENT = 200


@dataclass(frozen=True)
class RunRef:
    """What the stages hand each other."""

    out: Path
    id: str

    def open(self) -> tuple[Store, Run, Plan]:
        store = Store(self.out)
        run = Run(store.folder_of(self.id))
        return store, run, plan_of(run, store)


def plan_of(run: Run, store: Store) -> Plan:
    return Plan.model_validate(run.manifest.plan | {"out": store.root, "run_id": run.id})


def new_manifest(plan: Plan, measures: Measures, cases: int, fingerprint: Fingerprint, **more: Any) -> Manifest:
    """Reads each judge's fingerprint, so that a judge that is not there is noticed before any call."""
    rulers = {name: Ruler(measure.key, measure.scale) for name, measure in measures.scores.items()}
    notes = []
    for judge in measures.judges:
        if judge.pairwise and not plan.baseline:
            del rulers[judge.name]
            notes.append(f"{judge.name} was left out: it compares with a baseline, and there is none.")
            continue
        with Connection(plan, plan.judges[judge.name], "judge") as connection:
            found = connection.fingerprint()
        rulers[judge.name] = judge_ruler(judge, found, plan)
        if any(key in found and found[key] == fingerprint.get(key) for key in ("model", "digest", "weights")):
            notes.append(f"{found['model']} grades its own answers in {judge.name}, which tends to flatter them.")
    return Manifest(
        id=plan.run_id,
        benchmark=plan.benchmark.name,
        candidate=plan.name,
        created=timestamp(),
        plan=plan.stored(),
        cases=cases,
        repeats=plan.benchmark.repeats,
        fingerprint=fingerprint,
        rulers=rulers,
        descriptors={descriptor.name: descriptor.key for descriptor in measures.descriptors},
        baseline=plan.baseline,
        notes=notes,
        **more,
    )


def start(store: Store, manifest: Manifest, cases: Iterable[Case]) -> Run:
    Run(store.folder_of(manifest.id)).claim()
    return Run.create(store.folder_of(manifest.id), manifest, cases)


def start_or_resume(store: Store, plan: Plan, manifest: Manifest, cases: Iterable[Case]) -> Run:
    retried = Run(store.folder_of(manifest.id))
    if (retried.folder / "run.json").exists():
        if retried.manifest.fingerprint == manifest.fingerprint:
            return retried
        store.remove_run(retried)
    earlier = _earlier(store, manifest, plan.resume) if plan.resume or plan.reuse else None
    if earlier and plan.resume and _can_go_on(earlier, manifest):
        if earlier.status != "finished":
            earlier.claim()
        return earlier
    run = start(store, manifest, cases)
    if earlier:
        run.add_answers(_answers(earlier, manifest))
        run.replies.copy_from(earlier.replies)
        run.save(notes=[*manifest.notes, f"{run.count_answers():,} answers were taken from run {earlier.id}."])
    return run


def commit() -> Fingerprint:
    try:
        found = subprocess.run(["git", "rev-parse", "--short=12", "HEAD"], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return {}
    return {"commit": found.stdout.strip()}


def judge_ruler(judge: Judge, found: Fingerprint, plan: Plan) -> Ruler:
    identity = {name: value for name, value in found.items() if name != "replayed"}
    return Ruler(
        digest(judge.key, identity, judge.pairwise and plan.baseline), judge.scale, found | versions(judge.prompts)
    )


def _earlier(store: Store, manifest: Manifest, resuming: bool) -> Run | None:
    """The newest run with this fingerprint that nothing is working on. Where there is none, the run says why."""
    same_benchmark = (run for run in store.runs() if run.manifest.benchmark == manifest.benchmark)
    idle = [run for run in islice(same_benchmark, _RECENT) if run.status in ("finished", "interrupted")]
    equal = [run for run in idle if run.manifest.fingerprint == manifest.fingerprint]
    if equal:
        return equal[0] if resuming else max(equal, key=Run.count_answers)
    closest = next((run for run in idle if run.manifest.candidate == manifest.candidate), None)
    changes = closest and "; ".join(describe_changes(closest.manifest.fingerprint, manifest.fingerprint))
    reason = f"this changed since run {closest.id}: {changes}" if closest else "there is no earlier run"
    manifest.notes.append(f"Every case was asked afresh, because {reason}.")
    return None


def _can_go_on(earlier: Run, manifest: Manifest) -> bool:
    """A run that ended incomplete keeps its ledger row, so a new run takes over its answers."""
    old, summary = earlier.manifest, earlier.summary()
    keys, old_keys = ({name: ruler.key for name, ruler in each.rulers.items()} for each in (manifest, old))
    deciding = ("gate", "early_stop", "repeats")
    same = (old.cases, old.baseline, old_keys, old.descriptors) == (
        manifest.cases,
        manifest.baseline,
        keys,
        manifest.descriptors,
    )
    same = same and all(old.plan["benchmark"][name] == manifest.plan["benchmark"][name] for name in deciding)
    lacking = summary and (summary.verdict == "incomplete" or summary.errors or old.problems)
    return same and not lacking and not (summary and any(score.unscored for score in summary.scores.values()))


def _answers(earlier: Run, manifest: Manifest) -> Iterable[tuple[int, Any]]:
    for slot, row in earlier.slots():
        position = slot // earlier.manifest.repeats
        if row.answer.error is None and position < manifest.cases and row.repeat < manifest.repeats:
            yield position * manifest.repeats + row.repeat, row.answer
