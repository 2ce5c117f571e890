"""A user's functions by their names: `module:function`, or the name of a callable that was passed in from Python."""

import importlib
import re
import sys
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

from evcore.errors import InputError, suggest
from evcore.project.folders import home_of
from evcore.project.reach import reach_digest
from evcore.project.sources import code_digest, compiled_here

_PASSED = re.compile(r"(?:python/)?passed-(?P<code>[0-9a-f]{12}):(?P<label>\w+)")
_passed: dict[str, Callable[..., Any]] = {}
_passed_here: ContextVar[dict[str, Callable[..., Any]]] = ContextVar("passed")
"""Another thread may meanwhile pass a callable that gets the same name."""


def name_of(function: Callable[..., Any], beside: dict[str, Callable[..., Any]] | None = None) -> str:
    """Keep a callable for the life of this process, under a name that holds a hash of its code as it is now.

    `beside` collects by label those that are passed together, so that a second `lambda` becomes `lambda_2`.
    """
    inner = function
    while isinstance(inner, partial):
        inner = inner.func
    label = re.sub(r"\W", "", getattr(inner, "__name__", type(inner).__name__)) or "function"
    labels = chain([label], (f"{label}_{number}" for number in count(2)))
    label = next(each for each in labels if beside is None or beside.setdefault(each, function) == function)
    name = f"passed-{reach_digest(function)[:12]}:{label}"
    _passed[name] = function
    _passed_here.set(_passed_here.get({}) | {name: function})
    return name


def is_passed(name: str) -> bool:
    return bool(_PASSED.fullmatch(name))


def label_of(name: str) -> str:
    """What to call it: a passed function by its own name, and all else as it was written."""
    return passed["label"] if (passed := _PASSED.fullmatch(name)) else name


def function_digest(name: str) -> str:
    """A hash of the code that `load_function` gives in this process."""
    function = load_function(name)
    if passed := _PASSED.fullmatch(name):
        return passed["code"]
    module = name.partition(":")[0]
    package = [each for each in list(sys.modules) if each.partition(".")[0] == module.partition(".")[0]]
    return code_digest(module, *package, users=[getattr(function, "__module__", None) or "", *compiled_here])


def load_function(name: str) -> Callable[..., Any]:
    """Import `package.module:function`, with its project and the current folder on the path."""
    if name in _passed:
        return _passed_here.get(_passed).get(name, _passed[name])
    if is_passed(name):
        raise InputError(f"'{label_of(name)}' was passed in from Python, in another process. Pass the function again.")
    module_name, _, function_name = name.partition(":")
    if not module_name or not function_name:
        raise InputError(f"'{name}' does not name a function. Write it as module:function.")
    nearest = list(dict.fromkeys(map(str, (home_of(module_name), Path.cwd()))))
    sys.path[:] = [*nearest, *(folder for folder in sys.path if folder not in nearest)]
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot import '{module_name}' for '{name}': {type(error).__name__}: {error}") from error
    function: Callable[..., Any] | None = getattr(module, function_name, None)
    if not callable(function):
        known = (key for key, value in vars(module).items() if callable(value))
        raise InputError(f"'{module_name}' has no function '{function_name}'. {suggest(function_name, known)}")
    return function
