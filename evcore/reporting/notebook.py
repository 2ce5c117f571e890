"""A result as a notebook shows it: the verdict and its tables."""

from html import escape

from evcore.reporting import tables
from evcore.reporting.tables import TextTable
from evcore.reporting.text import line
from evcore.summary import Summary

_COLOURS = {"good": "#1a7f37", "bad": "#cf222e", "unsure": "#9a6700", "plain": "inherit"}
_FIRST_CASES = 10


def to_html(summary: Summary) -> str:
    colour = _COLOURS[tables.status(summary.verdict).tone]
    broken = summary.broken[:_FIRST_CASES]
    shown = [tables.ranking(summary), tables.scores(summary), tables.differences(summary), tables.answers(broken)]
    reasons = "".join(f"<li>{_text(reason)}</li>" for reason in tables.reasons(summary))
    # Without these classes a notebook would read the text between two dollar signs as a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f'<p><b style="color:{colour}">{summary.verdict.upper()}</b> {_text(summary.headline)}</p><ul>{reasons}</ul>'
        f"{''.join(map(_table, shown))}</div>"
    )


def _table(table: TextTable) -> str:
    head = "".join(f"<th>{_text(name)}</th>" for name in table.columns)
    rows = ("".join(f"<td>{_text(row[name].text)}</td>" for name in table.columns) for row in table.rows)
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return head and f"<table><caption>{_text(table.title)}</caption><thead><tr>{head}</tr></thead>{body}</table>"


def _text(text: str) -> str:
    return escape(line(text))
