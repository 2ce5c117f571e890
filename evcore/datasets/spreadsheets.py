"""Excel workbooks, with each cell as the text that the sheet shows."""

import re
import warnings
import zipfile
from datetime import datetime, time
from pathlib import Path
from typing import Any

from evcore.datasets.roles import Roles
from evcore.datasets.tables import HEADER_WITHIN, Numbered, Rows, find_header, refuse_headless, under_header
from evcore.datasets.text import MAX_UNSTREAMED, check_size
from evcore.errors import InputError

_DIGITS_FORMAT = re.compile(r"(0+)(?:\.(0+))?(%?)")


def read_workbook(path: Path, roles: Roles) -> Rows:
    sheets = _visible_sheets(path)
    headers = {title: header for title, rows in sheets.items() if (header := find_header(rows[:HEADER_WITHIN], roles))}
    if len(headers) > 1:
        raise InputError(f"{path}: several sheets hold cases ({', '.join(headers)}). Hide or remove all but one.")
    if not headers:
        return refuse_headless(next(filter(None, sheets.values()), [])[:HEADER_WITHIN], roles, f"{path}, row")
    [(title, header)] = headers.items()
    rows = [(number, cells) for number, cells in sheets[title] if number > header.number]
    width = max(len(cells) for _, cells in sheets[title])
    for _, cells in (header, *rows):
        cells += [""] * (width - len(cells))
    return under_header(header, rows, roles, path, "row")


def _visible_sheets(path: Path) -> dict[str, list[Numbered]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            check_size(sum(part.file_size for part in archive.infolist()), MAX_UNSTREAMED, f"{path}, once unpacked,")
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            return {sheet.title: _rows(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever a damaged part causes
        raise InputError(f"{path} is not a readable .xlsx workbook: {error}") from error


def _rows(sheet: Any) -> list[Numbered]:
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
    rows = ((number, [_shown(cell) for cell in cells]) for number, cells in enumerate(sheet.iter_rows(), 1))
    return [(number, cells) for number, cells in rows if any(cells)]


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
    text = str(value) if isinstance(value, int) else f"{value:.15g}"  # Excel keeps 15 digits
    if digits and "e" not in text:
        before, _, after = text.partition(".")
        text = f"{before.zfill(len(whole))}.{after.ljust(len(decimals), '0')}".rstrip(".")
    return text + percent
