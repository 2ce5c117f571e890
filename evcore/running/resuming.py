"""Which earlier run a new one may go on with, or take answers from."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from evcore.benchmark import Deciding
from evcore.cases import Answer, Case
from evcore.manifest import Finding, Manifest
from evcore.plan.plan import Plan
from evcore.plan.settings import Choice
from evcore.project.data_files import as_now, edited, read_again
from evcore.store.run import Run
from evcore.store.store import Store
from evcore.text.changes import describe_changes

_RECENT = 200


def note_start(plan: Plan) -> None:
    """A command that is killed before it reaches a candidate must not find that candidate's older run on --resume."""
    if not plan.resume:
        Store(plan.out).create().catalog.names("started").set(plan.benchmark.name, plan.started)


def start_or_resume(plan: Plan, manifest: Manifest, cases: Iterable[Case], still_holds: Callable[[Run], bool]) -> Run:
    """`cases` are read more than once. `still_holds` tells whether the candidate would give a run's answers again."""
    store = Store(plan.out)
    folder = store.folder_of(manifest.id)
    if begun := Run.at(folder):  # Prefect is trying the task again
        if not _changes(begun, manifest, plan):
            return begun
        store.remove_run(begun)
    if not (plan.resume or plan.reuse):
        return Run.start(folder, manifest, cases)
    earlier = _earlier(store, plan, manifest)
    if isinstance(earlier, Run):
        goes_on = plan.resume and _is_sound(earlier) and _is_alike(earlier, store, plan, manifest)
        if goes_on and earlier.status == "finished":
            return earlier
        if plan.resume and not still_holds(earlier):
            earlier = f"the candidate no longer gives the answers of run {earlier.id}"
        elif goes_on:
            earlier.claim()
            earlier.save(plan=manifest.plan, flow_run=manifest.flow_run)
            return earlier
    if isinstance(earlier, str):
        manifest.findings.append(Finding("note", f"Every case was asked afresh, because {earlier}."))
        return Run.start(folder, manifest, cases)
    manifest.fingerprint |= read_again(earlier.manifest.fingerprint)
    manifest.findings.append(Finding("note", f"Answers were taken from run {earlier.id}."))
    run = Run.start(folder, manifest, cases, _answers(earlier, cases, manifest.repeats), earlier.replies)
    again = earlier.again
    moved = [case for case in cases if case.id in again.positions] if again else []
    if again and moved:
        tries = replace(manifest, cases=len(moved), repeats=again.manifest.repeats)
        Run.start(folder / "again", tries, moved, _answers(again, moved, tries.repeats)).release()
    return run


def _earlier(store: Store, plan: Plan, manifest: Manifest) -> Run | str:
    """A run with this fingerprint that nothing else is working on, or why there is none."""
    ours = (run for run in store.runs() if run.manifest.benchmark == manifest.benchmark)
    ours = (run for run in ours if run.manifest.candidate == manifest.candidate and not run.manifest.accepted)
    idle = [run for run in islice(ours, _RECENT) if run.is_mine or not run.in_progress]
    if not idle:
        return f"there is no earlier run of {manifest.candidate}"
    if not (equal := [run for run in idle if not _changes(run, manifest, plan)]):
        return f"this changed since run {idle[0].id}: {'; '.join(_changes(idle[0], manifest, plan))}"
    if plan.reuse:
        dataset = manifest.fingerprint["dataset"]
        rows = manifest.cases * manifest.repeats
        return max(
            equal, key=lambda run: (min(run.count_answers(), rows), run.manifest.fingerprint["dataset"] == dataset)
        )
    alike = [run for run in equal if (run.manifest.cases, run.manifest.repeats) == (manifest.cases, manifest.repeats)]
    last = (alike or equal)[0]
    started = store.catalog.names("started").get(manifest.benchmark) or ""
    if last.status == "finished" and _is_sound(last) and last.id < started:
        return f"run {last.id} had ended before the command that is being resumed began"
    if plan.record and not last.manifest.plan["record"]:
        return f"run {last.id} was not being recorded"
    return last


def _changes(run: Run, manifest: Manifest, plan: Plan) -> list[str]:
    """--reuse takes answers case by case, so the rest of the dataset may differ."""
    now = manifest.fingerprint | read_again(run.manifest.fingerprint)
    return describe_changes(run.manifest.fingerprint | ({"dataset": now["dataset"]} if plan.reuse else {}), now)


def _is_sound(run: Run) -> bool:
    """One that is not keeps its verdict and its ledger row, and a new run takes over its answers."""
    if not (summary := run.summary()):
        return not run.manifest.is_void
    unscored = any(score.unscored for score in summary.scores.values())
    return not (summary.verdict == "incomplete" or summary.errors or unscored)


def _is_alike(run: Run, store: Store, plan: Plan, manifest: Manifest) -> bool:
    def setup(manifest: Manifest, plan: Plan) -> object:
        given = [finding for finding in manifest.findings if finding.effect in ("fail", "left out")]
        deciding = plan.benchmark.part(Deciding), plan.benchmark.early_stop, plan.part(Choice)
        return manifest.cases, manifest.repeats, manifest.baseline, manifest.keys, given, deciding

    read = run.manifest.scored_with
    return setup(run.manifest, Plan.of(run, store)) == setup(manifest, plan) and not edited(read, as_now(read))


def _answers(earlier: Run, cases: Iterable[Case], repeats: int) -> Iterator[tuple[int, Answer]]:
    """To the cases that ask the same, however they are scored now."""
    for position, case in enumerate(cases):
        for row in earlier.rows_of(case.id):
            same = replace(row.case, expected=case.expected, checks=case.checks, place=case.place) == case
            if same and row.answer.error is None and row.repeat < repeats:
                yield position * repeats + row.repeat, row.answer
