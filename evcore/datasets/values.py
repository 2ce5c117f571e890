"""Values from structured files, which remember how they were typed until their use is known."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from evcore.datasets.cells import structured
from evcore.errors import InputError
from evcore.project.prompts import as_text

MAX_DEPTH = 100
TOO_DEEP = f"lists and objects are nested deeper than the limit of {MAX_DEPTH} levels."
_NOT_SPACE = re.compile(r"\S")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+["]""")
_QUOTED_LIST = re.compile(rf"\s*+\[\s*+(?:(?:{_QUOTED.pattern})\s*+,?\s*+)++\]\s*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


class Bare(str):
    """An unquoted number or boolean as it was typed: `1.10` is that text as a gold, and 1.1 as a tool's argument."""

    __slots__ = ()

    @property
    def value(self) -> bool | int | float:
        if self.isalpha():
            return self.lower() == "true"
        return int(self) if self.lstrip("-").isdecimal() else float(self)


class Located(dict[str, Any]):
    """An object of a YAML file, which knows its line."""

    __slots__ = ("line",)
    line: int


class LineError(InputError):
    """A fault at a line of its own within a case."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


@contextmanager
def at_line_of(value: Any) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if isinstance(value, Located) and not isinstance(error, LineError):
            raise LineError(str(error), value.line) from error
        raise


def json_value(value: Any, depth: int = 0) -> Any:
    """The value with its numbers and booleans as such."""
    if not isinstance(value, list | dict):
        return value.value if isinstance(value, Bare) else value
    if depth >= MAX_DEPTH:
        raise InputError(TOO_DEEP)
    if isinstance(value, list):
        return [json_value(item, depth + 1) for item in value]
    return {key: json_value(item, depth + 1) for key, item in value.items()}


def filled(value: Any) -> bool:
    return bool(value.strip()) if isinstance(value, str) else value is not None and value != []


def typed_text(value: Any) -> str:
    """A single value as it was typed, and a structure as JSON."""
    if isinstance(value, str):
        return str(value)
    return "" if value is None else as_text(json_value(value))


def column_value(value: Any) -> Any:
    """A further column keeps its JSON value, unless a template would then show other text than was typed."""
    if type(value) is str:
        return value
    converted = json_value(value)
    return str(value) if isinstance(value, Bare) and as_text(converted) != value else converted


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key '{key}' stands twice in one object.")
    return fields


# NaN is how pandas writes an empty cell.
_decoder = json.JSONDecoder(
    parse_float=Bare,
    parse_constant=lambda name: None if name == "NaN" else name,
    object_pairs_hook=_without_repeated_keys,
)


def decode_json(text: str, *, several: bool = False) -> Any:
    """Raises JSONDecodeError, or InputError for valid JSON that cannot be used. `several` values come as a list."""
    try:
        value = list(_one_after_another(text)) if several else _decoder.decode(text)
        if _SURROGATE.search(text):
            as_text(json_value(value))
    except json.JSONDecodeError:
        raise
    except RecursionError as error:
        raise InputError(TOO_DEEP) from error
    except UnicodeEncodeError as error:
        raise InputError("a \\u escape is only half of a character.") from error
    except ValueError as error:
        raise InputError("a number has too many digits. Put it in quotes.") from error
    return value


def parse_json_file(text: str, path: object, line: int | None = None) -> Any:
    """A line's value, or all values of a whole file."""
    try:
        return decode_json(text, several=line is None)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        rule = "Each line must be one whole object, with" if line else "It may have"
        raise InputError(
            f"{path}, line {line or error.lineno}: this is not valid JSON: {cause}."
            f" {rule} no comments, code fences, single quotes or trailing commas."
        ) from error
    except InputError as error:
        raise InputError(f"{path}, line {line}: {error}" if line else f"{path}: {error}") from error


def _one_after_another(text: str) -> Iterator[Any]:
    end = 0
    while start := _NOT_SPACE.search(text, end):
        value, end = _decoder.raw_decode(text, start.start())
        yield value


def spelled(cell: Any) -> Any:
    """Like `structured`, but with JSON's numbers as they were typed, and only what JSON can hold."""
    if not isinstance(cell, str) or not cell.lstrip().startswith(("[", "{")):
        return cell
    try:
        return decode_json(cell)
    except json.JSONDecodeError:
        return decode_json(json.dumps(structured(cell)))


def quoted_texts(cell: str) -> list[str] | None:
    """The texts of a cell such as `['a', "b"]`, which NumPy prints without the commas."""
    texts = spelled(f"[{','.join(_QUOTED.findall(cell))}]") if _QUOTED_LIST.fullmatch(cell) else None
    return texts if isinstance(texts, list) else None


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def objects(value: Any) -> list[dict[str, Any]]:
    """The objects in a list, which a cell may spell. Anything else holds none."""
    items = spelled(value)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def an_object(value: Any) -> dict[str, Any]:
    """The object that a value is or spells, or else an empty one."""
    found = spelled(value)
    return found if isinstance(found, dict) else {}
