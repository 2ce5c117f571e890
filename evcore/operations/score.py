"""Answers made elsewhere, scored as a run that asks no candidate."""

from evcore.backends.reasoning import reply_from
from evcore.backends.replies import application_reply
from evcore.cases import Answer, Case, Fault
from evcore.datasets.cells import column, structured
from evcore.errors import CallError, InputError
from evcore.operations.asking_again import measure_tries
from evcore.plan.plan import choose_benchmark, measuring_plan
from evcore.plan.settings import Settings
from evcore.project.prompts import as_text
from evcore.running.choosing import Selection
from evcore.running.context import Context
from evcore.running.fitting import fit
from evcore.running.manifests import commit, new_manifest
from evcore.running.ruler import PRODUCED
from evcore.stages.judge import judge
from evcore.stages.ledger import ledger
from evcore.stages.register_dataset import register_dataset
from evcore.stages.report import report
from evcore.stages.score import score
from evcore.store.catalog import content_hash
from evcore.store.run import Run
from evcore.store.store import Store
from evcore.summary import Summary

_FAULTS: dict[str, Fault] = {"refusal": "refused", "content_filter": "content filter"}


def score_file(settings: Settings) -> Summary:
    """Score the `generated_answer` column of the settings' dataset."""
    return finish(given_answers(settings))


def given_answers(settings: Settings) -> Context:
    """A new run that holds those answers."""
    store = Store(settings.out).create()
    benchmark = choose_benchmark(settings, store).model_copy(update={"repeats": 1, "early_stop": False})
    plan = measuring_plan(benchmark, "answers made elsewhere", None, settings, store)
    dataset = register_dataset(plan, outputs=True)
    measures, cases = fit(plan, store.catalog.cases(dataset), settings), Selection(plan, dataset)
    measures.check(cases, dataset.source, [given_answer], cases.whole())
    fingerprint = {"dataset": content_hash(store.catalog.cases(dataset), output=None)} | commit()
    manifest = new_manifest(plan, measures, cases.count, fingerprint, cases.findings, out_of=cases.out_of)
    run = Run.start(store.folder_of(manifest.id), manifest, cases, enumerate(map(given_answer, cases)))
    return Context(plan, run, measures)


def finish(context: Context, with_tries: bool = False) -> Summary:
    """The stages after the answers."""
    try:
        for stage in (score, judge, *[measure_tries] * with_tries, report, ledger):
            stage(context)
    finally:
        context.run.release()
    return context.run.final_summary()


def given_answer(case: Case) -> Answer:
    """An answer that is missing, or empty beside an error, is an error and no wrong answer."""
    if not case.output and (error := column(case, *PRODUCED["error"])):
        return Answer(error=str(error))
    if case.output is None and not column(case, *PRODUCED["tool_calls"]):
        return Answer(error="the row has no answer")
    if not case.columns:
        reply = reply_from(case.output or "")
    else:
        calls, context, sources = (
            structured(column(case, *PRODUCED[part])) for part in ("tool_calls", "context", "sources")
        )
        try:
            reply = application_reply("the row", case.output or "", calls, context, sources)
        except CallError as error:
            raise InputError(f"its tool calls or passages cannot be read: {error.__cause__!r}.") from error
    reason = as_text(column(case, "finish_reason")).lower()
    parts = (reply.text, reply.tool_calls, reply.context, reply.sources, reply.reasoning)
    return Answer(*parts, cut_off=reason in ("length", "max_tokens"), fault=_FAULTS.get(reason))
