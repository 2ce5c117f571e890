"""Keeping a server busy without flooding it."""

import asyncio
import heapq
import itertools
import time
from contextvars import ContextVar

from evcore.backends.capacity import Capacity
from evcore.backends.chat import Chat, Reply, Request
from evcore.backends.faults import PassingError

place_in_line: ContextVar[int] = ContextVar("place_in_line", default=0)
"""Lower goes first, so that retries and a case's further calls come before new cases."""

_HEADROOM = 3
_FASTEST_GROWTH = _HEADROOM - 1.0
_SLOWEST_GROWTH = 0.03


class Paced:
    """Offers a few times what the server is known to take, and backs off where it refuses instead of queueing."""

    def __init__(self, chat: Chat, ceiling: int, timeout: float) -> None:
        self._chat, self._ceiling, self._timeout = chat, ceiling, timeout
        self._loop = asyncio.get_running_loop()
        self._capacity = Capacity()
        self._admitted = 0
        self._waiting: list[tuple[int, int, asyncio.Future[None]]] = []
        self._tickets = itertools.count()
        self._window = 1.0
        self._growth = _FASTEST_GROWTH
        self._just_refused = False
        self._quiet_ends: asyncio.TimerHandle | None = None

    async def __call__(self, request: Request) -> Reply:
        await self._turn()
        flight = self._capacity.send(time.monotonic())
        timer: asyncio.TimerHandle

        def expire() -> None:
            """Waiting behind our own calls is not held against this one."""
            nonlocal timer
            now = time.monotonic()
            if (left := min(self._capacity.started(flight), now) + self._timeout - now) > 0.01:
                timer = self._loop.call_later(left, expire)
            else:
                flight.ended = now
                deadline.reschedule(0)

        timer = self._loop.call_later(self._timeout, expire)
        try:
            async with asyncio.timeout(None) as deadline:
                reply = await self._chat(request)
        except TimeoutError:
            raise PassingError(f"no reply within {self._timeout:g} s", "slow") from None
        except PassingError as error:
            if error.kind == "busy":
                self._narrow()
            raise
        else:
            reported = reply.latency_ms and reply.latency_ms / 1000
            worked = self._capacity.land(flight, time.monotonic(), reply.completion_tokens or 0, reported)
            reply.latency_ms = round(1000 * worked, 3)
            # Growth picks up again while no refusal follows, so that a chance one costs little.
            self._growth = min(self._growth * 1.2, _FASTEST_GROWTH)
            self._just_refused = False
            self._widen(self._growth)
            return reply
        finally:
            timer.cancel()
            self._capacity.leave(flight)
            self._admitted -= 1
            self._admit()

    def _widen(self, step: float) -> None:
        self._window = min(self._window + step, self._ceiling)
        self._admit()

    def _narrow(self) -> None:
        """One refusal may be chance. Two in a row show a server that has no queue."""
        self._window = max(1, min(self._window, self._admitted) - 1)
        self._capacity.may_queue &= not self._just_refused
        self._just_refused = True
        if not self._capacity.may_queue:
            self._growth = _SLOWEST_GROWTH

    async def _turn(self) -> None:
        turn = self._loop.create_future()
        heapq.heappush(self._waiting, (place_in_line.get(), next(self._tickets), turn))
        self._admit()
        await turn

    def _admit(self) -> None:
        capacity = self._capacity
        limit = _HEADROOM * capacity.slots if capacity.may_queue else self._ceiling
        if capacity.wants_quiet and capacity.may_queue:
            limit = capacity.quiet_load
            patience = max(3, 5 * capacity.usual_seconds)
            self._quiet_ends = self._quiet_ends or self._loop.call_later(patience, self._end_quiet)
        elif self._quiet_ends:
            self._quiet_ends.cancel()
            self._quiet_ends = None
        while self._waiting and self._admitted < min(int(self._window), limit):
            turn = heapq.heappop(self._waiting)[2]
            if not turn.done():
                self._admitted += 1
                turn.set_result(None)

    def _end_quiet(self) -> None:
        """A call that hangs must not hold up the rest."""
        self._capacity.wants_quiet = False
        self._widen(1)
