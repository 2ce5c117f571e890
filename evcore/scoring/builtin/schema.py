"""Replies that must follow a JSON Schema."""

import re
from datetime import date
from functools import cache, lru_cache, partial
from typing import Annotated, Any

import msgspec
from pydantic import AfterValidator

from evcore.cases import Answer, Case, Score
from evcore.datasets.cells import column, structured
from evcore.errors import InputError
from evcore.scoring.measure import NotApplicableError
from evcore.scoring.registry import scorer
from evcore.text.json import parse_json

_COLUMNS = ("json_schema", "schema")
_TIME = r"([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?([zZ]|[+-]\d\d(:?\d\d)?)"
_LABEL = r"(?!-)[a-zA-Z0-9-]{1,63}+(?<!-)"
_SHAPES = {
    "email": r"[\w.!#$%&'*+/=?^`{|}~-]++@(?:[a-zA-Z0-9-]++\.)++[a-zA-Z0-9-]++",
    "uri": r"[a-zA-Z][a-zA-Z0-9+.-]*+:[!-~]*+",
    "hostname": rf"{_LABEL}(\.{_LABEL})*+\.?",
    "time": _TIME,
    "date-time": rf"(?P<day>\d{{4}}-\d\d-\d\d)[tT ]{_TIME}",
    "duration": r"P(\d+W|(?!$)(\d+Y)?(\d+M)?(\d+D)?(T(?!$)(\d+H)?(\d+M)?(\d+S)?)?)",
}
"""The formats that jsonschema checks hardly, or only with further packages."""


def _validator(case: Case, *, schema: dict[str, Any] | None = None) -> Any:
    found = structured(column(case, *_COLUMNS)) if schema is None else schema
    if not isinstance(found, dict):
        kind = NotApplicableError if found is None else InputError
        raise kind("'json_schema' needs a JSON Schema, in its option 'schema' or in a column 'json_schema'.")
    return compile_schema(msgspec.json.encode(found))


_Schema = Annotated[dict[str, Any], AfterValidator(lambda schema: compile_schema(msgspec.json.encode(schema)).schema)]


@scorer(
    "json_schema", needs_expected=False, columns=_COLUMNS, check=_validator, can_hang=True, libraries=("jsonschema",)
)
def json_schema(case: Case, answer: Answer, *, schema: _Schema | None = None) -> Score:
    """The reply is JSON that follows the option `schema`, or the row's `json_schema`."""
    validator = _validator(case, schema=schema)
    try:
        value = parse_json(answer.text)
    except ValueError as error:
        return Score(0.0, f"the reply is not JSON: {error}")
    fault = next(validator.iter_errors(value), None)
    return Score(0.0, f"{fault.json_path}: {fault.message}"[:300]) if fault else Score(1.0)


@lru_cache(maxsize=256)
def compile_schema(encoded: bytes) -> Any:
    from jsonschema import Draft202012Validator, SchemaError
    from jsonschema.validators import validator_for
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    schema = msgspec.json.decode(encoded)
    kind = validator_for(schema if isinstance(schema.get("$schema"), str) else {}, Draft202012Validator)
    nothing: Registry[Any] = Registry()  # the default one would fetch a remote $ref
    try:
        kind.check_schema(schema)
        root = Resource.from_contents(schema, DRAFT202012)
        _follow_references(root, nothing.resolver_with_root(root))
    except (SchemaError, RecursionError) as error:
        raise InputError(f"the JSON Schema is not valid: {getattr(error, 'message', error)!s:.200}.") from error
    except Unresolvable as error:
        raise InputError(f"the $ref '{error.ref}' is not in the JSON Schema itself, and none is fetched.") from error
    return kind(schema, registry=nothing, format_checker=formats())


@cache
def formats() -> Any:
    from jsonschema import FormatChecker

    checker = FormatChecker()
    for name, shape in _SHAPES.items():
        checker.checks(name, raises=ValueError)(partial(_has_shape, shape))
    return checker


def _has_shape(shape: str, value: object) -> bool:
    if not isinstance(value, str):
        return True
    found = re.fullmatch(shape, value)
    return bool(found and ("day" not in found.groupdict() or date.fromisoformat(found["day"])))


def _follow_references(resource: Any, resolver: Any) -> None:
    if isinstance(resource.contents, dict) and "$ref" in resource.contents:
        resolver.lookup(resource.contents["$ref"])
    for part in resource.subresources():
        _follow_references(part, resolver.in_subresource(part))
