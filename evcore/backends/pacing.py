"""Keeping a server busy without flooding it."""

import asyncio
import time
from collections.abc import Iterable
from functools import cached_property

from evcore.backends.capacity import Capacity, Flight
from evcore.backends.chat import Chat, Reply, Request
from evcore.backends.faults import PassingError
from evcore.backends.line import WaitingLine

_HEADROOM = 3
_INSTANT = 0.002
"""A queue of calls this short, in seconds, harms nobody, and handling many at once is cheaper."""
_FASTEST_GROWTH = _HEADROOM - 1.0
_SLOWEST_GROWTH = 0.03
_MOST_DOUBTS = 4
_LIMIT_WITNESSES = 3
_SHORTEST_HOLD, _LONGEST_HOLD = 0.25, 10.0


class Paced:
    """Offers a few times what the server is known to take, and backs off where it refuses instead of queueing."""

    def __init__(self, chat: Chat, ceiling: int, timeout: float, times_itself: bool = False) -> None:
        self._chat, self._ceiling, self._timeout, self._times_itself = chat, ceiling, timeout, times_itself
        self._capacity = Capacity()
        self._line: WaitingLine[Paced] = WaitingLine()
        self._timers: dict[Flight, asyncio.TimerHandle] = {}
        self._admitted = 0
        self._window = 1.0
        self._taken = 1
        """The largest crowd in which a call was accepted."""
        self._doubts = 0
        """The refusals of a larger crowd, less the times that one was accepted after all."""
        self._refusals = 0
        """Since the last reply."""
        self._stuck = False
        """Whether a timeout or a hold came after the last reply. The calls at the head of the line may be the cause."""
        self._hold = _SHORTEST_HOLD
        self._hold_ends: asyncio.TimerHandle | None = None
        self._quiet_ends: asyncio.TimerHandle | None = None

    async def __call__(self, request: Request) -> Reply:
        return await (await first_free([self])).send(request)

    @property
    def load(self) -> float:
        return self._admitted / self._capacity.slots

    def join(self, turn: "asyncio.Future[Paced]") -> None:
        self._line.join(turn)
        self._admit()

    def leave(self) -> None:
        self._admitted -= 1
        self._admit()

    async def send(self, request: Request) -> Reply:
        """For a call that has been given its turn."""
        flight = self._capacity.send(time.monotonic())
        try:
            async with asyncio.timeout(None) as deadline:
                self._timers[flight] = self._loop.call_later(self._timeout, self._expire, flight, deadline)
                reply = await self._chat(request)
        except TimeoutError:
            self._stuck = True
            raise PassingError(f"no reply within {self._timeout:g} s", "slow") from None
        except PassingError as error:
            if error.kind == "busy":
                self._narrow(len(flight.ahead) + 1)
            if error.is_rate_limit and self._admitted == 1 and self._refusals >= _LIMIT_WITNESSES:
                self._hold_all(error.wait)
            raise
        else:
            reported = reply.latency_ms and reply.latency_ms / 1000
            worked = self._capacity.land(flight, time.monotonic(), reply.completion_tokens or 0, reported)
            reply.latency_ms, reply.latency_inferred = round(1000 * worked, 3), flight.queued
            self._widen_after(flight)
            return reply
        finally:
            self._timers.pop(flight).cancel()
            self._capacity.leave(flight)
            self.leave()

    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        return asyncio.get_running_loop()

    def _expire(self, flight: Flight, deadline: asyncio.Timeout) -> None:
        """Waiting behind our own calls is not held against this one."""
        now = time.monotonic()
        if (left := min(self._capacity.started(flight), now) + self._timeout - now) > 0.01:
            self._timers[flight] = self._loop.call_later(left, self._expire, flight, deadline)
        elif not self._times_itself:
            flight.ended = now
            deadline.reschedule(0)

    def _widen_after(self, flight: Flight) -> None:
        """Slowly near the crowd that was refused, and quickly again once that proves to have been chance."""
        if len(flight.ahead) >= self._taken and (crowd := flight.crowd) > self._taken:
            self._taken, self._doubts = crowd, max(0, self._doubts - 1)
        self._refusals, self._stuck, self._hold = 0, False, _SHORTEST_HOLD
        self._widen(max(_FASTEST_GROWTH / 3**self._doubts, _SLOWEST_GROWTH))

    def _widen(self, step: float) -> None:
        self._window = min(self._window + step, self._ceiling)

    def _narrow(self, crowd: int) -> None:
        """One refusal of a crowd that was accepted before is chance. Two in a row show less room, and no queue."""
        if crowd <= self._taken and self._refusals:
            self._taken = max(1, self._taken - 1)
        if crowd > self._taken:
            self._window = max(self._taken, min(self._window, self._admitted) - 1)
            self._doubts = min(self._doubts + 1, _MOST_DOUBTS)
        self._capacity.may_queue &= not self._refusals
        self._refusals += 1

    def _hold_all(self, stated: float) -> None:
        """A server that turns away even a lone call limits the rate, not the crowd, and may count refused calls too."""
        self._hold_ends = self._loop.call_later(max(stated, self._hold), self._end_hold)
        self._hold, self._stuck = min(2 * self._hold, _LONGEST_HOLD), True
        self._window, self._taken, self._doubts = 1, 1, 0

    def _end_hold(self) -> None:
        self._hold_ends = None
        self._admit()

    def _admit(self) -> None:
        limit = 0 if self._hold_ends else min(int(self._window), self._limit())
        while self._admitted < limit and (turn := self._line.anyone() if self._stuck else self._line.first()):
            self._admitted += 1
            turn.set_result(self)

    def _limit(self) -> int:
        capacity = self._capacity
        unbounded = not capacity.may_queue or 0 < capacity.usual_seconds < _INSTANT
        if capacity.wants_quiet and not unbounded:
            patience = max(3, 5 * capacity.usual_seconds)
            self._quiet_ends = self._quiet_ends or self._loop.call_later(patience, self._end_quiet)
            return capacity.quiet_load
        if self._quiet_ends:
            self._quiet_ends.cancel()
            self._quiet_ends = None
        return self._ceiling if unbounded else _HEADROOM * capacity.slots

    def _end_quiet(self) -> None:
        """A call that hangs must not hold up the rest."""
        self._capacity.wants_quiet = False
        self._widen(1)
        self._admit()


async def first_free(servers: Iterable[Paced]) -> Paced:
    """Wait in all their lines. The one that gives the turn expects one `send`."""
    turn: asyncio.Future[Paced] = asyncio.get_running_loop().create_future()
    for server in servers:
        server.join(turn)
        if turn.done():
            break
    try:
        return await turn
    except asyncio.CancelledError:
        if not turn.cancelled():
            turn.result().leave()
        raise
