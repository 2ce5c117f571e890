"""The last stage: the run goes into the ledger, its prompts get their feedback, and a team's dashboard is told."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evcore.errors import EvcoreError
from evcore.plan.addresses import server_address
from evcore.plan.environment import secret
from evcore.plan.settings import load_settings
from evcore.running.context import Context
from evcore.stages.report import write_summary
from evcore.store.catalog import Feedback
from evcore.store.ledger import append_row
from evcore.store.run import Run
from evcore.store.store import Store
from evcore.summary import Summary

if TYPE_CHECKING:
    from evcore.reporting.evidently.push import Pushed


def ledger(context: Context) -> None:
    store, run = context.store, context.run
    summary = run.final_summary()
    append_row(store.ledger, summary)
    subject = f"{summary.benchmark}, {summary.fingerprint.get('model', summary.candidate)}"
    if run.manifest.stage != "finished":
        for prompt in run.manifest.prompts:
            feedback = Feedback(prompt.id, prompt.digest, subject, _verdict(summary), run.id, summary.created)
            store.catalog.add_feedback(feedback)
    if file := context.plan.benchmark._file:
        store.catalog.benchmark_files.set(summary.benchmark, str(file))
    run.save(stage="finished")
    run.release()
    if context.plan.dashboard and (url := load_settings().evidently_url):
        try:
            push_runs(store, [run], url)
        except EvcoreError as error:
            summary.notes.append(f"Nothing was lost, but the push failed. {error} Catch up with `evcore push`.")
            write_summary(context, summary)


def push_runs(store: Store, runs: Sequence[Run], url: str) -> "Pushed":
    from evcore.reporting.evidently.push import push

    prompts = {prompt for run in runs for prompt in run.manifest.prompts}
    entries = store.catalog.feedback()
    feedback = [
        (prompt, [f"{e.subject}: {e.text}" for e in entries if (e.prompt, e.digest) == (prompt.id, prompt.digest)])
        for prompt in prompts
    ]
    return push(server_address(url), store.root, runs, feedback, secret=secret("EVIDENTLY_SECRET"))


def _verdict(summary: Summary) -> str:
    means = [f"{summary.shown(name)} {each.mean:.2f}" for name, each in summary.scores.items() if each.mean is not None]
    failed = sorted({check.name for check in summary.checks if check.status == "fail"})
    text = f"{summary.verdict} on {summary.cases:,} cases; {', '.join(means) or 'nothing scored'}"
    return f"{text}; failed thresholds: {', '.join(failed)}" if failed else text
