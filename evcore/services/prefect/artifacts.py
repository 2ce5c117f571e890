"""A run's results as artifacts of the flow run under way."""

import re

import httpx
from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact, create_table_artifact

from evcore.project.files import digest
from evcore.reporting import tables
from evcore.reporting.links import public_links
from evcore.reporting.markdown import to_markdown
from evcore.reporting.tables import TextTable
from evcore.services.prefect.origin import reworded
from evcore.store.store import Store
from evcore.summary import Summary


def show_verdict(summary: Summary, store: Store, keyed: bool) -> None:
    """With the broken cases of every candidate. A key gathers a benchmark's history, so one run gives it once."""

    def key(name: str) -> str | None:
        return f"{key_of(summary.benchmark)}-{name}" if keyed else None

    rivals = [store.run(entry.run_id).summary() for entry in summary.ranking if entry.run_id != summary.run_id]
    everyone = [summary, *filter(None, rivals)]
    verdict = to_markdown(reworded(summary), public_links(store.root), quoted=everyone)
    shown = {
        "scores": [row for each in everyone for row in _rows(each, tables.scores(each))],
        "broken-cases": [row for each in everyone for row in _broken_cases(each)],
    }
    try:
        for name, rows in shown.items():
            if rows and keyed:
                create_table_artifact(rows, key(name), name.replace("-", " ").capitalize())
        create_markdown_artifact(verdict, key("verdict"), verdict.partition("\n")[0].removeprefix("## "))
    except httpx.HTTPError as error:  # the results are on disk, so a lost artifact must not cost the verdict
        get_run_logger().warning("An artifact was not stored: %s", error)


def key_of(benchmark: str) -> str:
    """Prefect takes only [a-z0-9-]. Where that loses more than the marks between words, a hash keeps names apart."""
    key = re.sub("[^a-z0-9]+", "-", benchmark.lower())
    is_whole = len(key) <= 100 and re.fullmatch("[A-Za-z0-9]+([-_. ][A-Za-z0-9]+)*", benchmark)
    return key if is_whole else f"{key[:100].strip('-')}-{digest(benchmark)[:8]}".lstrip("-")


def _broken_cases(summary: Summary) -> list[dict[str, str]]:
    both = zip(
        _rows(summary, tables.answers(summary.broken)), _rows(summary, tables.broken(summary.broken)), strict=True
    )
    return [words | figures | words for words, figures in both]


def _rows(summary: Summary, table: TextTable) -> list[dict[str, str]]:
    candidate = {"Candidate": summary.candidate} if summary.ranking else {}
    columns = table.columns
    return [candidate | {column: row[column].text for column in columns} for row in table.rows]
