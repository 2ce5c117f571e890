"""A run's rows as files: rows.jsonl holds everything exactly, and rows.csv is for spreadsheets."""

import codecs
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from evcore.cases import Message, Row
from evcore.project.files import replacing, spreadsheet_text
from evcore.project.prompts import as_text
from evcore.reporting.text import printable
from evcore.store.run import Run

if TYPE_CHECKING:
    import pandas as pd

ROW_FILES = {"rows": "rows.jsonl", "csv": "rows.csv"}
_EXCEL_CELL = 32_700
"""Of 32,767 characters, which leaves room to say that a text was cut."""
_BARE = {int, float, bool}
_SAMPLE = 200
_CONTROLS = bytes(set(range(32)) - set(b"\t\n"))
_FIRST = ("id", "repeat", "input", "expected", "output", "error")
_LAST = ("cut_off", "replay", "latency_ms", "prompt_tokens", "completion_tokens")
_PREFIXES = {"scores": "score", "reasons": "reason", "descriptors": "descriptor", "columns": "column"}
_encode = msgspec.json.Encoder().encode


def write_rows(run: Run) -> dict[str, Path]:
    paths = {name: run.folder / file for name, file in ROW_FILES.items()}
    names = list(run.manifest.rulers)
    records = (row_record(row, names) for row in run.rows())
    sample = list(islice(records, _SAMPLE))
    sheet = _Sheet(sample, names)
    with (
        replacing(paths["rows"]) as lines_draft,
        replacing(paths["csv"]) as sheet_draft,
        lines_draft.open("wb") as lines,
        sheet_draft.open("wb") as cells,
    ):
        # Excel reads UTF-8 only after a byte-order mark.
        cells.write(codecs.BOM_UTF8 + _csv_line(sheet.header))
        for record in chain(sample, records):
            lines.write(_json_line(record))
            cells.write(_csv_line(sheet.row(record)))
    return paths


def rows_frame(run: Run) -> "pd.DataFrame":
    import pandas as pd

    def flat(record: dict[str, Any]) -> dict[str, Any]:
        groups = {prefix: record.pop(key) for key, prefix in _PREFIXES.items()}
        spread = {f"{prefix}:{name}": value for prefix, group in groups.items() for name, value in group.items()}
        return {name: record.pop(name) for name in _FIRST} | spread | dict(msgspec.to_builtins(record))

    return pd.DataFrame(flat(row_record(row, list(run.manifest.rulers))) for row in run.rows())


def row_record(row: Row, names: list[str]) -> dict[str, Any]:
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
    if len(case.messages) + len(case.turns) > 1:
        record["conversation"] = conversation(row)
    if answer.earlier:
        record["earlier"] = answer.earlier
    if row.label:
        record["labelled"] = row.label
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


def conversation(row: Row) -> list[Message]:
    """All that was said, up to and with the answer."""
    answer = [{"role": "assistant", "content": row.answer.text}] * (row.answer.error is None)
    return [*row.case.messages, *played_turns(row), *answer]


def played_turns(row: Row) -> Iterator[Message]:
    for turn, reply in zip_longest(row.case.turns, row.answer.earlier[: len(row.case.turns)]):
        yield {"role": "user", "content": turn}
        if reply is not None:
            yield {"role": "assistant", "content": reply}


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
        return values


def _csv_line(values: Sequence[object]) -> bytes:
    # The csv module goes through text a character at a time, which would take longer than all the rest.
    cells = [b"" if value is None else _encode(value) if type(value) in _BARE else _quoted(value) for value in values]
    return b",".join(cells) + b"\r\n"


def _quoted(value: object) -> bytes:
    text = as_text(value)
    # Excel counts UTF-16 units, of which a character can take two.
    if len(text) > (room := _EXCEL_CELL if text.isascii() else _EXCEL_CELL // 2):
        text = f"{text[:room]}… (whole in rows.jsonl)"
    if "\r" in text or not text[:1].isalnum():
        text = spreadsheet_text(printable(text))
    return b'"%b"' % text.encode().translate(None, _CONTROLS).replace(b'"', b'""')
