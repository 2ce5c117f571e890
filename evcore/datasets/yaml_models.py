"""A YAML file as a typed model. What does not fit is explained in the file's own terms, with its line."""

from collections.abc import Iterator
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from evcore.datasets.values import json_value
from evcore.datasets.yaml_files import KeyPath, YamlFile
from evcore.errors import suggest

M = TypeVar("M", bound=BaseModel)


def load_model(text: str, model: type[M], where: str, first_line: int = 1) -> M:
    file = YamlFile(text, where, first_line)
    return as_model(file, model, file.only_document())


def as_model(file: YamlFile, model: type[M], document: Any) -> M:
    """Its text fields hold exactly what was typed."""
    try:
        loaded = model.model_validate({} if document is None else document)
    except ValidationError as error:
        # A misspelled key also makes the right one missing, so it goes first.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        path: KeyPath = ()
        for step in fault["loc"]:  # it also names union members and missing keys
            path += (step,) if (0, *path, step) in file.lines else ()
        raise file.error_at(path, _explain(fault, path, model)) from error
    _settle(loaded)
    return loaded


def _settle(value: Any) -> Any:
    """Typed fields have read their bare values. Those left in untyped fields become numbers and booleans."""
    if isinstance(value, BaseModel):
        for fields in (vars(value), value.model_extra or {}):
            fields.update(_settle(fields))
    elif isinstance(value, dict):
        return {key: _settle(item) for key, item in value.items()}
    elif isinstance(value, list):
        return [_settle(item) for item in value]
    return json_value(value)


def _explain(fault: ErrorDetails, path: KeyPath, model: type[BaseModel]) -> str:
    if fault["type"] in ("extra_forbidden", "missing"):
        name = _dotted(fault["loc"])
        if fault["type"] == "missing":
            return f"the key '{name}' is missing."
        return f"unknown key '{name}'. {_advice(str(fault['loc'][-1]), model, fault['loc'][:-1])}"
    message = fault["msg"].removeprefix("Value error, ").rstrip(".")
    if fault["input"] is None:
        message = "it is empty. Give it a value, or remove it"
    elif fault["type"] in ("model_type", "dict_type"):
        message = "Input should be keys and values, written as 'key: value'"
    elif fault["type"] == "list_type":
        message = "Input should be a list, written as [a, b]"
    elif fault["type"] == "string_type":
        message = "Input should be text. Quote it if it holds ': ' or starts with '{' or '['"
    message = message.replace("Input should", "it should")
    return f"'{_dotted(path)}': {message}." if path else f"{message}."


def _advice(key: str, model: type[BaseModel], location: KeyPath) -> str:
    known = _keys_at(model, location)
    if sum(name.startswith(key) for name in known) > 1:
        return f"Known: {', '.join(sorted(known))}."
    if homes := list(_sections_with(key, model)):
        depth = min(map(len, homes))
        places = [f"under '{_dotted(home)}'" if home else "at the top level" for home in homes if len(home) == depth]
        return f"It belongs {' or '.join(places)}."
    return suggest(key, known)


def _sections_with(key: str, annotation: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            if (field.alias or name) == key:
                yield path
            yield from _sections_with(key, field.annotation, (*path, field.alias or name))
    for inner in get_args(annotation):
        yield from _sections_with(key, inner, (*path, "NAME") if get_origin(annotation) is dict else path)


def _dotted(path: KeyPath) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")


def _keys_at(annotation: Any, location: KeyPath) -> set[str]:
    """The keys that a model allows at a location, found through its lists, dictionaries and unions."""
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return {key for inner in get_args(annotation) for key in _keys_at(inner, location)}
    fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
    for index, step in enumerate(location):
        if isinstance(step, str) and step in fields:
            return _keys_at(fields[step].annotation, location[index + 1 :])
    return set(fields)
