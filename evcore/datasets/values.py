"""Values from structured files, which remember how they were typed until their use is known."""

import json
from collections import Counter
from typing import Any

from evcore.errors import InputError
from evcore.prompts import as_text

MAX_DEPTH = 100
TOO_DEEP = f"lists and objects are nested deeper than the limit of {MAX_DEPTH} levels."


class Bare(str):
    """An unquoted number or boolean as it was typed: `1.10` is that text as a gold, and 1.1 as a tool's argument."""

    __slots__ = ()

    @property
    def value(self) -> bool | int | float:
        if self.isalpha():
            return self.lower() == "true"
        return int(self) if self.lstrip("-").isdecimal() else float(self)


def json_value(value: Any, depth: int = 0) -> Any:
    """The value with its numbers and booleans as such."""
    if not isinstance(value, list | dict):
        return value.value if isinstance(value, Bare) else value
    if depth >= MAX_DEPTH:
        raise InputError(TOO_DEEP)
    if isinstance(value, list):
        return [json_value(item, depth + 1) for item in value]
    return {key: json_value(item, depth + 1) for key, item in value.items()}


def typed_text(value: Any) -> str:
    """A single value as it was typed, and a structure as JSON."""
    if isinstance(value, str):
        return str(value)
    return "" if value is None else as_text(json_value(value))


def column_value(value: Any) -> Any:
    """A further column keeps its JSON value, unless a template would then show other text than was typed."""
    converted = json_value(value)
    return str(value) if isinstance(value, Bare) and as_text(converted) != value else converted


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key '{key}' stands twice in one object")
    return fields


# NaN is how pandas writes an empty cell.
decode_json = json.JSONDecoder(
    parse_float=Bare,
    parse_constant=lambda name: None if name == "NaN" else name,
    object_pairs_hook=_without_repeated_keys,
).decode
