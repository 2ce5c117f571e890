"""A dataset as cases."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from evcore.benchmark import Columns
from evcore.cases import Case
from evcore.datasets.checks import read_checks
from evcore.datasets.choices import Choices
from evcore.datasets.curation import Curation, left_out_lines
from evcore.datasets.dates import DateOrder
from evcore.datasets.documents import read_json, read_json_lines, read_parquet, read_yaml
from evcore.datasets.entries import Entry, Reading, make_case
from evcore.datasets.ids import with_ids
from evcore.datasets.memory import read_memory
from evcore.datasets.roles import KEPT, Roles
from evcore.datasets.shapes.catalog import shapes_for
from evcore.datasets.spreadsheets import read_workbook
from evcore.datasets.tables import Rows, read_delimited
from evcore.datasets.text import MAX_FILE, check_size
from evcore.datasets.values import LineError, filled
from evcore.datasets.waiting import settled
from evcore.errors import InputError, within

Reader = Callable[[Path, Roles], Rows]
READERS: dict[str, Reader] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".txt": read_delimited,
    ".json": read_json,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".log": read_json_lines,
    ".yaml": read_yaml,
    ".yml": read_yaml,
    ".parquet": read_parquet,
    ".xlsx": read_workbook,
}


def read_cases(
    path: Path,
    columns: Columns | None = None,
    *,
    outputs: bool = False,
    placed: Iterable[str] = (),
    curation: Curation | None = None,
) -> Iterator[Case]:
    """The file's cases in order.

    With `outputs`, each needs an answer made elsewhere instead of an input. `placed` are the names in the
    benchmark's templates: options or a passage that a template places are not added to the question.
    """
    curation = curation or Curation()
    reading = Reading(columns or Columns(), outputs, frozenset(placed), path, curation.left_out)
    yield from _read(partial(_reader(path), path), reading, curation, str(path))


def cases_from_rows(
    rows: Any, columns: Columns | None = None, *, outputs: bool = False, placed: Iterable[str] = ()
) -> Iterator[Case]:
    """The same for a DataFrame or a list of dicts."""
    curation, source = Curation(), "The dataset"
    reading = Reading(columns or Columns(), outputs, frozenset(placed), None, curation.left_out)
    return _read(lambda roles: read_memory(rows, roles, source), reading, curation, source)


def _reader(path: Path) -> Reader:
    if not path.is_file():
        raise InputError(f"There is no dataset file {path}.")
    if path.suffix.lower() not in READERS:
        raise InputError(f"{path} is not a kind of file that evcore reads. Save it as one of: {', '.join(READERS)}.")
    check_size(path.stat().st_size, MAX_FILE, path)
    return READERS[path.suffix.lower()]


def _read(rows: Callable[[Roles], Rows], reading: Reading, curation: Curation, source: str) -> Iterator[Case]:
    roles = Roles(reading.columns, reading.outputs, lambda names: bool(shapes_for(names)))
    cases = _cases(rows(roles), roles, reading, source)
    for doubt in (Choices(reading), DateOrder()):
        cases = settled(cases, doubt, source)
    places: dict[str, str] = {}
    for case in with_ids(curation.apply(cases)):
        if case.id in places:
            raise InputError(
                f"{source}, {case.place}: the id '{case.id}' is already used on {places[case.id]}."
                " Make the ids unique, or rename the column to have ids made from the inputs."
            )
        places[case.id] = case.place
        yield case


def _cases(rows: Rows, roles: Roles, reading: Reading, source: str) -> Iterator[Case]:
    # What depends only on a row's keys is worked out once, since a file may have 500,000 rows.
    shapes, sorters = lru_cache(1024)(shapes_for), lru_cache(1024)(partial(_sorter, roles))
    case = None
    for place, row in rows:
        if not (any(row.values()) or any(map(filled, row.values()))):
            continue
        try:
            for shape in shapes(names := tuple(row)):
                if (entries := shape(row, reading)) is not None:
                    entries = [_remapped(entry, row, roles) for entry in entries]
                    break
            else:
                entries = [sorters(names)(row)]
            for entry in entries:
                yield (case := make_case(entry, place, reading))
        except InputError as error:
            place = f"line {error.line}" if isinstance(error, LineError) else place
            raise InputError(f"{source}, {place}: {error}") from error
    if case is None:
        raise InputError(" ".join([f"{source} holds no cases.", *left_out_lines(reading.left_out)]))
    with within(source):
        roles.check_mapping()


def _sorter(roles: Roles, names: tuple[str, ...]) -> Callable[[dict[str, Any]], Entry]:
    """Sorts a plain row by the names of its columns."""
    parts, numbered = roles.assign(names), roles.numbered_checks(names)
    taken = {name for role, name in parts.items() if role not in KEPT}.union(numbered)
    others = [name for name in names if name not in taken]

    def sort(row: dict[str, Any]) -> Entry:
        found = {role: row[name] if name in row else roles.follow(role, row) for role, name in parts.items()}
        if numbered:
            cells = (found.get("checks"), *(row[name] for name in numbered))
            found["checks"] = [check for cell in cells for check in read_checks(cell)]
        return Entry(found, {name: row[name] for name in others}, parts)

    return sort


def _remapped(entry: Entry, row: dict[str, Any], roles: Roles) -> Entry:
    """The benchmark's mapping goes before what the shape says."""
    if not roles.mapped:
        return entry
    mapped = {role: roles.follow(role, entry.columns | row) for role, name in roles.mapped.items() if name}
    replaced = {*roles.mapped, *(("input", "messages") if mapped.keys() & {"input", "messages"} else ())}
    parts = {role: value for role, value in entry.parts.items() if role not in replaced}
    return Entry(parts | mapped, entry.columns, {**entry.names, **roles.mapped})
