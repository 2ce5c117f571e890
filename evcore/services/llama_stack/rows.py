"""A caller's rows: from a URI, to cases, and back."""

import tempfile
from base64 import b64decode
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote_to_bytes

import msgspec

from evcore.benchmark import Columns
from evcore.cases import Case
from evcore.datasets.cases import READERS
from evcore.datasets.download import SUFFIXES, download, public_url
from evcore.datasets.entries import Entry, Reading, make_case
from evcore.datasets.ids import with_ids
from evcore.datasets.roles import Roles, usual_name
from evcore.datasets.text import MB, read_text
from evcore.datasets.values import as_list, json_value, parse_json_file, typed_text
from evcore.errors import InputError, within
from evcore.project.prompts import as_text
from evcore.services.llama_stack.protocol import Json

MAX_BODY = 64 * MB
"""Of a request, and of a file that it names."""
_PARTS = ("id", "input", "messages", "turns", "expected", "output")
"""Not `checks`: a caller's rows choose no scorer."""
_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")
_JSON = (".json", ".jsonl", ".ndjson")


def rows_at(uri: str) -> list[Json]:
    scheme = uri.strip().partition(":")[0].lower()
    if scheme not in ("http", "https", "data"):
        raise InputError("A dataset's URI must be http(s) or data:. For a local file, use `evcore datasets register`.")
    with tempfile.TemporaryDirectory() as folder:
        path = _decoded(uri, Path(folder)) if scheme == "data" else download(uri, Path(folder), MAX_BODY)
        try:
            return _read(path)
        except InputError as error:
            shown = "The data: URI" if scheme == "data" else public_url(uri)
            raise InputError(str(error).replace(str(path), shown)) from error


def as_cases(rows: list[Json]) -> Iterator[Case]:
    """Exactly one for each row, since scripts pair results with rows by their order."""
    reading = Reading(Columns(), True, frozenset(), None, Counter())
    ids = [typed_text(row[name]).strip() for row in rows if (name := _parts(tuple(row)).get("id"))]
    has_ids = len(set(ids) - {""}) == len(rows)

    def case(number: int, row: Json) -> Case:
        names = {part: name for part, name in _parts(tuple(row)).items() if has_ids or part != "id"}
        parts = {part: row[name] for part, name in names.items()}
        if "completion_input" in row:
            parts |= {"input": _unquoted(row["completion_input"]), "messages": None}
        others = {name: cell for name, cell in row.items() if name not in names.values()}
        with within(f"Row {number}"):
            return make_case(Entry(parts, others, names), f"row {number}", reading)

    return with_ids(case(*numbered) for numbered in enumerate(rows, 1))


def as_row(case: Case) -> Json:
    """With Llama Stack's names, for a dataset that a command registered."""
    turns = [{"role": "user", "content": turn} for turn in case.turns or [case.input] * (not case.messages)]
    own = {
        "id": case.id,
        "input_query": case.input,
        "expected_answer": case.expected,
        "chat_completion_input": as_text([*case.messages, *turns]),
        "generated_answer": case.output,
    }
    return case.columns | {name: cell for name, cell in own.items() if cell is not None}


@lru_cache(1024)
def _parts(names: tuple[str, ...]) -> dict[str, str]:
    return {part: name for part in _PARTS if (name := usual_name(part, names))}


def _unquoted(cell: object) -> object:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(as_text(cell), type=str)
    return cell


def _decoded(uri: str, folder: Path) -> Path:
    head, comma, data = uri.strip().partition(",")
    kind, *options = head.lower().removeprefix("data:").split(";")
    group, _, subtype = kind.partition("/")
    suffix = SUFFIXES.get(subtype.removeprefix("x-"), ".csv" if group in ("text", "") else ".xlsx")
    if not comma:
        raise InputError("The data: URI has no comma before its data.")
    content = unquote_to_bytes(data)
    try:
        content = b64decode(b"".join(content.split()), validate=True) if "base64" in options else content
    except ValueError as error:
        raise InputError(f"The data: URI is not valid base64: {error}.") from error
    (path := folder / f"data{suffix}").write_bytes(content)
    return path


def _read(path: Path) -> list[Json]:
    """Only formats that cannot name another file."""
    if path.suffix in _TABLES:
        return [row for _, row in READERS[path.suffix](path, Roles(Columns(), False, _is_header))]
    if path.suffix not in _JSON:
        raise InputError(f"{path} is none of the kinds that the API reads: {', '.join(_TABLES + _JSON)}.")
    rows = [row for value in parse_json_file(read_text(path, MAX_BODY), path) for row in as_list(json_value(value))]
    if not all(isinstance(row, dict) for row in rows):
        raise InputError(f"{path} is neither a JSON list of rows nor one row a line.")
    return rows


def _is_header(names: Iterable[str]) -> bool:
    """Even without an input, as in a file of answers. A lone name may be a title, which the reader decides."""
    cells = tuple(filter(str.strip, names))
    return "completion_input" in cells or (len(cells) > 1 and bool(_parts(cells)))
