"""One run as an Evidently report, saved as report.html and added to the dashboard."""

import html
import os
import shutil
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import evidently
from evidently import Report, Run

from evcore.project.files import digest, replacing, write_text
from evcore.reporting.evidently import private
from evcore.reporting.evidently.metrics import Figure, figures
from evcore.reporting.evidently.panels import panels
from evcore.reporting.evidently.process import REPORT
from evcore.reporting.evidently.rows import as_dataset
from evcore.reporting.evidently.tests import gate_tests
from evcore.reporting.evidently.widgets import report_widgets
from evcore.reporting.evidently.workspace import add_snapshot, claim_second
from evcore.reporting.links import Links
from evcore.summary import Summary
from evcore.verdict.pairing import Pairing
from evcore.verdict.table import Table


def write_report(
    folder: Path,
    workspace: Path,
    summary: Summary,
    table: Table,
    reference: Table | None,
    *,
    self_contained: bool = False,
    judges: Sequence[str] = (),
    is_partial: bool = False,
) -> Path:
    """`folder` is DIR/runs/ID. `judges` names the scores that belong on the dashboard's judge panel."""
    benchmark, run_id = summary.benchmark, summary.run_id
    pairing = Pairing.of(table, reference) if reference else None
    datasets = [as_dataset(table, summary.checks)]
    if pairing and pairing.paired.any():
        datasets.append(as_dataset(pairing.baseline, summary.checks, pairing.partners[pairing.paired]))
    served, tests = Links().run(run_id), list(gate_tests(summary))
    widgets = list(report_widgets(summary, table, pairing, datasets, served))
    metrics = [Figure(column="cases", value=summary.cases, decided=tests, widgets=widgets)]
    # A part of the cases would make a false dip in the candidate's trend.
    metrics += figures(summary, tests, judges, summary.candidate + " (some cases)" * is_partial)
    revision = digest(summary.verdict, summary.scores, summary.descriptors, summary.checks, summary.comparison)[:8]
    result = Report(metrics).run(
        *datasets,
        name=run_id,
        timestamp=claim_second(workspace, benchmark, run_id, datetime.fromisoformat(summary.created)),
        metadata={"run_id": run_id, "candidate": summary.candidate, "revision": revision},
        tags=[summary.verdict],
    )
    # An invisible word joiner after each `<` keeps it text: in a script, a plot, and the UI's own export.
    snapshot = result.dumps().replace("<", "<\\u2060")
    page = Run.loads(snapshot.replace(f"]({served})", "](index.html)")).get_html_str(as_iframe=False)
    if not self_contained:
        page = private.with_linked_viewer(page, _add_viewer(folder))
    write_text(path := folder / REPORT, page.replace("<head>", f"<head><title>{html.escape(run_id)}</title>", 1))
    add_snapshot(workspace, benchmark, run_id, snapshot, panels({metric.panel for metric in metrics}))
    return path


def _add_viewer(folder: Path) -> str:
    """A hard link takes no space, and becomes a file of its own when the folder is copied."""
    name = f"evidently-{evidently.__version__}.js"
    if not (shared := folder.parent.parent / name).exists():
        with replacing(shared) as draft:
            shutil.copyfile(private.VIEWER, draft)
    with replacing(folder / name) as draft:
        try:
            os.link(shared, draft)
        except OSError:  # not every file system has them
            shutil.copyfile(shared, draft)
    return name
