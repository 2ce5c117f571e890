"""Trying again after passing faults, and knowing when a server is gone."""

import asyncio
import random
import time
from dataclasses import dataclass, field

from evcore.backends.chat import Chat, Reply, Request
from evcore.backends.faults import PassingError, RefusedError
from evcore.errors import CallError, UnreachableError

LONGEST_WAIT = 120.0
"""The most seconds for which a server may put a call off."""
_LONGEST_BACKOFF = 3.0
_HOPELESS_STREAK = 20
_OUTAGE_WITNESSES = 5
_HANG_WITNESSES, _HANG_TIMEOUTS = 4, 2.5
"""A server hangs once so many calls have failed, and so many timeouts have passed since the first of them did."""


@dataclass
class _Trouble:
    """All that has gone wrong since the server's last reply.

    Calls that failed before that reply are not counted: those that fail alone all end last, after their retries.
    """

    since: float
    failed: int = 0
    given_up: int = 0
    turned_away: set[int] = field(default_factory=set)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.since


@dataclass
class _Tries:
    """One call's failures."""

    began_in: _Trouble
    counted: int = 0
    timeouts: int = 0
    backoff: float = 0.05


class Retried:
    def __init__(self, chat: Chat, retries: int, patience: float, timeout: float, who: str = "The server") -> None:
        self._who = who
        self._chat, self._retries, self._patience, self._timeout = chat, retries, patience, timeout
        self._trouble: _Trouble | None = None

    async def __call__(self, request: Request) -> Reply:
        tries = None
        while True:
            try:
                reply = await self._chat(request)
            except (RefusedError, PassingError) as error:
                if isinstance(error, RefusedError) and error.is_about_request:
                    raise
                trouble = self._trouble = self._trouble or _Trouble(time.monotonic())
                trouble.failed += tries is None
                tries = tries or _Tries(trouble)
                if isinstance(error, RefusedError):
                    if error.status in (401, 429):  # a bad key or a spent quota holds for every call
                        raise UnreachableError(f"The server refuses all calls: {error}") from error
                    raise _final(str(error), tries, trouble) from error
                await asyncio.sleep(self._pause(error, request, tries, trouble))
            else:
                self._trouble = None
                return reply

    def _pause(self, error: PassingError, request: Request, tries: _Tries, trouble: _Trouble) -> float:
        """How long to wait before the next try. Raises where there is to be none."""
        if error.kind in ("down", "busy"):
            trouble.turned_away.add(id(request))
        outage = error.kind == "down" or (error.kind == "busy" and len(trouble.turned_away) >= _OUTAGE_WITNESSES)
        self._check_server(error, outage, trouble)
        # A fault that hits everybody, or a limit on the rate, uses up no tries, but the run's patience.
        tries.counted += not (outage or (error.is_rate_limit and trouble.seconds < self._patience))
        tries.timeouts += error.kind == "slow"
        if tries.counted > self._retries or tries.timeouts > 1 or error.wait > LONGEST_WAIT:
            raise _final(f"{error} (tried {max(tries.counted, 1)} times)", tries, trouble) from error
        if not outage:
            tries.backoff = min(2 * tries.backoff, _LONGEST_BACKOFF)
        return max(error.wait, (1 if outage else tries.backoff) * random.uniform(0.5, 1))

    def _check_server(self, error: PassingError, outage: bool, trouble: _Trouble) -> None:
        if error.is_rate_limit and error.wait > LONGEST_WAIT:
            raise UnreachableError(f"The server takes no calls for the next {error.wait:.0f} s: {error}") from error
        if outage and trouble.seconds > self._patience:
            raise UnreachableError(f"The server has answered nothing for {self._patience:g} s: {error}") from error
        longest = max(_HANG_TIMEOUTS * self._timeout, 0 if error.kind == "slow" else self._patience)
        if trouble.failed >= _HANG_WITNESSES and trouble.seconds > longest:
            raise UnreachableError(f"{self._who} has answered none of {trouble.failed} calls: {error}") from error


def _final(message: str, tries: _Tries, trouble: _Trouble) -> CallError | UnreachableError:
    trouble.given_up += tries.began_in is trouble
    if trouble.given_up >= _HOPELESS_STREAK:
        return UnreachableError(f"{_HOPELESS_STREAK} calls in a row failed. The last one: {message}")
    return CallError(message)
