"""Noting which of the project's files a user's code opens, wherever it runs."""

import json
import os
import sys
import tempfile
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, cached_property, partial
from pathlib import Path
from typing import IO, Any

from evcore.project.data_files import CODE, EVERY_FILE, WRITTEN, DataFiles, changed_since, merged, state_of
from evcore.project.folders import project_folders
from evcore.project.sources import is_users

_MOST_FILES = 1000
_PATH_AT = {"open": 0, "os.listdir": 0, "os.scandir": 0, "os.rename": 1}
"""The audit events that name a file, and where among their arguments."""


class Reads:
    """A nameless file that workers add to, so that it also holds what they did before a crash, or on their way out."""

    def __init__(self) -> None:
        self._taken = 0
        self._unclaimed: DataFiles = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Reads, ()

    def news(self) -> DataFiles:
        """What has been noted since it was last asked."""
        found, self._unclaimed = self._unclaimed, {}
        while "_file" in vars(self) and (lines := os.pread(self.descriptor, 2**20, self._taken).split(b"\n")[:-1]):
            self._taken += sum(map(len, lines)) + len(lines)
            entries = [json.loads(line) for line in lines]
            found = merged(merged(found, dict(reversed(entries))), dict(entries))
        return found

    def put_back(self, news: DataFiles) -> None:
        self._unclaimed = merged(self._unclaimed, news)

    @property
    def descriptor(self) -> int:
        return self._file.fileno()

    def here(self, work: Callable[..., Any]) -> Callable[..., Any]:
        """For code that shares this process. Only what `work` itself opens is noted."""
        return partial(_noting_here, _Noter(lambda: self.descriptor), work)

    def elsewhere(self, work: Callable[..., Any]) -> Callable[..., Any]:
        """For a process of its own, which must inherit the descriptor."""
        return partial(_noting_all, _Noter(partial(int, self.descriptor)), work)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file


class _Noter:
    def __init__(self, descriptor: Callable[[], int]) -> None:
        self._descriptor, self._began, self._base = descriptor, time.time(), Path.cwd()
        folders = {folder.absolute() for folder in (*project_folders(), *map(Path, sys.path))}
        self._roots = tuple({f"{each}/" for folder in folders for each in (folder, folder.resolve())})
        self._read: set[Path] = set()
        self._written: set[Path] = set()

    def opened(self, name: str, writes: bool) -> None:
        if name.endswith(CODE) or not is_users(name):
            return
        path = Path(os.path.normpath(Path(name).absolute()))
        if not f"{path}".startswith(self._roots) or path in self._written:
            return
        if writes:
            for each in {path, path.parent} - self._written:
                for noted in {each, each / EVERY_FILE} & self._read:
                    self._note(noted, WRITTEN)
            self._written |= {path, path.parent}
        elif path not in self._read and self._is_input(path):
            self._add(path)

    def _add(self, path: Path) -> None:
        """Past so many files, those of a folder count as one."""
        if len(self._read) >= _MOST_FILES:
            folder = path if path.is_dir() else path.parent
            if (path := folder / EVERY_FILE) in self._read or folder in self._written:
                return
        self._read.add(path)
        if len(self._read) <= 2 * _MOST_FILES:
            self._note(path, state_of(path))
        elif len(self._read) == 2 * _MOST_FILES + 1:  # no such file is ever found unchanged
            self._note(self._base / f"(more than {_MOST_FILES:,} folders)", "many")

    def _is_input(self, path: Path) -> bool:
        """Hidden files hold keys and tools' caches. One that is newer than the worker was made by its child."""
        root = Path(max(filter(f"{path}/".startswith, self._roots), key=len))
        parts = path.relative_to(root).parts
        if not parts or any(part[0] == "." for part in parts) or changed_since(path, self._began):
            return False
        return not any(_is_store(folder) for folder in (path, *path.parents)[: len(parts)])

    def _note(self, path: Path, state: str) -> None:
        name = os.path.relpath(path, self._base).encode(errors="replace").decode()
        os.write(self._descriptor(), f"{json.dumps([name, state])}\n".encode())


def _is_store(folder: Path) -> bool:
    """A search of the whole project also comes by evcore's runs."""
    return all((folder / name).exists() for name in ("store.json", "catalog.db"))


_noter: ContextVar[_Noter | None] = ContextVar("noter")
_of_process: _Noter | None = None


def _noting_here(noter: _Noter, work: Callable[..., Any], *arguments: Any) -> Any:
    _listen()
    token = _noter.set(noter)
    try:
        return work(*arguments)
    finally:
        _noter.reset(token)


def _noting_all(noter: _Noter, work: Callable[..., Any], *arguments: Any) -> Any:
    global _of_process
    _of_process = noter
    return _noting_here(noter, work, *arguments)


@cache
def _listen() -> None:
    sys.addaudithook(_heard)


def _heard(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _PATH_AT or not (noter := _noter.get(_of_process)):
        return
    if (caller := sys._getframe().f_back) and caller.f_code.co_filename.startswith("<frozen importlib"):
        return
    writes = event == "os.rename" or (event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)))
    token = _noter.set(None)  # hashing a file opens it too
    with suppress(OSError, TypeError, ValueError):  # such as for a descriptor in place of a path
        noter.opened(os.fsdecode(arguments[_PATH_AT[event]]), writes)
    _noter.reset(token)
