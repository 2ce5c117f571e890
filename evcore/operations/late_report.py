"""Evidently's report for a run that ended without one."""

from pathlib import Path

from evcore.plan.plan import Plan
from evcore.project.files import as_json, write_text
from evcore.running.context import Context
from evcore.scoring.measures import Measures
from evcore.stages.report import report_to_evidently
from evcore.store.run import Run
from evcore.store.store import Store


def late_report(store: Store, run: Run) -> Path:
    summary, plan = run.final_summary(), Plan.of(run, store)
    if summary.files["report"] == summary.files["page"]:
        summary.files["report"] = str(report_to_evidently(Context(plan, run, Measures(plan.benchmark)), summary))
        write_text(run.folder / "summary.json", as_json(summary))
    return Path(summary.files["report"])
