import io
import zipfile
from datetime import date, datetime

import openpyxl
import pytest

from evcore.datasets import spreadsheets
from evcore.errors import InputError


def workbook(number_format=None, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for cells in rows:
            sheet.append(cells)
        if number_format:
            sheet["B2"].number_format = number_format
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (42.0, None, "42"),
        (0.1 + 0.2, None, "0.3"),
        (0.00001, None, "0.00001"),
        (7, "000", "007"),
        (-7, "000", "-007"),
        (1.1, "0.00", "1.10"),
        (3.14159, "0.00", "3.14159"),
        (0.07, "0%", "7%"),
        (True, None, "TRUE"),
        (date(2024, 1, 2), None, "2024-01-02"),
        (datetime(2024, 1, 2, 3, 4), None, "2024-01-02 03:04:00"),
    ],
)
def test_cells_become_sensible_text(read, value, number_format, text):
    assert read("a.xlsx", workbook(number_format, cases=[["input", "answer"], ["q", value]]))[0].expected == text


def test_the_one_visible_sheet_with_cases_is_read(read):
    table = [["A title"], [], [None, "input", "answer"], [], [None, "q"], [None, "r", "a", "beside"]]
    cases = read("a.xlsx", workbook(notes=[["Read me"]], hidden=table, cases=table))
    assert [(case.input, case.place, case.columns) for case in cases] == [
        ("q", "row 5", {}),
        ("r", "row 6", {"column 4": "beside"}),
    ]
    with pytest.raises(InputError, match=r"several sheets hold cases \(old, new\)"):
        read("a.xlsx", workbook(old=table, new=table))


def test_a_formula_gives_its_saved_result_or_is_refused(read):
    unsaved = workbook(cases=[["input", "answer"], ["q", "=6*7"]])
    with pytest.raises(InputError, match="B2 of 'cases' is a formula with no saved result"):
        read("a.xlsx", unsaved)
    with zipfile.ZipFile(io.BytesIO(unsaved)) as source, zipfile.ZipFile(saved := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"</f>", b"</f><v>42</v>"))
    assert read("a.xlsx", saved.getvalue())[0].expected == "42"


def test_a_workbook_that_unpacks_too_large_is_refused(read, monkeypatch):
    monkeypatch.setattr(spreadsheets, "MAX_UNSTREAMED", 100)
    with pytest.raises(InputError, match="once unpacked, is larger than the limit"):
        read("a.xlsx", workbook(cases=[["input"], ["q"]]))
