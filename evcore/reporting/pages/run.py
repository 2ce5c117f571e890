"""A run's page: as one offline file, and as it is served."""

import os
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import msgspec

from evcore.project.files import replacing, write_text
from evcore.reporting.breakdown import breakdowns
from evcore.reporting.links import Links, case_address, public_links
from evcore.reporting.pages import groups, plot
from evcore.reporting.pages.case_list import cases_of
from evcore.reporting.pages.html import render
from evcore.reporting.pages.slices import slicings
from evcore.reporting.tables import Cell, TextTable, Tone, ranking
from evcore.store.run import Run
from evcore.store.store import Store
from evcore.summary import Change, Summary
from evcore.text.changes import steady
from evcore.verdict.table import Table

_FILES = {
    "report": "Evidently report",
    "rows": "Rows (JSONL)",
    "csv": "Rows (CSV)",
    "summary": "Summary (JSON)",
    "spans": "Spans",
    "junit": "JUnit",
    "markdown": "Markdown",
}


def write_page(
    path: Path, summary: Summary, changes: list[Change], run: Run, baseline: Run | None, table: Table, store: Store
) -> Path:
    slices = {
        groups.slice_name(part.column, part.value): [table.ids[at] for at in table.slices[part.column][part.value]]
        for part in summary.slices
    }
    grouped = groups.group_cases(summary, changes, run, slices)
    for each in filter(None, (run, baseline)):
        if each.folder.parent.parent == (own := store.folder_of(each.id)):
            grouped.scored_again[each.id] = str(each.folder.relative_to(own))
    with replacing(path.with_name(groups.FILE)) as draft:
        draft.write_bytes(msgspec.json.encode(grouped))
    links = public_links(store.root)
    write_text(path, run_page(summary, run, path.parent, links, cases_of(grouped, run, baseline).embedded()))
    return path


def run_page(
    summary: Summary, run: Run, folder: Path, links: Links, cases: object = None, offered: object = None
) -> str:
    """A file holds its `cases`. A served page asks for them, and is told which actions are `offered`."""
    scales = {name: estimate.scale for name, estimate in summary.scores.items()}
    return render(
        "run.html",
        links=links,
        summary=summary,
        manifest=run.manifest,
        candidates=_candidates(summary, links),
        failed_checks=_failed_checks(summary),
        breakdowns=list(breakdowns(summary)),
        fingerprint=steady(summary.fingerprint),
        means=plot.of_means(list(summary.scores.values())),
        differences=plot.of_differences(
            [(found, scales.get(name, (0, 1))) for name, found in summary.differences.items()]
        ),
        slicings=slicings(summary),
        files=_files(summary, folder),
        cases=cases,
        offered=offered,
    )


def _candidates(summary: Summary, links: Links) -> TextTable:
    table = ranking(summary)
    for row in table.rows:
        row["Candidate"] = replace(row["Candidate"], link=links.run(row.pop("Run").text))
    return table


def _failed_checks(summary: Summary) -> TextTable:
    tones: dict[str, Tone] = {"broken": "bad", "failing": "bad", "known": "plain"}
    rows = [
        {
            "Case": Cell(failed.id, link=case_address(failed.id)),
            "Check": Cell(failed.check),
            "Status": Cell(failed.status, "status", tones.get(failed.status, "unsure")),
        }
        for failed in summary.failed_checks
    ]
    return TextTable("The cases' own checks that did not hold", rows)


def _files(summary: Summary, folder: Path) -> dict[str, str]:
    """Relative, so that they still work when the folder is moved or uploaded."""
    return {
        label: quote(os.fsencode(os.path.relpath(Path(summary.files[key]).resolve(), folder.resolve())))
        for key, label in _FILES.items()
        if summary.files.get(key) not in (None, summary.files.get("page"))
    }
