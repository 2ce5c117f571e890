"""Excel workbooks, with each cell as the text that the sheet shows."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from evcore.datasets.roles import Roles
from evcore.datasets.tables import HEADER_WITHIN, Header, Numbered, Rows, find_header, refuse_headless, under_header
from evcore.datasets.text import MAX_UNSTREAMED, check_size
from evcore.errors import InputError

_DIGITS_FORMAT = re.compile(r"(0+)(?:\.(0+))?(%?)")


def read_workbook(path: Path, roles: Roles) -> Rows:
    sheets = _visible_sheets(path)
    headers = {title: header for title, rows in sheets.items() if (header := find_header(rows[:HEADER_WITHIN], roles))}
    if len(headers) > 1:
        raise InputError(f"{path}: several sheets hold cases ({', '.join(headers)}). Hide or remove all but one.")
    if not headers:
        return refuse_headless(next(iter(sheets.values()), [])[:HEADER_WITHIN], roles, f"{path}, row")
    [(title, header)] = headers.items()
    width = max(len(cells) for _, cells in sheets[title])
    rows = ((number, cells + [""] * (width - len(cells))) for number, cells in sheets[title] if number >= header.number)
    return under_header(Header(*next(rows)), rows, roles, path, "row")


def _visible_sheets(path: Path) -> dict[str, list[Numbered]]:
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(sum(part.file_size for part in archive.infolist()), MAX_UNSTREAMED, f"{path}, once unpacked,")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            return _texts(path)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever a damaged part causes
        raise InputError(f"{path} is not a readable .xlsx workbook: {error}") from error


def _texts(path: Path) -> dict[str, list[Numbered]]:
    sheets: dict[str, dict[int, list[str]]] = {}
    formulas = set()
    for title, number, cells in _rows(path, results=False):
        formulas |= {(title, number, index) for index, cell in enumerate(cells) if cell.data_type == "f"}
        texts = [_shown(cell) for cell in cells]
        while texts and not texts[-1]:  # formatting alone can make a row thousands of cells wide
            texts.pop()
        if texts:
            sheets.setdefault(title, {})[number] = texts
    for title, number, cells in _rows(path, results=True) if formulas else ():
        for index, cell in enumerate(cells):
            if (title, number, index) in formulas:
                if cell.value is None and cell.data_type == "n":
                    raise InputError(
                        f"{path}, row {number}: {cell.coordinate} of '{title}' is a formula with no saved result."
                        " Open the workbook in a spreadsheet program and save it."
                    )
                sheets[title][number][index] = _shown(cell)
    return {title: list(rows.items()) for title, rows in sheets.items()}


def _rows(path: Path, *, results: bool) -> Iterator[tuple[str, int, Any]]:
    """The rows of all visible sheets. openpyxl gives either the formulas or their saved results."""
    import openpyxl

    with path.open("rb") as file:
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=results).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
                yield from ((sheet.title, number, cells) for number, cells in enumerate(sheet.iter_rows(), 1))


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, cell.number_format)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else str(value).replace("_x000D_", "").replace("\r\n", "\n")


def _number(value: float, number_format: str) -> str:
    """Keep the zeros and the percent sign that a format adds, but never its rounding."""
    digits = _DIGITS_FORMAT.fullmatch(number_format)
    whole, decimals, percent = digits.groups("") if digits else ("", "", "")
    value *= 100 if percent else 1
    text = str(value) if isinstance(value, int) else f"{Decimal(f'{value:.15g}'):f}"  # Excel keeps 15 digits
    if digits:
        before, _, after = text.partition(".")
        text = f"{before.zfill(len(whole) + (value < 0))}.{after.ljust(len(decimals), '0')}".rstrip(".")
    return text + percent
