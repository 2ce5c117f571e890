"""Evidently takes seconds to import, so it does that in a process of its own while the run is under way."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from evcore.errors import StoreError
from evcore.processes.worker import LOST, Line, Worker

REPORT = "report.html"
_Work = Callable[[], object]


def _nothing() -> None:
    pass


@cache
def start() -> Worker:
    return Worker(_serve)


def write_report(*args: Any, first: _Work = _nothing, meanwhile: _Work = _nothing, **kwargs: Any) -> Path:
    """evcore.reporting.evidently.report.write_report, run in that process after `first`. This one calls `meanwhile`."""
    with _heard():
        start().send((first, args, kwargs))
    try:
        meanwhile()
    except BaseException:
        close()  # or its reply would be taken for the next report's
        raise
    with _heard():
        outcome: Path | Exception = start().receive()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def close() -> None:
    if start.cache_info().currsize:
        start().stop()
    start.cache_clear()


@contextmanager
def _heard() -> Iterator[None]:
    try:
        yield
    except LOST as error:
        close()
        raise StoreError("The process that writes Evidently's report died. Go on with --resume.") from error


def _serve(line: Line) -> None:
    os.nice(5)  # the run itself comes first
    gc.disable()
    from evcore.reporting.evidently import report

    gc.freeze()
    gc.enable()
    while True:
        first, args, kwargs = line.receive()
        try:
            first()
            line.send(report.write_report(*args, **kwargs))
        except Exception as error:
            line.send(error)
