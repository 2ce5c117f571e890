"""The tables behind a score's mean: its fields or checks, its classes, and which is taken for which."""

from collections.abc import Iterator

from evcore.cases import CHECKS
from evcore.reporting.tables import Cell, TextTable, figure
from evcore.reporting.text import line, number
from evcore.summary import Breakdown, Summary

_WIDEST_MATRIX = 8


def breakdowns(summary: Summary, most_rows: int | None = None) -> Iterator[TextTable]:
    """Where a figure differs from the baseline's, its cell reads `before -> now`. A cut table keeps the worst rows."""
    for name, estimate in summary.scores.items():
        if now := estimate.breakdown:
            before = summary.differences[name].breakdown if name in summary.differences else None
            for table in (_parts(name, now, before), _classes(name, now, before), _confusion(name, now, before)):
                if most_rows and len(table.rows) > most_rows:
                    yield TextTable(
                        f"{table.title}: the worst {most_rows} of {len(table.rows):,}", table.rows[:most_rows]
                    )
                elif table.rows:
                    yield table


def _parts(name: str, now: Breakdown, before: Breakdown | None) -> TextTable:
    old = before.parts if before else {}
    kind, figured = ("Check", "Holds") if name == CHECKS else ("Field", "Right")
    worst_first = sorted(now.parts.items(), key=lambda item: (item[1] - old.get(item[0], item[1]), item[1]))
    rows = [{kind: Cell(part), figured: _moved(old.get(part), share)} for part, share in worst_first]
    return TextTable(f"{name} by {kind.lower()}", rows)


def _classes(name: str, now: Breakdown, before: Breakdown | None) -> TextTable:
    old, rows = now.classes | (before.classes if before else {}), []
    for label, found in sorted(now.classes.items(), key=lambda item: (item[1].f1 - old[item[0]].f1, item[1].f1)):
        was = old[label]
        rows.append(
            {
                "Class": Cell(label),
                "Rows": figure(f"{found.rows:,}"),
                "Precision": _moved(was.precision, found.precision),
                "Recall": _moved(was.recall, found.recall),
                "F1": _moved(was.f1, found.f1),
            }
        )
    return TextTable(f"{name} by class, macro F1 {_moved((before or now).macro_f1, now.macro_f1).text}", rows)


def _confusion(name: str, now: Breakdown, before: Breakdown | None) -> TextTable:
    old = (before or now).confusion

    def counts(gold: str, chosen: str) -> tuple[int, int]:
        return old.get(gold, {}).get(chosen, 0), now.confusion.get(gold, {}).get(chosen, 0)

    def cell(gold: str, chosen: str) -> Cell:
        was, count = counts(gold, chosen)
        is_worse = count < was if gold == chosen else count > was
        return figure(f"{was:,} -> " * (was != count) + f"{count:,}", "bad" if is_worse else "plain")

    pairs = {(gold, chosen) for matrix in (old, now.confusion) for gold, row in matrix.items() for chosen in row}
    columns = sorted({*now.confusion, *(chosen for _, chosen in pairs)}, key=lambda at: (at not in now.classes, at))
    if len(columns) <= _WIDEST_MATRIX:
        rows = [
            {"Gold": Cell(gold)} | {f"as {line(chosen)}": cell(gold, chosen) for chosen in columns}
            for gold in now.confusion
        ]
        return TextTable(f"{name}: confusion matrix", rows)
    mistakes = sorted((pair for pair in pairs if pair[0] != pair[1]), key=lambda pair: (-counts(*pair)[1], pair))
    rows = [{"Gold": Cell(gold), "Taken for": Cell(chosen), "Rows": cell(gold, chosen)} for gold, chosen in mistakes]
    return TextTable(f"{name}: confusions", rows)


def _moved(before: float | None, now: float | None) -> Cell:
    if before is None or number(before) == number(now):
        return figure(number(now))
    return figure(f"{number(before)} -> {number(now)}", "bad" if (now or 0) < before else "plain")
