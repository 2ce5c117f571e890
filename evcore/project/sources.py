"""A hash of the source files behind a module, so that an edited helper is a change."""

import ast
import hashlib
import site
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType

from evcore.project.files import digest

_NOT_THE_USERS = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
    f"{Path(__file__).parent.parent}/",
    "<frozen ",
)
_from_bytecode = SourceFileLoader.get_code

compiled_here: dict[str, str] = {}
"""The hash of each of the user's modules as it was imported, under `afresh`."""


def is_users(file: str) -> bool:
    return not file.startswith(_NOT_THE_USERS)


def afresh(work: Callable[..., object], *arguments: object) -> None:
    """For a new process, which then compiles the user's modules from their source.

    Python would take the old bytecode of a file that was edited within a second and kept its size.
    """
    SourceFileLoader.get_code = _from_source  # type: ignore[method-assign, assignment]
    work(*arguments)


def is_afresh() -> bool:
    return SourceFileLoader.get_code is _from_source


def _from_source(loader: SourceFileLoader, fullname: str) -> CodeType | None:
    if not is_users(loader.path):
        return _from_bytecode(loader, fullname)
    source = loader.get_data(loader.path)
    compiled_here[fullname] = _hash(source)
    return loader.source_to_code(source, loader.path)


def code_digest(*modules: str, users: Iterable[str] = ()) -> str:
    files = source_files(*modules, users=users)
    return digest({name: compiled_here.get(name) or _hash(path.read_bytes()) for name, path in files.items()})


def source_files(*modules: str, users: Iterable[str] = ()) -> dict[str, Path]:
    """These modules and all that they import, at any depth, from their own package or the user's folders.

    Those named in `users` count only where they are the user's.
    """
    packages = {name.partition(".")[0] for name in modules}
    files: dict[str, Path | None] = {}
    waiting = [*modules, *users]
    while waiting:
        name = waiting.pop()
        if name in files:
            continue
        files[name] = None
        path = _source_file(name)
        if path and (name.partition(".")[0] in packages or is_users(str(path))):
            files[name] = path
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            waiting += _imported(path.read_bytes(), package) if path.suffix == ".py" else ()
    return {name: path for name, path in files.items() if path}


def _hash(source: bytes) -> str:
    return hashlib.sha256(source).hexdigest()[:24]


def _source_file(name: str) -> Path | None:
    """Found without importing it, because a function may put off an import until it is called."""
    if name in sys.modules:
        paths = [Path(getattr(sys.modules[name], "__file__", None) or "")]
    else:
        top, *rest = name.split(".")
        roots = getattr(sys.modules.get(top), "__path__", None) or [Path(root, top) for root in sys.path]
        stems = [Path(root, *rest).absolute() for root in roots]
        paths = [path for stem in stems for path in (stem / "__init__.py", stem.with_suffix(".py"))]
    return next((path for path in paths if path.is_file()), None)


@lru_cache(maxsize=256)
def _imported(source: bytes, package: str) -> tuple[str, ...]:
    return tuple(_names(ast.parse(source), package))


def _names(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        parent = package.rsplit(".", node.level - 1)[0] if node.level else ""
        if module := ".".join(filter(None, (parent, node.module))):
            yield module
            yield from (f"{module}.{alias.name}" for alias in node.names)
    else:  # most of a tree is expressions, which import nothing
        for child in ast.iter_child_nodes(node):
            yield from () if isinstance(child, ast.expr) else _names(child, package)
