"""The verdict as Evidently tests. Each has the result that the page's tables show, and is green only where that is."""

from collections.abc import Iterator
from typing import Any

from evcore.reporting import tables
from evcore.reporting.evidently import private
from evcore.reporting.evidently.widgets import as_markdown
from evcore.reporting.tables import Cell, TextTable
from evcore.summary import Summary

_STATUSES = {"good": "SUCCESS", "bad": "FAIL"}


class Decided(private.BoundTest):  # type: ignore[misc]
    """A test whose result is known."""

    test: None = None
    metric_fingerprint: None = None
    name: str
    description: str
    status: str

    def run_test(self, context: Any, calculation: Any, metric_result: Any) -> private.MetricTestResult:
        config = calculation.to_metric_config()
        known = self.dict(include={"name", "description", "status"})
        return private.MetricTestResult(id=self.name, metric_config=config, test_config={}, **known)


def gate_tests(summary: Summary) -> Iterator[Decided]:
    if summary.verdict != "measured":
        result = Cell(tone="bad", text="") if summary.verdict == "incomplete" else tables.status(summary.verdict)
        yield _test(f"Verdict: {summary.verdict}", result, " ".join([summary.headline, *tables.reasons(summary)]))
    checks, differences = tables.checks(summary, summary.checks), tables.differences(summary)
    for row in checks.rows:
        yield _test(f"{row['Check'].text}: {row['Rule'].text}", row["Result"], _described(checks, row, "Rule"))
    for row, found in zip(differences.rows, summary.differences.values(), strict=True):
        if found.verdict:
            yield _test(f"{row['Score'].text}: no worse than the baseline", row["Gate"], _described(differences, row))


def _described(table: TextTable, row: dict[str, Cell], *left_out: str) -> str:
    return " · ".join(
        f"{name}: {row[name].text}" for name in table.columns[1:] if row[name].text and name not in left_out
    )


def _test(name: str, result: Cell, description: str) -> Decided:
    return Decided(name=name, description=as_markdown(description), status=_STATUSES.get(result.tone, "WARNING"))
