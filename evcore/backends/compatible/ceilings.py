"""Stopping a loop in a reply that must come whole: servers' parsers for streams lose or garble tool calls."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from typing import Any

from evcore.backends.chat import Reply
from evcore.backends.compatible.completion import Completion
from evcore.backends.faults import PassingError, RefusedError
from evcore.backends.server import MODELS_FAULTS, count

_STEP = 4
_TOKENS = [768 * _STEP**climbed for climbed in range(3)]

Asked = tuple[Reply, Completion]
_Ask = Callable[[dict[str, Any]], Awaitable[Asked]]


class Ceilings:
    """A reply is asked for with a limit on its tokens. One that reaches it in no loop is asked for with the next."""

    def __init__(self) -> None:
        self._in_the_way: set[int] = set()
        """Those that have held up a sound reply, which was then paid for twice."""

    async def ask(self, ask: _Ask, options: dict[str, Any]) -> Asked:
        reached: list[int] = []
        try:
            reply, completion = await self._climb(ask, options, reached) or await ask(options)
        except asyncio.CancelledError:  # the try after a timeout must have all of its time
            self._in_the_way.update(reached, (_STEP * each for each in reached))
            raise
        if not (reply.cut_off or reply.fault):
            self._in_the_way.update(reached)
        return reply, completion

    async def _climb(self, ask: _Ask, options: dict[str, Any], reached: list[int]) -> Asked | None:
        limit = options.get("max_tokens") or math.inf
        for ceiling in (each for each in _TOKENS if each < limit and each not in self._in_the_way):
            try:
                reply, completion = await ask(options | {"max_tokens": ceiling})
            except (RefusedError, PassingError) as error:
                if not _may_be_its_doing(error):
                    raise
                reached.append(ceiling)
                break
            if not _was_stopped(reply, completion, ceiling):
                return reply, completion
            if completion.draft.ends_in_loop:
                reply.cut_off, reply.fault = True, "repeats itself"
                return reply, completion
            reached.append(ceiling)
        return None


def _was_stopped(reply: Reply, completion: Completion, ceiling: int) -> bool:
    """vLLM calls half a tool call finished, and Gemini counts thinking only in the total."""
    total = count((completion.about.get("usage") or {}).get("total_tokens")) or 0
    spent = max(reply.completion_tokens or 0, total - (reply.prompt_tokens or total))
    return spent >= ceiling or (reply.cut_off and not 0 < spent < 0.9 * ceiling)


def _may_be_its_doing(error: RefusedError | PassingError) -> bool:
    """The context has no room for so many tokens, or the server cannot parse half a call."""
    refused = isinstance(error, RefusedError) and error.is_about_request
    return refused or bool(MODELS_FAULTS["malformed tool call"].search(str(error)))
