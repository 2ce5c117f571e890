"""Trying again after passing faults, and knowing when a server is gone."""

import asyncio
import random
import time

from evcore.backends.chat import Chat, Reply, Request
from evcore.backends.faults import PassingError, RefusedError
from evcore.errors import CallError, UnreachableError

_LONGEST_BACKOFF = 3.0
_LONGEST_RETRY_AFTER = 120.0
_HOPELESS_STREAK = 20
_OUTAGE_WITNESSES = 5


class Retried:
    def __init__(self, chat: Chat, retries: int, patience: float) -> None:
        self._chat, self._retries, self._patience = chat, retries, patience
        self._trouble_since: float | None = None
        self._turned_away: set[int] = set()
        self._failed_in_a_row = self._successes = 0

    async def __call__(self, request: Request) -> Reply:
        attempts = timeouts = 0
        successes = self._successes
        while True:
            try:
                reply = await self._chat(request)
            except RefusedError as error:
                if error.status in (401, 429):  # a bad key or a spent quota holds for every call
                    raise UnreachableError(f"The server refuses all calls: {error}") from error
                if error.status in (400, 413, 422):  # about this request alone
                    raise
                raise self._final(error, successes) from error
            except PassingError as error:
                outage = self._is_outage(error, request)
                attempts += not outage
                timeouts += error.kind == "slow"
                if attempts > self._retries or timeouts > 1 or error.wait > _LONGEST_RETRY_AFTER:
                    raise self._final(CallError(f"{error} (tried {max(attempts, 1)} times)"), successes) from error
                backoff = 1 if outage else min(0.05 * 2**attempts, _LONGEST_BACKOFF)
                await asyncio.sleep(max(error.wait, backoff * random.uniform(0.5, 1)))
            else:
                self._trouble_since, self._failed_in_a_row = None, 0
                self._turned_away.clear()
                self._successes += 1
                return reply

    def _is_outage(self, error: PassingError, request: Request) -> bool:
        """A fault that hits everybody uses up no attempts, but the run's patience."""
        if error.kind not in ("down", "busy"):
            return False
        self._turned_away.add(id(request))
        if error.kind == "busy" and len(self._turned_away) < _OUTAGE_WITNESSES:
            return False
        now = time.monotonic()
        self._trouble_since = self._trouble_since or now
        if now - self._trouble_since > self._patience:
            raise UnreachableError(f"The server has answered nothing for {self._patience:g} s: {error}") from error
        return True

    def _final(self, error: CallError, successes_before: int) -> CallError | UnreachableError:
        """Calls that fail alone all end last, after their retries. They say nothing about the server."""
        self._failed_in_a_row += successes_before == self._successes
        if self._failed_in_a_row >= _HOPELESS_STREAK:
            return UnreachableError(f"{_HOPELESS_STREAK} calls in a row failed. The last one: {error}")
        return CallError(str(error))
