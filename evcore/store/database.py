"""SQLite as the store uses it: safe beside other processes, and with its failures put into words."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from filelock import FileLock

from evcore.errors import StoreError

T = TypeVar("T")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise failure(path, error) from error


def read_json(path: Path, kind: type[T]) -> T:
    with reading(path):
        return msgspec.json.decode(path.read_bytes(), type=kind)


def failure(path: Path, error: Exception) -> StoreError:
    if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return StoreError(f"Cannot write {path}: {error}. Free some space; what was stored so far is kept.")
    if isinstance(error, sqlite3.OperationalError):
        return StoreError(f"Cannot use {path}: {error}.")
    return StoreError(f"{path} is damaged ({error}). Restore it from a backup, or move it away.")


class Database:
    def __init__(self, path: Path | None, schema: str) -> None:
        """With no path it is empty and lives in memory."""
        self.path = path or Path(":memory:")
        connect = partial(sqlite3.connect, timeout=120, isolation_level=None, check_same_thread=False)
        with reading(self.path):
            if path and path.exists() and not os.access(path.parent, os.W_OK):
                # Without its journal, SQLite would want to make one even for reading.
                mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
                self._connection = connect(f"{path.as_uri()}?{mode}", uri=True)
                return
            # Switching a new file to WAL fails at once, instead of waiting, when two processes try it together.
            with FileLock(path.with_suffix(".lock")) if path else nullcontext():
                self._connection = connect(self.path)
                self._connection.executescript(f"PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; {schema}")

    def execute(self, sql: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._connection.execute(sql, values)
        except sqlite3.Error as error:
            raise failure(self.path, error) from error

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, *values).fetchone()
        return row[0] if row else None

    def insert(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        """All rows or none."""
        with reading(self.path), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            self._connection.executemany(sql, rows)

    def __del__(self) -> None:
        if hasattr(self, "_connection"):
            self._connection.close()
