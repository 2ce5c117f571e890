"""Keeping a server busy without flooding it."""

import asyncio
import heapq
import itertools
import math
import time
from contextvars import ContextVar

from evcore.backends.capacity import Capacity, Flight
from evcore.backends.chat import Chat, Reply, Request
from evcore.backends.faults import PassingError

place_in_line: ContextVar[int] = ContextVar("place_in_line", default=0)
"""Lower goes first, so that retries and a case's further calls come before new cases."""

_HEADROOM = 3
_OPENING_SECONDS = 3


class Paced:
    """Offers a few times what the server is known to take, and backs off where it refuses instead of queueing."""

    def __init__(self, chat: Chat, ceiling: int, timeout: float) -> None:
        self._chat, self._ceiling, self._timeout = chat, ceiling, timeout
        self._capacity = Capacity()
        self._flying: dict[Flight, None] = {}
        self._admitted = 0
        self._waiting: list[tuple[int, int, asyncio.Future[None]]] = []
        self._tickets = itertools.count()
        self._window = 1.0
        self._growth = _HEADROOM - 1.0
        self._just_refused = False
        # The first call goes alone, to be timed without a queue. It must not hold up the rest if it hangs.
        asyncio.get_running_loop().call_later(_OPENING_SECONDS, self._widen, 1)

    async def __call__(self, request: Request) -> Reply:
        await self._turn()
        flight = self._capacity.send(time.monotonic(), list(self._flying))
        self._flying[flight] = None
        try:
            # Waiting behind our own calls is not held against this one.
            async with asyncio.timeout(self._timeout * (1 + len(flight.ahead) // flight.slots)):
                reply = await self._chat(request)
            flight.ended = time.monotonic()
            worked = reply.latency_ms and reply.latency_ms / 1000
            reply.latency_ms = round(1000 * self._capacity.land(flight, reply.completion_tokens or 0, worked), 3)
            self._just_refused = False
            self._widen(self._growth)
            return reply
        except TimeoutError:
            raise PassingError(f"no reply within {self._timeout:g} s", "slow") from None
        except PassingError as error:
            if error.kind == "busy":
                self._narrow()
            raise
        finally:
            if flight.ended == math.inf:
                flight.ended = flight.sent  # a failed call proves no slot
            flight.ahead = []
            del self._flying[flight]
            self._admitted -= 1
            self._admit()

    @property
    def _limit(self) -> int:
        return min(int(self._window), self._capacity.slots * (1 if self._capacity.wants_quiet else _HEADROOM))

    def _widen(self, step: float) -> None:
        self._window = min(self._window + step, self._ceiling)
        self._admit()

    def _narrow(self) -> None:
        self._window = max(1, min(self._window, self._capacity.slots * _HEADROOM) - 1)
        if self._just_refused:  # one refusal may be chance; two in a row are the server's limit
            self._growth = 0.1
        self._just_refused = True

    async def _turn(self) -> None:
        turn = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (place_in_line.get(), next(self._tickets), turn))
        self._admit()
        await turn

    def _admit(self) -> None:
        while self._waiting and self._admitted < self._limit:
            turn = heapq.heappop(self._waiting)[2]
            if not turn.done():
                self._admitted += 1
                turn.set_result(None)
