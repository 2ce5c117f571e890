"""How many calls a server works on at once, inferred from when its replies arrive.

A server that queues serves in order. So when a reply arrives, every earlier call that was still unanswered while
this one was being worked on had a slot of its own. Counting those gives a lower bound that noise cannot inflate.
"""

import math
from bisect import bisect_left
from collections import deque
from dataclasses import dataclass
from statistics import median_low

_MEMORY = 16
_OVERHEAD_TOKENS = 8


@dataclass(slots=True, eq=False)
class Flight:
    sent: float
    ahead: list["Flight"]
    """The calls that were unanswered when this one was sent."""
    slots: int
    ended: float = math.inf


class Capacity:
    def __init__(self) -> None:
        self.slots = 1
        self._proofs: deque[int] = deque([1], _MEMORY)
        self._fastest = math.inf
        self._unqueued: deque[float] = deque(maxlen=9)
        self._crowded: deque[tuple[float, int]] = deque(maxlen=9)
        self._since_unqueued = 0

    @property
    def wants_quiet(self) -> bool:
        """Whether the queue should run empty once, to see again how long a call takes without it."""
        return self._since_unqueued > _MEMORY * self.slots

    def send(self, now: float, ahead: list[Flight]) -> Flight:
        self._since_unqueued = self._since_unqueued + 1 if len(ahead) >= self.slots else 0
        return Flight(now, ahead, self.slots)

    def land(self, flight: Flight, tokens: int, worked: float | None) -> float:
        """Learn from a reply, and return how long the server worked on it, without the wait in its queue."""
        elapsed, size, offered = flight.ended - flight.sent, tokens + _OVERHEAD_TOKENS, len(flight.ahead) + 1
        self._fastest = min(self._fastest, elapsed / size)
        ends = sorted([earlier.ended for earlier in flight.ahead])
        surely_working = flight.ended - 0.9 * (worked or self._fastest * size)
        proof = offered - bisect_left(ends, surely_working)
        if offered <= flight.slots:
            self._unqueued.append(elapsed / size)
        elif worked is None:
            self._crowded.append((elapsed / size, offered))
            proof = max(proof, self._crowd_without_slowdown())
        self._proofs.append(proof)
        self.slots = max(self._proofs)
        slots = max(self.slots, flight.slots)
        if worked or slots >= 0.75 * offered:
            return worked or elapsed
        return flight.ended - max(flight.sent, ends[-slots])

    def _crowd_without_slowdown(self) -> int:
        """Replies of even length never overtake each other, but a crowd that slows nothing down has room."""
        if len(self._crowded) < 5 or len(self._unqueued) < 2:
            return 0
        paces, crowds = zip(*self._crowded, strict=True)
        return int(median_low(crowds)) if median_low(paces) < 1.15 * median_low(self._unqueued) else 0
