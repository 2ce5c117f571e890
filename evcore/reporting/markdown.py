"""A summary as Markdown, for a pull request or for Prefect's UI."""

import re
from collections.abc import Sequence
from dataclasses import replace

from evcore.reporting import tables
from evcore.reporting.breakdown import breakdowns
from evcore.reporting.links import Links
from evcore.reporting.tables import TextTable
from evcore.reporting.text import line
from evcore.summary import Summary

_MOST_ROWS = 15
_MOST_BYTES = 60_000
"""GitHub refuses a comment of more than 65,536 characters."""

_WORD = re.compile(r"`(?P<code>[^`]+)`(?P<stop>[.,:;]?)(?!\S)|\S+")
# Backslashes stop no @-mention, issue number, commit hash or bare address on GitHub. A code span stops them all,
# so every word that is not plainly harmless goes into one.
_HARMLESS = re.compile(
    r"->|[·×≥≤]|(?!.*(?i:gh-\d|[0-9a-f]{7}))"
    r"""[("']?[+-]?[^\W_]+(?:(?:['’_/-]|(?<=\d)[.,](?=\d))[^\W_]+)*[%)"'.,:;?!…]*"""
)
_LIST_MARK = re.compile(r"\d+[.)]")


def to_markdown(summary: Summary, links: Links | None = None, quoted: Sequence[Summary] = ()) -> str:
    """With `links` it leads to the pages. `quoted` is for the team's own eyes: those runs' broken answers are shown."""
    versus = summary.comparison
    about = [summary.candidate, *tables.facts(summary)]
    blocks = [
        f"## {_inline(summary.benchmark, 100)}: {summary.verdict}",
        _table(tables.ranking(summary), most_rows=len(summary.ranking)),
        _inline(tables.choice(summary), 600),
        f"> {_inline(summary.headline, 600)}",
        _bullets("", tables.reasons(summary)),
        _inline(" · ".join(about), 500),
        _bullets("What changed", tables.changed(versus)) if versus else "",
        _pages(summary, links) if links else "",
        *(_answers(each, links) for each in quoted if links),
        _table(tables.differences(summary)),
        _table(tables.scores(summary)),
        *map(_table, breakdowns(summary)),
        _table(tables.checks(summary, sorted(summary.checks, key=lambda check: check.status == "pass"))),
        _table(tables.broken(summary.broken)),
        _table(tables.causes(summary)),
        _table(tables.usage(summary)),
        _bullets("Notes", summary.notes),
        f"Run {_code(line(summary.run_id, 200))}"
        + (f", baseline {_code(line(versus.baseline, 200))}" if versus else ""),
    ]
    while len((text := "\n\n".join(filter(None, blocks))).encode()) > _MOST_BYTES:
        blocks[blocks.index(max(blocks, key=len))] = "A part that is too long for this place is on the run's page."
    return f"{text}\n"


def _pages(summary: Summary, links: Links) -> str:
    return f"[The run's page](<{links.page(summary)}>) · [Earlier runs](<{links.benchmark(summary.benchmark)}>)"


def _answers(summary: Summary, links: Links) -> str:
    title = "Broken cases" + f" of {summary.candidate}" * bool(summary.ranking)
    table = replace(tables.answers(summary.broken), title=title)
    return _table(table, addresses=[links.case(summary.run_id, change.id) for change in summary.broken], width=300)


def _inline(text: str, limit: int) -> str:
    def harmless(word: re.Match[str]) -> str:
        if word["code"]:
            return _code(word["code"]) + word["stop"]
        opens_list = word.start() == 0 and _LIST_MARK.fullmatch(word[0])
        return word[0] if _HARMLESS.fullmatch(word[0]) and not opens_list else _code(word[0])

    return _WORD.sub(harmless, line(text, limit))


def _code(text: str) -> str:
    """A backtick would end the span and a bar the table's cell, so look-alikes stand in for them."""
    return f"`{text.replace('`', 'ˋ').replace('|', '¦')}`"


def _bullets(title: str, items: list[str]) -> str:
    return _block(title, [f"- {_inline(item, 400)}" for item in items[:_MOST_ROWS]], len(items) > _MOST_ROWS)


def _table(table: TextTable, most_rows: int = _MOST_ROWS, addresses: Sequence[str] = (), width: int = 100) -> str:
    """Each of `addresses` makes a link of a row's first cell."""
    if not (columns := table.columns):
        return ""
    rows = [
        [_inline(name, 100) for name in columns],
        ["--:" if table.rows[0][name].kind == "figure" else ":--" for name in columns],
    ]
    for row in table.rows[:most_rows]:
        cells = [(_inline(row[name].text, width), row[name].tone) for name in columns]
        rows.append([f"**{text}**" if tone in ("bad", "unsure") else text for text, tone in cells])
    for cells_of_row, address in zip(rows[2:], addresses, strict=False):
        cells_of_row[0] = f"[{cells_of_row[0]}](<{address}>)"
    return _block(table.title, [f"| {' | '.join(row)} |" for row in rows], len(table.rows) > most_rows)


def _block(title: str, lines: list[str], is_cut: bool) -> str:
    heading = f"### {_inline(title, 100)}\n\n" if title else ""
    rest = "\n\nMore are on the run's page." if is_cut else ""
    return heading + "\n".join(lines) + rest if lines else ""
