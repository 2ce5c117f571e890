"""A run's rows as files: rows.jsonl holds everything exactly, and rows.csv is for spreadsheets."""

import csv
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

from evcore.cases import Row
from evcore.files import replacing, spreadsheet_text
from evcore.reporting.text import printable
from evcore.store.run import Run

_EXCEL_CELL = 32_767
_SAMPLE = 200
_FIRST = ("id", "repeat", "input", "expected", "output", "error")
_LAST = ("cut_off", "replay", "latency_ms", "prompt_tokens", "completion_tokens")
_PREFIXES = {"scores": "score", "reasons": "reason", "descriptors": "descriptor", "columns": "column"}
_encode = msgspec.json.Encoder().encode


def write_rows(run: Run) -> dict[str, Path]:
    paths = {"rows": run.folder / "rows.jsonl", "csv": run.folder / "rows.csv"}
    names = list(run.manifest.rulers)
    records = (_record(row, names) for row in run.rows())
    sample = list(islice(records, _SAMPLE))
    sheet = _Sheet(sample, names)
    with (
        replacing(paths["rows"]) as lines_draft,
        replacing(paths["csv"]) as sheet_draft,
        lines_draft.open("wb") as lines,
        # Excel reads UTF-8 only after a byte-order mark.
        sheet_draft.open("w", encoding="utf-8-sig", newline="") as cells,
    ):
        writer = csv.writer(cells, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(_cell, sheet.header))
        for record in chain(sample, records):
            lines.write(_json_line(record))
            writer.writerow(sheet.row(record))
    return paths


def _record(row: Row, names: list[str]) -> dict[str, Any]:
    case, answer, scores = row.case, row.answer, row.scores
    record: dict[str, Any] = {
        "id": case.id,
        "repeat": row.repeat,
        "input": case.input,
        "expected": case.expected,
        "output": answer.text if answer.error is None else None,
        "error": answer.error,
        "scores": {name: scores[name].value if name in scores else None for name in names},
        "reasons": {name: score.reason for name, score in scores.items() if score.reason},
        "descriptors": row.descriptors,
        "columns": case.columns,
        "cut_off": answer.cut_off,
        "replay": answer.replay,
        "latency_ms": answer.latency_ms,
        "prompt_tokens": answer.prompt_tokens,
        "completion_tokens": answer.completion_tokens,
    }
    for name, score in scores.items():
        if score.label is not None:
            record.setdefault("labels", {})[name] = score.label
        if score.details:
            record.setdefault("details", {})[name] = score.details
    if answer.reasoning:
        record["reasoning"] = answer.reasoning
    raw = next((step.output for step in reversed(answer.steps) if step.kind == "llm"), answer.text)
    if raw and raw != answer.text:
        record["raw"] = raw
    if answer.tool_calls:
        record["tool_calls"] = answer.tool_calls
    if answer.context is not None:
        record["context"] = answer.context
    if answer.sources:
        record["sources"] = answer.sources
    if answer.skill:
        record["skill"] = answer.skill
    return record


def _json_line(record: dict[str, Any]) -> bytes:
    encoded = _encode(record)
    if not encoded.isascii():
        # JSON allows these bare, but `str.splitlines` would end the line there.
        for mark in "\x85\u2028\u2029":
            encoded = encoded.replace(mark.encode(), b"\\u%04x" % ord(mark))
    return encoded + b"\n"


class _Sheet:
    """The CSV's columns, taken from the first rows. What has no column goes into the last, `more`, as JSON."""

    def __init__(self, sample: list[dict[str, Any]], scores: list[str]) -> None:
        self.groups = {key: dict.fromkeys(name for record in sample for name in record[key]) for key in _PREFIXES}
        self.groups["scores"] = self.groups["reasons"] = dict.fromkeys(scores)
        spread = [f"{_PREFIXES[key]}:{name}" for key, names in self.groups.items() for name in names]
        self.header = [*_FIRST, *spread, *_LAST, "more"]

    def row(self, record: dict[str, Any]) -> list[object]:
        """Takes the record apart."""
        values = [*map(record.pop, _FIRST)]
        for key, names in self.groups.items():
            group = record.pop(key)
            values += [group.pop(name, None) for name in names]
            if group:
                record[key] = group
        values += map(record.pop, _LAST)
        values.append(record or None)
        return [_cell(value) if isinstance(value, (str, list, dict)) else value for value in values]


def _cell(value: object) -> str:
    text = value if isinstance(value, str) else _encode(value).decode()
    # Excel counts UTF-16 units, of which a character can take two.
    room = (_EXCEL_CELL if text.isascii() else _EXCEL_CELL // 2) - 30
    return spreadsheet_text(printable(text if len(text) <= room else f"{text[:room]}… (whole in rows.jsonl)"))
