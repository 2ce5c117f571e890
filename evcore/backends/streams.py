"""A reply that comes in pieces, so that it can be stopped. One that comes whole is a stream of one piece."""

from typing import Any

from evcore.backends.chat import Reply
from evcore.backends.faults import PassingError
from evcore.backends.masking import Mask
from evcore.backends.reasoning import reply_from
from evcore.backends.replies import tool_calls_from
from evcore.cases import Fault
from evcore.text.loops import TAIL, is_looping

SHORT_REPLY = 600
"""A reply of at most so many tokens ends before a loop in it could be stopped."""

_EVENT_FIELDS = (b"data:", b"event:", b"id:", b"retry:", b":")
_LOOK_EVERY = 64
_OLLAMA_REPEAT_LIMIT = 30


class Events:
    """Splits a body into its JSON texts: server-sent events, JSON Lines, or one document.

    The body says which it is. Proxies do not all pass the content type on.
    """

    def __init__(self) -> None:
        self.pending = bytearray()
        self._by_lines: bool | None = None

    def feed(self, chunk: bytes) -> list[bytearray]:
        self.pending += chunk
        if self._by_lines is False or b"\n" not in chunk:
            return []
        *lines, rest = self.pending.split(b"\n")
        if self._by_lines is None and (first := next(filter(None, map(bytearray.strip, lines)), None)):
            self._by_lines = first.startswith(_EVENT_FIELDS) or first[:1] + first[-1:] == b"{}"
        if not self._by_lines:
            return []
        self.pending = rest
        return _payloads(lines)

    def end(self) -> list[bytearray]:
        return _payloads([self.pending]) if self._by_lines else [self.pending.removeprefix(b"data:")]


def _payloads(lines: list[bytearray]) -> list[bytearray]:
    stripped = [line.removeprefix(b"data:").strip() for line in lines if line]
    return [payload for payload in stripped if payload and not payload.startswith(_EVENT_FIELDS)]


class Draft:
    """What has come of a reply so far."""

    def __init__(self, stops_loops: bool) -> None:
        self.calls: list[dict[str, Any]] = []
        self.looped = False
        self._said: list[str] = []
        self._thought: list[str] = []
        self._pieces: list[str] = []
        self._stops_loops = stops_loops
        self._tail, self._unread, self._events = "", "", 0

    @property
    def is_streamed(self) -> bool:
        return self._events > 1 or self.looped

    @property
    def ends_in_loop(self) -> bool:
        return is_looping("".join(self._pieces))

    def add(self, said: str, thought: str, calls: list[dict[str, Any]] | None, is_last: bool) -> bool:
        """True where the reply should be stopped."""
        self._events += 1
        piece = thought + said
        for call in calls or ():
            self.calls.append(call)
            function = call.get("function", call)
            piece += f"\n{function.get('name')} {function.get('arguments')}"
        if not piece:
            return False
        self._said.append(said)
        self._thought.append(thought)
        self._pieces.append(piece)
        if self._stops_loops and not is_last:
            self._unread += piece
            if len(self._unread) >= _LOOK_EVERY:
                self._tail, self._unread = self._tail[-TAIL:] + self._unread, ""
                self.looped = is_looping(self._tail)
        return self.looped

    def break_off(self, server: str) -> None:
        """The stream had no proper end. That is how Ollama gives up on a model that repeats one token."""
        last = self._pieces[-_OLLAMA_REPEAT_LIMIT:]
        if not self.looped and (len(last) < _OLLAMA_REPEAT_LIMIT or len({piece.strip() for piece in last}) > 1):
            raise PassingError(f"{server} broke off its reply")
        self.looped = True

    def reply(self, mask: Mask, cut_off: bool, fault: Fault | None = None, **figures: Any) -> Reply:
        said, thought, calls = mask.clean(["".join(self._said), "".join(self._thought), self.calls])
        tool_calls = tool_calls_from(calls)
        if self.looped:
            figures["completion_tokens"] = figures["completion_tokens"] or len(self._pieces)
        if self.looped or (cut_off and self.ends_in_loop):
            cut_off, fault = True, "repeats itself"
        elif not (fault or cut_off) and any(call.error for call in tool_calls):
            fault = "malformed tool call"
        if any(extras := [call.get("extra_content") for call in calls]):
            figures["call_extras"] = extras
        return reply_from(said, thought, tool_calls=tool_calls, cut_off=cut_off, fault=fault, **figures)
