"""Checking the options that a benchmark gives to a scorer, judge or descriptor."""

import inspect
from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter, ValidationError

from evcore.errors import InputError, suggest


def option_parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """A function's options are its keyword-only parameters."""
    parameters = inspect.signature(function).parameters
    return {name: parameter for name, parameter in parameters.items() if parameter.kind is parameter.KEYWORD_ONLY}


def check_options(function: Callable[..., Any], options: dict[str, Any], owner: str) -> dict[str, Any]:
    """The options, converted to the types that the function declares."""
    known = option_parameters(function)
    for name in options.keys() - known.keys():
        raise InputError(f"'{owner}' has no option '{name}'. {suggest(name, known)}")
    for name, parameter in known.items():
        if parameter.default is parameter.empty and name not in options:
            raise InputError(f"'{owner}' needs the option '{name}'.")
    types = inspect.get_annotations(function, eval_str=True) if options else {}
    checked = {}
    for name, value in options.items():
        try:
            checked[name] = TypeAdapter(types.get(name, Any)).validate_python(value)
        except ValidationError as error:
            raise InputError(f"Option '{name}' of '{owner}': {error.errors()[0]['msg']}.") from error
    return checked
