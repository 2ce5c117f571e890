"""Running a measure that may hang or crash. Only a process, or a signal, stops a runaway regular expression."""

import asyncio
from collections.abc import Sequence
from functools import partial

from evcore.backends.concurrency import wait_for
from evcore.cases import Answer, Score
from evcore.errors import InputError
from evcore.processes.contained import Contained, CrashError
from evcore.processes.reads import Reads
from evcore.processes.serving import Served, is_async
from evcore.processes.threads import interruptibly, is_main_thread
from evcore.project.folders import project_of
from evcore.project.functions import is_passed, load_function
from evcore.scoring.calling import Pair
from evcore.scoring.descriptors import Descriptor
from evcore.scoring.scorers import Scorer
from evcore.scoring.worker import load

_ASYNC_AT_ONCE = 32


class Guard:
    def __init__(self, scorer: Scorer, timeout: float, reads: Reads) -> None:
        self._target, self._timeout = scorer.target, timeout
        self._load = partial(load, scorer.target, scorer.code, scorer.options, scorer.scale, scorer.libraries)
        with project_of(scorer.project):
            self._contained = Contained(scorer.target, self._load, timeout, reads, at_once=_ASYNC_AT_ONCE)
            self._here = reads.here(self._in_this_thread)

    def score(self, pairs: list[Pair]) -> list[Score]:
        if is_passed(self._target) and is_main_thread() and not is_async(load_function(self._target)):
            outcomes = self._here(pairs)
        else:
            outcomes = wait_for(self._elsewhere(pairs))
        return [each if isinstance(each, Score) else Score(None, self._reason(each)) for each in outcomes]

    def close(self) -> None:
        wait_for(self._contained.aclose())

    def _in_this_thread(self, pairs: list[Pair]) -> list[Score | BaseException]:
        served = self._load()
        outcomes: list[Score | BaseException] = []
        for pair in pairs:
            try:
                outcomes.append(served.convert(interruptibly(self._timeout, partial(served.function, *pair))))
            except TimeoutError as error:
                outcomes.append(error)
        return outcomes

    async def _elsewhere(self, pairs: list[Pair]) -> list[Score | BaseException]:
        calls: list[asyncio.Future[Score]] = [self._contained.call(*pair) for pair in pairs]
        return await asyncio.gather(*calls, return_exceptions=True)

    def _reason(self, error: BaseException) -> str:
        if isinstance(error, TimeoutError):
            return f"the scorer timed out after {self._timeout:g} s (scorer_timeout)"
        if isinstance(error, InputError):
            return f"the scorer could not be loaded: {error}"
        return f"the scorer {error}" if isinstance(error, CrashError) else f"the scorer failed: {error}"


class DescriptorGuard:
    def __init__(self, descriptor: Descriptor, timeout: float) -> None:
        self._contained = Contained(descriptor.name, partial(Served, descriptor.compute, list, False), timeout, Reads())

    def compute(self, answers: Sequence[Answer]) -> list[float | None]:
        async def elsewhere() -> list[float | None]:
            return list(await self._contained.call(answers))

        return wait_for(elsewhere())

    def close(self) -> None:
        wait_for(self._contained.aclose())
