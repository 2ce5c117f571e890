"""The guarded process: it loads one scorer, and sends back each score as soon as it has it."""

import asyncio
import importlib
import inspect
import math
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import msgspec

from evcore.cases import Score
from evcore.scoring.calling import Bound, Pair, bind, call, call_async, raised

ASYNC_AT_ONCE = 32
GRACE = 1.0
"""Seconds past the timeout that an async call has to be cancelled, before its process is killed."""


class Job(NamedTuple):
    target: str
    options: dict[str, Any]
    scale: tuple[float, float]
    libraries: tuple[str, ...]
    timeout: float


def serve(pipe: Connection) -> None:
    job: Job = pipe.recv()
    try:
        for library in job.libraries:
            importlib.import_module(library)
        function = bind(job.target, job.options)
    except Exception as error:
        return pipe.send(str(error))
    is_async = inspect.iscoroutinefunction(function)
    pipe.send(ASYNC_AT_ONCE if is_async else 1)
    # One loop for all batches, so that a scorer can keep a client open.
    loop = asyncio.new_event_loop()
    while True:
        signal.alarm(0)
        pairs: dict[int, Pair] = pipe.recv()
        _arm(job)
        if is_async:
            waiting = iter(pairs.items())
            lanes = [loop.create_task(_lane(pipe, job, function, waiting)) for _ in range(ASYNC_AT_ONCE)]
            loop.run_until_complete(asyncio.gather(*lanes))
        else:
            for index, pair in pairs.items():
                _send(pipe, job, index, call(function, job.scale, pair))


async def _lane(pipe: Connection, job: Job, function: Bound, waiting: Iterator[tuple[int, Pair]]) -> None:
    for index, pair in waiting:
        _send(pipe, job, index, await call_async(function, job.scale, pair, job.timeout))


def _arm(job: Job) -> None:
    """The alarm ends a hung process whose parent was killed and so cannot."""
    signal.alarm(math.ceil(min(job.timeout + 3 * GRACE, 1e8)))


def _send(pipe: Connection, job: Job, index: int, score: Score) -> None:
    try:
        message = msgspec.json.encode((index, score), enc_hook=_plain)
        msgspec.json.decode(message, type=tuple[int, Score])
    except (TypeError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        message = msgspec.json.encode((index, raised(error)))
    pipe.send_bytes(message)
    _arm(job)


def _plain(value: Any) -> Any:
    """Details are stored as JSON, and may hold numpy's values or any object."""
    return value.tolist() if hasattr(value, "tolist") else repr(value)


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
