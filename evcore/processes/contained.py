"""Calling a user's function so that a crash or a hang fails only the call that caused it."""

import asyncio
import itertools
import math
import os
import pickle
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from evcore.errors import CallError, EvcoreError, UnreachableError
from evcore.processes.outline import LOAD_SECONDS, not_imported
from evcore.processes.reads import Reads
from evcore.processes.serving import Served, serve
from evcore.processes.threads import users_loop
from evcore.processes.worker import HEADER, LOST, ThreadWorker, Worker, framed
from evcore.project.folders import in_this_project
from evcore.project.functions import is_passed, label_of
from evcore.project.sources import afresh

_GRACE = 1.0
"""Seconds that a worker has to cancel a late call, and half of what it has to wind down."""
_MOST_LATE = 2
"""A late call may live on in its thread. After so many, the worker is replaced once its other calls have ended."""
_HOPELESS_STREAK = 20
_BLOCKED_WEIGHT = 4
"""Such a call has held up all others for two timeouts."""


class CrashError(CallError):
    """The call ended its process."""


class BlockedError(TimeoutError):
    """The call was late among others, and then again alone."""


@dataclass
class _Call:
    number: int
    arguments: tuple[Any, ...]
    outcome: asyncio.Future[Any]
    sent: float = 0
    late: bool = False


class Contained:
    """Starts a worker at the first need, and another after each one that hung or died.

    The worker is a process, or a thread for a callable that was passed in. Up to `at_once` calls overlap where the
    function is async or may have `threads`. Otherwise they take turns on the thread that loaded it.
    """

    def __init__(
        self,
        name: str,
        load: Callable[[], Served],
        timeout: float,
        reads: Reads,
        threads: bool = False,
        at_once: float = math.inf,
    ) -> None:
        self._name, self._timeout, self._at_once = name, timeout, at_once
        noting = reads.here if is_passed(name) else reads.elsewhere
        self._work, self._reads = in_this_project(noting(partial(serve, load, threads))), reads
        self._folder = Path.cwd()
        self._worker: Worker | ThreadWorker | None = None
        self._ready = self._overlaps = False
        self._supervisor: asyncio.Task[None] | None = None
        self._numbers = itertools.count()
        self._waiting: deque[_Call] = deque()
        self._sent: dict[int, _Call] = {}
        self._moved = 0.0
        """When the oldest call last came back. Those behind it may have been waiting for it."""
        self._suspects = 0
        """So many of the next calls were under way when a worker was lost. Each gets a turn alone."""
        self._late = self._streak = 0
        self._failed = 0.0
        self._unusable: EvcoreError | None = None
        self.about: Any = None
        """What the latest worker said of the function."""

    async def start(self) -> None:
        self._stop()
        if is_passed(self._name):
            self._worker = ThreadWorker(self._work)
        else:
            self._worker = Worker(partial(afresh, self._work), pass_fds=[self._reads.descriptor])
        self._reader, self._writer = await asyncio.open_unix_connection(sock=self._worker.socket.dup())
        try:
            async with asyncio.timeout(LOAD_SECONDS):
                greeting = await self._receive()
        except (*LOST, TimeoutError) as error:
            greeting = not_imported(self._name, error, self._stop(_GRACE))
        if isinstance(greeting, Exception):
            self._stop()
            raise greeting
        self._ready, (self._overlaps, self.about) = True, greeting

    def call(self, *arguments: Any) -> asyncio.Future[Any]:
        """It fails with TimeoutError or CallError, and with another EvcoreError where all calls would."""
        call = _Call(next(self._numbers), arguments, asyncio.get_running_loop().create_future())
        self._waiting.append(call)
        if self._sent:
            self._send()
        elif not self._supervisor or self._supervisor.done():
            self._supervisor = asyncio.create_task(self._supervise())
        return call.outcome

    async def aclose(self) -> None:
        """An idle worker has a moment to flush its files and run its exit handlers."""
        if self._supervisor:
            self._supervisor.cancel()
        self._stop(2 * _GRACE * (self._ready and not self._sent))
        if is_passed(self._name):
            os.chdir(self._folder)

    async def _supervise(self) -> None:
        while self._waiting and not self._unusable:
            try:
                if not self._ready or self._late >= _MOST_LATE or self._reader.at_eof():
                    await self.start()
                await self._collect()
            except TimeoutError as error:
                self._stop()
                if self._overlaps and is_passed(self._name):
                    users_loop.cache_clear()  # it may be blocked for good
                self._blame(BlockedError() if self._suspects else error)
            except LOST:
                self._blame(CrashError(f"ended its process ({self._stop(_GRACE)})"))
            except EvcoreError as error:
                self._unusable = error
        while self._waiting:
            _settle(self._waiting.pop(), self._unusable)

    async def _collect(self) -> None:
        self._send()
        watch = asyncio.create_task(self._watch())
        try:
            while self._sent:
                number, outcome = await self._receive()
                oldest = next(iter(self._sent))
                if (call := self._sent.pop(number)).late:
                    self._late += 1
                    self._fail(call, TimeoutError())
                else:
                    self._streak, self._moved = 0, time.monotonic() if number == oldest else self._moved
                    _settle(call, outcome)
                self._suspects = max(self._suspects - 1, 0)
                self._send()
        finally:
            watch.cancel()

    async def _watch(self) -> None:
        """A worker that does not even cancel a late call is blocked."""
        while oldest := next(iter(self._sent.values()), None):
            if (left := max(oldest.sent, self._moved) + self._timeout - time.monotonic()) > 0:
                await asyncio.sleep(min(left, 1e6))
                continue
            if self._overlaps:
                oldest.late = True
                self._write([(oldest.number, None)])
                await asyncio.wait([oldest.outcome], timeout=_GRACE)
            if oldest.number in self._sent:
                self._reader.set_exception(TimeoutError())
                break

    def _send(self) -> None:
        if not self._ready or self._unusable or self._late >= _MOST_LATE:
            return
        usual_room = self._at_once if self._overlaps else math.inf
        room = 1 if self._suspects else usual_room
        calls = []
        while self._waiting and len(self._sent) < room:
            if not (call := self._waiting.popleft()).outcome.cancelled():
                self._sent[call.number], call.sent, call.late = call, time.monotonic(), False
                calls.append((call.number, call.arguments))
        self._write(calls)

    def _write(self, messages: list[Any]) -> None:
        if messages and not self._writer.is_closing():
            self._writer.write(b"".join(map(framed, messages)))

    async def _receive(self) -> Any:
        size = int.from_bytes(await self._reader.readexactly(HEADER))
        return pickle.loads(await self._reader.readexactly(size))

    def _blame(self, error: Exception) -> None:
        calls, self._sent = list(self._sent.values()), {}
        self._suspects = len(calls) if self._overlaps and len(calls) > 1 else 0
        if not self._suspects:
            self._fail(calls.pop(0), error)
        self._waiting.extendleft(reversed(calls))

    def _fail(self, call: _Call, error: Exception) -> None:
        """Calls that hang side by side count as one."""
        _settle(call, error)
        if call.sent >= self._failed:
            self._streak += _BLOCKED_WEIGHT if isinstance(error, BlockedError) else 1
            self._failed = time.monotonic()
        if self._streak >= _HOPELESS_STREAK:
            self._unusable = UnreachableError(f"{label_of(self._name)} hung or crashed on one call after another.")

    def _stop(self, patience: float = 0) -> str:
        worker, self._worker, self._ready, self._late = self._worker, None, False, 0
        if not worker:
            return ""
        self._writer.transport.abort()
        return worker.stop(patience)


def _settle(call: _Call, outcome: Any) -> None:
    if not call.outcome.cancelled():
        (call.outcome.set_exception if isinstance(outcome, Exception) else call.outcome.set_result)(outcome)
