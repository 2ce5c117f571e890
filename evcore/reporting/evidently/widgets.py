"""What the report shows above its tests: the verdict, each figure beside its reference, and their distributions."""

from collections.abc import Mapping
from itertools import chain

import numpy as np
from evidently import Dataset
from evidently.legacy.model.widget import BaseWidgetInfo
from evidently.legacy.options.color_scheme import GREY, RED
from evidently.legacy.renderers.html_widgets import (
    CounterData,
    GraphData,
    WidgetSize,
    counter,
    plotly_graph,
    table_data,
)

from evcore.reporting import grids
from evcore.reporting.evidently.rows import PASSED
from evcore.reporting.text import NOTHING, interval, number
from evcore.summary import Summary

Sides = Mapping[str, Dataset]
"""The current run, and its reference where it has one."""

_COLOURS = {"current": RED, "reference": GREY}
_BARS = 20


def report_widgets(summary: Summary, sides: Sides) -> list[BaseWidgetInfo]:
    about = " · ".join([summary.benchmark, summary.candidate, *grids.facts(summary)])
    measured = sides["current"].data_definition.numerical_descriptors
    return [
        counter(title=summary.run_id, counters=[CounterData(about, summary.verdict)]),
        *(_grid(grid) for grid in (grids.scores(summary), grids.differences(summary)) if grid.rows),
        _descriptors(summary, sides),
        _row_tests(sides),
        *(_distribution(name, sides) for name in [*summary.scores, *summary.descriptors] if name in measured),
    ]


def _grid(grid: grids.Grid) -> BaseWidgetInfo:
    rows = [[row[column].text for column in grid.columns] for row in grid.rows]
    return table_data(title=grid.title, column_names=grid.columns, data=rows)


def _descriptors(summary: Summary, sides: Sides) -> BaseWidgetInfo:
    header = [f"{figure} ({side})" for figure in ("Mean", "Range", "Rows") for side in sides]
    rows = [
        [name, *chain(*zip(*(_figures(dataset, name) for dataset in sides.values()), strict=True))]
        for name in summary.descriptors
    ]
    return table_data(title="Descriptors", column_names=["Descriptor", *header], data=rows)


def _row_tests(sides: Sides) -> BaseWidgetInfo:
    frames = {side: dataset.as_dataframe() for side, dataset in sides.items()}
    rows = [
        [
            name,
            *(_share(frame[name].sum(), sides[side]) if name in frame else NOTHING for side, frame in frames.items()),
        ]
        for name in [*(sides["current"].data_definition.test_descriptors or []), PASSED]
    ]
    return table_data(title="Row tests", column_names=["Test", *(f"Rows passed ({side})" for side in sides)], data=rows)


def _distribution(name: str, sides: Sides) -> BaseWidgetInfo:
    """Bars, counted here: Evidently's own plots cost tens of milliseconds each."""
    values = {side: found for side, dataset in sides.items() if len(found := _values(dataset, name))}
    low, high = min(map(np.min, values.values())), max(map(np.max, values.values()))
    if high - low < _BARS and all((found == found.round()).all() for found in values.values()):
        low, high, count = low - 0.5, high + 0.5, int(high - low) + 1
    else:
        count = _BARS
    bars = []
    for side, found in values.items():
        counts, edges = np.histogram(found, count, (low, high))
        x, y = (edges[:-1] + edges[1:]) / 2, counts / len(found)
        bars.append(
            {"type": "bar", "name": side, "x": x.tolist(), "y": y.tolist(), "marker": {"color": _COLOURS[side]}}
        )
    layout = {"yaxis": {"title": {"text": "rows"}, "tickformat": ".0%"}, "showlegend": len(sides) > 1}
    return plotly_graph(graph_data=GraphData(name, bars, layout), size=WidgetSize.HALF)


def _values(dataset: Dataset, name: str) -> np.ndarray:
    frame = dataset.as_dataframe()
    values = frame[name].to_numpy() if name in frame else np.empty(0)
    return values[~np.isnan(values)]


def _figures(dataset: Dataset, name: str) -> tuple[str, str, str]:
    if not (column := dataset.stats().column_stats.get(name)):
        return NOTHING, NOTHING, _share(0, dataset)
    stats = column.numerical_stats
    return number(stats.mean), interval(stats.min, stats.max), _share(dataset.column(name).data.count(), dataset)


def _share(count: int, dataset: Dataset) -> str:
    return f"{count:,} of {dataset.stats().row_count:,}"
