"""Each score by each column, with the slices that stand out first."""

from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import urlencode

from msgspec.structs import replace

from evcore.reporting import tables
from evcore.reporting.pages import plot
from evcore.reporting.pages.groups import slice_name
from evcore.reporting.pages.html import MOST_ROWS
from evcore.reporting.tables import Cell, TextTable
from evcore.summary import Difference, Estimate, Slice, Summary, score_name


@dataclass(frozen=True)
class Slicing:
    """One score by one column."""

    table: TextTable
    plot: plot.Plot
    values: int
    standing_out: int


def slicings(summary: Summary) -> list[Slicing]:
    by_column = defaultdict(list)
    for part in summary.slices:
        by_column[part.column].append(part)
    found = (_slicing(name, whole, parts) for parts in by_column.values() for name, whole in summary.scores.items())
    return sorted((slicing for slicing in found if slicing.values), key=lambda slicing: not slicing.standing_out)


def _slicing(name: str, whole: Estimate, parts: list[Slice]) -> Slicing:
    """The worst slices first: by their change where there is a baseline, or else by their mean."""
    if compared := [part for part in parts if name in part.differences]:
        measured = sorted(compared, key=lambda part: part.differences[name].delta or 0)
        shown = [(part, part.differences[name]) for part in measured[:MOST_ROWS]]
        rows = [_row(part, moved, _has_fallen(moved, whole.scale)) for part, moved in shown]
        drawn = plot.of_differences([(moved, whole.scale) for _, moved in shown])
    else:
        scored = (part for part in parts if name in part.scores and part.scores[name].mean is not None)
        measured = sorted(scored, key=lambda part: part.scores[name].mean or 0)
        rows = [_row(part, part.scores[name], _lags(part.scores[name], whole)) for part in measured[:MOST_ROWS]]
        drawn = plot.of_means([part.scores[name] for part in measured[:MOST_ROWS]])
    title = f"{score_name(name, whole.distrust)} by {parts[0].column}"
    return Slicing(TextTable(title, rows), drawn, len(measured), sum(row["Slice"].tone == "bad" for row in rows))


def _row(part: Slice, found: Estimate | Difference, stands_out: bool) -> dict[str, Cell]:
    if stands_out and isinstance(found, Difference):
        found = replace(found, verdict="regressed")
    link = f"#{urlencode({'slice': slice_name(part.column, part.value)})}"
    name = Cell(part.value or "(empty)", tone="bad" if stands_out else "plain", link=link)
    return tables.slice_row(part, found) | {"Slice": name}


def _has_fallen(moved: Difference, scale: plot.Scale) -> bool:
    """Beyond chance or, in a slice too small to tell, by half of the scale."""
    steep = moved.worse > 1 and (moved.delta or 0) <= (scale[0] - scale[1]) / 2
    return moved.verdict == "regressed" or (moved.high or 0) < 0 or steep


def _lags(part: Estimate, whole: Estimate) -> bool:
    if part.mean is None or part.high is None or whole.mean is None:
        return False
    return part.high < whole.mean or (
        part.scored > 1 and whole.mean - part.mean >= (whole.scale[1] - whole.scale[0]) / 2
    )
