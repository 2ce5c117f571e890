"""Where a project's skills, prompts, data and code are found: in the current folder, else in evcore's own."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from evcore.errors import InputError, suggest

_PACKAGE = Path(__file__).parent
TEMPLATE = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parent


def find(relative: str | Path) -> Path:
    """The current folder's file or folder, or the shipped one where only that exists."""
    own, shipped = Path(relative).absolute(), TEMPLATE / relative
    return shipped if not own.exists() and shipped.exists() else own


def find_all(pattern: str) -> list[Path]:
    """All files that match, the current folder's hiding shipped ones of the same name."""
    found = {path.relative_to(root): path for root in (TEMPLATE, Path.cwd()) for path in root.glob(pattern)}
    return [found[name] for name in sorted(found)]


def load_function(name: str) -> Callable[..., Any]:
    """Import `package.module:function`, with the current folder on the path."""
    module_name, _, function_name = name.partition(":")
    if not module_name or not function_name:
        raise InputError(f"'{name}' does not name a function. Write it as module:function.")
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot import '{module_name}' for '{name}': {type(error).__name__}: {error}") from error
    function: Callable[..., Any] | None = getattr(module, function_name, None)
    if not callable(function):
        known = (key for key, value in vars(module).items() if callable(value))
        raise InputError(f"'{module_name}' has no function '{function_name}'. {suggest(function_name, known)}")
    return function
