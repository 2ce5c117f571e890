"""Runs that ask no candidate: answers made elsewhere, answers scored again, and two stored runs compared."""

from functools import partial

import msgspec

from evcore.backends.reasoning import reply_from
from evcore.candidates.replies import application_reply
from evcore.cases import Answer, Case
from evcore.cells import column, structured
from evcore.errors import CallError, InputError
from evcore.manifest import Calls
from evcore.pipeline.addresses import rekeyed
from evcore.pipeline.concluding import Outcome, deciding, report_run
from evcore.pipeline.history import record_run
from evcore.pipeline.jobs import here
from evcore.pipeline.judging import Judging, judge_run
from evcore.pipeline.measures import Measures
from evcore.pipeline.plan import choose_benchmark, find_benchmark, measuring_plan, with_settings
from evcore.pipeline.register import register_dataset
from evcore.pipeline.ruler import comparable_baseline, copy_answers, drop_copies, rescored_names
from evcore.pipeline.runs import RunRef, commit, new_manifest, plan_of
from evcore.pipeline.scoring import score_rows, score_run
from evcore.scoring.judges.catalog import JUDGE_IDS
from evcore.settings import Settings
from evcore.store.catalog import content_hash
from evcore.store.run import Run
from evcore.store.store import Store
from evcore.summary import Summary

_TOOL_CALLS = ("tool_calls", "tools_called")
_MEASURING = ("scorers", "descriptors", "gate", "slices", "judge", "judge_base_url", "judge_sampling", "prices")


def score_file(settings: Settings) -> Summary:
    """Score the `generated_answer` column of the settings' dataset."""
    store = Store(settings.out).create()
    benchmark = choose_benchmark(settings, store).model_copy(update={"repeats": 1, "early_stop": False})
    plan = measuring_plan(benchmark, "answers made elsewhere", None, settings, store)
    measures, dataset = Measures(benchmark), register_dataset(plan, outputs=True)
    cases = partial(store.catalog.cases, dataset, benchmark.limit)
    measures.check(cases(), dataset.source, [given_answer])
    fingerprint = {"dataset": content_hash(store.catalog.cases(dataset), output=None)} | commit()
    manifest = new_manifest(plan, measures, dataset.cases, fingerprint, columns=measures.columns)
    run = Run.start(store.folder_of(manifest.id), manifest, cases(), enumerate(map(given_answer, cases())))
    return _finish(RunRef(store.root, run.id))


def rescore(run_name: str, settings: Settings) -> Summary:
    """A new run with the same answers, measured by the scorers that the settings name, or by its own again."""
    store = Store(settings.out)
    source = finished_run(store, run_name)
    old, was = plan_of(source, store), source.manifest
    if was.stopped_after is not None:
        raise InputError(f"Run {source.id} stopped early on its own scores, so it is no fair sample for others.")
    benchmark = old.benchmark.model_copy(update={"early_stop": False})
    file_url = None
    if settings.benchmark:
        other = find_benchmark(settings.benchmark, store)
        file_url = other.judge_base_url or other.base_url
        benchmark = benchmark.model_copy(update={name: getattr(other, name) for name in _MEASURING})
    elif settings.scorers:  # the old judge is not added to scorers that leave it out
        benchmark.judge = benchmark.judge if set(settings.scorers) & {*old.judges, *JUDGE_IDS} else None
    benchmark = with_settings(benchmark, settings).model_copy(update={"limit": None, "repeats": was.repeats})
    dropped = {spec.label for spec in old.benchmark.scorers} - {spec.label for spec in benchmark.scorers}
    gate = benchmark.gate
    gate.thresholds = {name: bounds for name, bounds in gate.thresholds.items() if name not in dropped}
    gate.compare = [name for name in gate.compare or () if name not in dropped] or None
    named = any((settings.judge, settings.judge_model, settings.judge_base_url, settings.base_url, settings.benchmark))
    plan = measuring_plan(benchmark, was.candidate, old.source, settings, store, {} if named else old.judges)
    plan.mock = old.mock and not named and plan.judges.keys() <= old.judges.keys()
    plan.judges = {name: rekeyed(judge, settings, file_url) for name, judge in plan.judges.items()}
    measures = Measures(benchmark)
    measures.check(source.cases(), f"Run {source.id}")
    columns = (
        None if None in (measures.columns, was.columns) else sorted({*(measures.columns or ()), *(was.columns or ())})
    )
    manifest = new_manifest(plan, measures, was.cases, was.fingerprint, columns=columns, failures=was.failures)
    manifest.problems, manifest.doubts = list(was.doubts), was.doubts
    manifest.calls = Calls(reused=source.count_answers())
    manifest.notes.append(f"The answers are those of run {source.id}.")
    return _finish(RunRef(store.root, copy_answers(source, store.folder_of(manifest.id), manifest).id))


def compare(baseline_name: str, run_name: str, settings: Settings) -> Summary:
    """Hold a run against another, by the run's own scorers and gate. Neither of the two is changed."""
    store = Store(settings.out)
    baseline, stored = finished_run(store, baseline_name), finished_run(store, run_name)
    plan, files = plan_of(stored, store), stored.summary().files  # type: ignore[union-attr]
    plan.judges = {name: rekeyed(judge, settings) for name, judge in plan.judges.items()}
    measures = Measures(plan.benchmark)
    pairwise = [judge.name for judge in measures.judges if judge.pairwise]
    run, was = _Draft(stored.folder), stored.manifest
    rulers = {name: r for name, r in was.rulers.items() if name not in pairwise or was.baseline == baseline.id}
    run.save(baseline=baseline.id, rulers=rulers, calls=Calls(), notes=list(was.notes), problems=list(was.problems))
    if baseline.manifest.stopped_after is not None:
        run.manifest.notes.append(f"Run {baseline.id} stopped early, so only its sample is compared.")
    comparable = comparable_baseline(store, run)
    assert comparable is not None
    stale = rescored_names(baseline.manifest, run.manifest)
    if changed := [s.name for s in measures.scorers if stale and s.key != was.rulers[s.name].key]:
        raise InputError(
            f"{changed[0]} has changed since run {run.id}. Run `evcore rescore {run.id}` and compare that."
        )
    score_rows(comparable, plan, measures, here)
    unprobed = [ruler for ruler in rulers.values() if ruler.judge and not ruler.probed]
    if unprobed or any(rulers[name].judge for name in stale):
        with Judging(store, run, plan, measures, here) as judging:
            judging.probe()
            judging.grade_baseline()
        if judging.gone:  # the other scores can still be compared
            run.manifest.notes.append(run.manifest.problems.pop().removesuffix(" Go on with --resume."))
            for ruler in unprobed:
                ruler.distrust = "it could not be probed"
    files = {name: path for name, path in files.items() if path != files["page"]}
    summary = Outcome(store, run, plan).write(stored.folder / "compared" / baseline.id, files)
    drop_copies(run)
    return summary


class _Draft(Run):
    """A stored run whose manifest changes in memory only."""

    def save(self, **changes: object) -> None:
        self.manifest = msgspec.structs.replace(self.manifest, **changes)


def finished_run(store: Store, name: str) -> Run:
    run = store.run(name)
    if run.summary() is None:
        raise InputError(f"Run {run.id} has not finished. Finish it with --resume.")
    return run


def _finish(ref: RunRef) -> Summary:
    return deciding([record_run(report_run(judge_run(score_run(ref)), evidently=False), push=False)])


def given_answer(case: Case) -> Answer:
    """An answer that is missing, or empty beside an error, is an error and no wrong answer."""
    if not case.output and (error := column(case, "error")):
        return Answer(error=str(error))
    if case.output is None and not column(case, *_TOOL_CALLS):
        return Answer(error="the row has no answer")
    if not case.columns:
        reply = reply_from(case.output or "")
    else:
        calls, context, sources = (
            structured(column(case, *names))
            for names in (
                _TOOL_CALLS,
                ("retrieval_context", "retrieved_contexts", "context"),
                ("sources",),
            )
        )
        try:
            reply = application_reply("the row", case.output or "", calls, context, sources)
        except CallError as error:
            raise InputError(f"its tool calls or passages cannot be read: {error.__cause__!r}.") from error
    return Answer(reply.text, reply.tool_calls, reply.context, reply.sources, reply.reasoning)
