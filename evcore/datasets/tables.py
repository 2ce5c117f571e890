"""Rows under a header: CSV and TSV, and what they share with spreadsheets."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from evcore.datasets.roles import Roles
from evcore.datasets.text import MAX_LINE, read_lines
from evcore.errors import InputError, within

Rows = Iterator[tuple[str, dict[str, Any]]]
"""Each row's place in its file, and its cells by column."""
Numbered = tuple[int, list[str]]

HEADER_WITHIN = 50


class Header(NamedTuple):
    number: int
    names: list[str]


_MMLU = ["question", "A", "B", "C", "D", "answer"]


def read_delimited(path: Path, roles: Roles) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    lines = read_lines(path)
    head = list(islice(lines, HEADER_WITHIN))
    delimiters = "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|"
    readings = {mark: list(_records(head, path, mark, strict=False, padded=True)) for mark in delimiters}
    headers = {mark: header for mark in delimiters if (header := find_header(readings[mark], roles))}
    for mark in () if headers else delimiters:
        if first := _mmlu_start(readings[mark]):
            records = _records(chain(head[first - 1 :], lines), path, mark, strict=True, padded=False, first_line=first)
            yield from under_header(Header(first, _MMLU), records, roles, path, "line")
            return
    if not headers:
        yield from refuse_headless(chain(*readings.values()), roles, f"{path}, line")
        return
    mark = max(headers, key=lambda mark: (len(headers[mark].names) > 1, -headers[mark].number))
    header = headers[mark]
    # Spaces after a delimiter belong to the cell, unless the header has them too.
    padded = 0 < head[header.number - 1].count(f"{mark} ") >= len(header.names) - 1
    body = chain(head[header.number - 1 :], lines)
    records = _records(body, path, mark, strict=True, padded=padded, first_line=header.number)
    yield from under_header(Header(*next(records)), records, roles, path, "line")


def _mmlu_start(rows: list[Numbered]) -> int | None:
    """MMLU's own files have no header. The last of these rows may be cut short."""
    wide = [(number, cells) for number, cells in rows if len(cells) > 2 and "".join(cells[2:]).strip()]
    golds = {"".join(cells[5:]).strip().upper() for _, cells in wide[:-1] or wide}
    return wide[0][0] if wide and golds <= set(_MMLU) else None


def find_header(rows: list[Numbered], roles: Roles) -> Header | None:
    """The first row that names the needed column. What stands above it is a title or notes."""
    lone_name, table_began = None, False
    for number, cells in rows:
        known, filled = roles.known(cells), sum(bool(cell.strip()) for cell in cells)
        if known > 1 or (known and filled > 1 and not table_began and not lone_name):
            return Header(number, cells)
        if known and not table_began:
            lone_name = lone_name or Header(number, cells)  # a table of one column, or a title such as "Prompt"
        table_began = table_began or filled > 1
    return lone_name


def refuse_headless(rows: Iterable[Numbered], roles: Roles, where: str) -> Rows:
    """Say which names were found instead. A file with no text at all has just no rows."""
    if filled := [(number, cells) for number, cells in rows if "".join(cells).strip()]:
        number, cells = min(filled, key=lambda row: (sum(bool(cell.strip()) for cell in row[1]) < 2, row[0]))
        raise InputError(f"{where} {number}: {roles.lacking(cells)}")
    return iter(())


def under_header(header: Header, rows: Iterable[Numbered], roles: Roles, path: Path, unit: str) -> Rows:
    names = [name.strip() or f"column {index}" for index, name in enumerate(header.names, 1)]
    unnamed = [name for name, typed in zip(names, header.names, strict=True) if not typed.strip()]
    with within(f"{path}, {unit} {header.number}"):
        [(name, count)] = Counter(names).most_common(1)
        if count > 1:
            raise InputError(f"{count} columns are named '{name}'. Rename them.")
        output = None if roles.is_shaped(names) else roles.check_header(names).get("output")
    width = len(names)
    for number, cells in rows:
        if not "".join(cells).strip() or (cells == header.names and width > 1):
            continue
        if len(cells) != width:
            if "".join(cells[width:]).strip():
                raise InputError(
                    f"{path}, {unit} {number}: there are more cells than the header's {width}."
                    " Put a cell that holds the delimiter in double quotes."
                )
            if len(cells) == 1:
                raise InputError(
                    f"{path}, {unit} {number}: there is one cell where the header has {width}."
                    " Remove the line if it is a note, and put a cell that holds a line break in double quotes."
                )
        row: dict[str, Any] = dict(zip(names, cells, strict=False))
        for name in names[len(cells) :]:
            row[name] = None if roles.outputs and name == output else ""  # a missing answer is not an empty one
        for name in unnamed:
            if not (row[name] or "").strip():
                del row[name]
        yield f"{unit} {number}", row


def _records(
    lines: Iterable[str], path: Path, delimiter: str, *, strict: bool, padded: bool, first_line: int = 1
) -> Iterator[Numbered]:
    latest = ""
    reader = csv.reader((latest := text for text in lines), delimiter=delimiter, strict=strict, skipinitialspace=padded)
    while True:
        line = first_line + reader.line_num
        try:
            cells = next(reader, None)
        except csv.Error as error:
            if delimiter != "\t" or first_line + reader.line_num > line + 1:
                raise InputError(
                    f"{path}, line {line}: a cell starts with a double quote but does not end with one ({error})."
                    ' Put the whole cell in double quotes, and write each quote inside it as "".'
                ) from error
            cells = latest.removesuffix("\n").split("\t")  # plain TSV, in which a quote is only a character
        if cells is None:
            return
        yield line, cells
