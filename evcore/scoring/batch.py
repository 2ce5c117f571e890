"""Applying scorers and descriptors to a stream of answers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import islice
from typing import Any

from evcore.cases import Answer, Case, Score
from evcore.processes.reads import Reads
from evcore.scoring.calling import Pair, bind, call
from evcore.scoring.descriptors import Descriptor
from evcore.scoring.guard import DescriptorGuard, Guard
from evcore.scoring.measure import NO_GOLD
from evcore.scoring.scorers import Scorer

_BATCH_ROWS = 256

_Run = Callable[[list[Pair]], list[Score]]
_kept: ContextVar[tuple[ExitStack, dict[str, Callable[..., Any]]] | None] = ContextVar("kept_guards", default=None)


@contextmanager
def keeping_guards() -> Iterator[None]:
    """For scoring in many small rounds, each of which would otherwise start its scorers' processes anew."""
    with ExitStack() as guards:
        guards.callback(_kept.reset, _kept.set((guards, {})))
        yield


def score_pairs(
    scorers: Sequence[Scorer],
    descriptors: Sequence[Descriptor],
    pairs: Iterable[tuple[Case, Answer]],
    timeout: float,
    reads: Reads | None = None,
) -> Iterator[tuple[dict[str, Score], dict[str, float | None]]]:
    """Each pair's scores and descriptors, in order. It blocks, so call it outside any event loop."""
    stream = iter(pairs)
    with ExitStack() as own:
        guards, runs = _kept.get() or (own, {})
        for scorer in (scorer for scorer in scorers if scorer.key not in runs):
            runs[scorer.key] = _runner(scorer, timeout, reads or Reads(), guards)
        for descriptor in (descriptor for descriptor in descriptors if descriptor.key not in runs):
            guard = descriptor.can_hang and guards.enter_context(closing(DescriptorGuard(descriptor, timeout)))
            runs[descriptor.key] = (guard or descriptor).compute
        while batch := list(islice(stream, _BATCH_ROWS)):
            scores: list[dict[str, Score]] = [{} for _ in batch]
            figures: list[dict[str, float | None]] = [{} for _ in batch]
            for scorer in scorers:
                run = runs[scorer.key]
                usable = [index for index, (case, _) in enumerate(batch) if not scorer.lacks_gold(case)]
                found = dict(zip(usable, run([batch[index] for index in usable]), strict=True))
                for index, row in enumerate(scores):
                    row[scorer.name] = found.get(index, NO_GOLD)
            answers = [answer for _, answer in batch]
            for descriptor in descriptors:
                for index, value in _described(runs[descriptor.key], answers):
                    figures[index][descriptor.name] = value
            yield from zip(scores, figures, strict=True)


def _runner(scorer: Scorer, timeout: float, reads: Reads, guards: ExitStack) -> _Run:
    if scorer.can_hang:
        guarded = guards.enter_context(closing(Guard(scorer, timeout, reads))).score
        return partial(_quick_first, scorer.quick, guarded) if scorer.quick else guarded
    function = bind(scorer.target, scorer.options)
    return lambda pairs: [call(function, scorer.scale, pair) for pair in pairs]


def _quick_first(quick: Callable[[Case, Answer], Score | None], guarded: _Run, pairs: list[Pair]) -> list[Score]:
    scores = [quick(*pair) for pair in pairs]
    hard = [pair for pair, score in zip(pairs, scores, strict=True) if score is None]
    rest = iter(guarded(hard) if hard else ())
    return [score or next(rest) for score in scores]


def _described(compute: Callable[..., Any], answers: list[Answer], start: int = 0) -> list[tuple[int, float | None]]:
    """Where a batch breaks the descriptor, only the answers that do so are left out."""
    try:
        return list(enumerate(compute(answers), start))
    except Exception:
        if len(answers) == 1:
            return []
        return [found for index, answer in enumerate(answers) for found in _described(compute, [answer], index)]
