"""Rows of structured files: JSON, JSON Lines, YAML and Parquet."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from evcore.datasets.roles import Roles
from evcore.datasets.shapes.promptfoo import is_config, load, referred_files, with_defaults
from evcore.datasets.tables import Rows, read_delimited
from evcore.datasets.text import MAX_UNSTREAMED, MAX_YAML, read_lines, read_text
from evcore.datasets.values import Located, as_list, parse_json_file
from evcore.datasets.yaml_files import KeyPath, YamlFile
from evcore.errors import InputError, within

_OBJECT_PER_LINE = re.compile(r"\s*\{.*\}[ \t]*\n\s*\{")


def read_json_lines(path: Path, roles: Roles) -> Rows:
    for number, line in enumerate(read_lines(path), 1):
        if number == 1 and (line.startswith("[") or line.strip() == "{"):
            yield from read_json(path, roles)
            return
        if not line.isspace():
            yield _row(parse_json_file(line.rstrip(), path, number), path, f"line {number}")


def read_json(path: Path, roles: Roles) -> Rows:
    text = read_text(path, MAX_UNSTREAMED)
    if _OBJECT_PER_LINE.match(text):
        yield from read_json_lines(path, roles)
    elif text.strip():
        documents = parse_json_file(text, path)  # OpenTelemetry's console exporter prints one after another
        if is_config(documents[0]):
            yield from _tests_of(documents[0], path, roles)
            return
        are_rows = len(documents) > 1 or _is_exchange(documents[0])
        items = documents if are_rows else (item for _, item in _listed(documents[0], roles, path))
        for number, item in enumerate(items, 1):
            yield _row(item, path, f"item {number}")


def read_yaml(path: Path, roles: Roles) -> Rows:
    file = YamlFile(read_text(path, MAX_YAML), str(path))
    for index, document in enumerate(file.documents):
        if is_config(document):
            yield from _tests_of(document, path, roles)
            continue
        one_of_many = len(file.documents) > 1 and isinstance(document, dict) and roles.known(document)
        for steps, item in [((), document)] if one_of_many else _listed(document, roles, path):
            if item is not None:
                yield _row(item, path, f"line {file.lines.get((index, *steps), file.lines[index,])}")


def _tests_of(config: dict[str, Any], path: Path, roles: Roles) -> Rows:
    """The tests of promptfoo's config stand in it, or in files that it names."""
    with within(path):
        if "scenarios" in config:
            raise InputError("'scenarios' are not supported. Write them out as tests.")
        for number, test in enumerate(as_list(config["tests"]), 1):
            rows = _named_tests(test, path, roles) if isinstance(test, str) else [_row(test, path, f"test {number}")]
            for place, row in rows:
                own_line = f"line {test.line}" if isinstance(test, Located) else place
                yield own_line, with_defaults(row, config, path)


def _named_tests(reference: str, config: Path, roles: Roles) -> Rows:
    for path in referred_files(reference, config):
        reader = _TEST_READERS.get(path.suffix.lower())
        if not reader or (reader in (read_json, read_yaml) and is_config(load(str(path), config))):
            raise InputError(f"tests cannot be read from '{reference[:80]}': name a CSV, JSON or YAML list of them.")
        yield from ((f"{path.name}, {place}", row) for place, row in reader(path, roles))


_TEST_READERS = {
    ".csv": read_delimited,
    ".jsonl": read_json_lines,
    ".json": read_json,
    ".yaml": read_yaml,
    ".yml": read_yaml,
}


def read_parquet(path: Path, roles: Roles) -> Rows:
    import pyarrow as pa
    import pyarrow.parquet

    def values(column: Any) -> Any:
        if pa.types.is_float32(column.type):
            column = column.cast(pa.string()).cast(pa.float64())  # 0.1, not 0.10000000149
        if pa.types.is_timestamp(column.type):
            column = column.cast(pa.timestamp("us", column.type.tz), safe=False)  # nanoseconds need pandas
        return msgspec.json.decode(msgspec.json.encode(column.to_pylist()))

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            batches = (map(values, batch.columns) for batch in file.iter_batches(batch_size=256))
            names = file.schema_arrow.names
            for number, cells in enumerate((cells for batch in batches for cells in zip(*batch, strict=True)), 1):
                yield f"row {number}", dict(zip(names, cells, strict=True))
    except (pa.ArrowException, OSError, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{path} is not a readable Parquet file: {error}") from error


def _listed(document: Any, roles: Roles, path: Path) -> Iterator[tuple[KeyPath, Any]]:
    """The items of a list of cases, which may stand under a key beside notes about it."""
    if isinstance(document, list):
        return (((index,), item) for index, item in enumerate(document))
    fields = document if isinstance(document, dict) else {}
    lists = [key for key, value in fields.items() if isinstance(value, list) and value and isinstance(value[0], dict)]
    lists = [key for key in lists if roles.known(fields[key][0])] or lists
    if len(lists) != 1:
        found = f"several lists of cases ({', '.join(lists)})" if lists else "no list of cases"
        raise InputError(f"{path} holds {found}. Write one list, with an object for each case.")
    return (((lists[0], index), item) for index, item in enumerate(fields[lists[0]]))


def _is_exchange(item: Any) -> bool:
    """OpenAI's script for parallel calls saves each as `[request, response]`."""
    first, second = item[:2] if isinstance(item, list) and len(item) in (2, 3) else (None, None)
    is_request = isinstance(first, dict) and first.keys() >= {"model", "messages"}
    return is_request and not (isinstance(second, dict) and "messages" in second)


def _row(item: Any, path: Path, place: str) -> tuple[str, dict[str, Any]]:
    if _is_exchange(item):
        return place, {"request": item[0], "response": item[1]}
    if not isinstance(item, dict):
        raise InputError(f'{path}, {place}: a case must be an object, such as {{"input": "...", "expected": "..."}}.')
    return place, item
