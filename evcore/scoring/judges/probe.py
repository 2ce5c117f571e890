"""A quick check that a judge can tell right answers from wrong ones. One that cannot is untrusted, and may not gate."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from typing import NamedTuple
from zlib import crc32

from evcore.backends.chat import Chat, Reply, Request
from evcore.cases import Case, Score
from evcore.errors import NotRecordedError
from evcore.scoring.calling import Pair
from evcore.scoring.judges.judge import Example, Judge
from evcore.scoring.judges.samples import pair

CALLS = 12
MOST_CALLS = 36
LEAST_AGREEMENT = 0.8
_UNCLEAR = range(2, 6)
"""After this many slips in the first calls, a good judge and a poor one cannot yet be told apart."""
_POOL = 2000

_Graded = list[tuple[Example, Score]]


class Chosen(NamedTuple):
    examples: list[Example]
    """The run's own answers first, then the stock for what those do not give."""
    stock: list[Example]
    """Bare golds, or built-in examples."""


def examples(judge: Judge, cases: Iterable[Case], limit: int) -> list[Example]:
    """Up to `limit` answers with known verdicts, for where there is no run. None means that it cannot be checked."""
    made = _from_golds(cases, max(limit // 2, 1)) if judge.judges_correctness else []
    return _in_turn(made or judge.examples, limit)


def choose(judge: Judge, answers: Iterable[Pair], cases: Iterable[Case]) -> Chosen:
    stock = examples(judge, cases, CALLS)
    return Chosen(_in_turn(chain(_from_answers(judge, answers), stock), MOST_CALLS), stock)


async def probe(judge: Judge, chosen: Chosen, chat: Chat) -> str | None:
    """Why the judge is not to be trusted. None where it is, or where there is nothing to check it with."""
    known, stock = chosen
    graded = await _grade(judge, known[:CALLS], chat)
    if len(graded) < len(known[:CALLS]):  # it replays a recording of other cases, or by version 0.1
        graded += await _grade(judge, [*known[CALLS:], *(each for each in stock if each not in known)], chat)
        # Version 0.1 recorded no probe of a judge that has only junk to be probed with.
        if any(example.right for example in known) and len({example.right for example, _ in graded}) < 2:
            return f"the recording holds no probe of '{judge.name}' on these answers. Make one with --record."
    elif sum(_slips(judge, graded)) in _UNCLEAR:
        graded += await _grade(judge, known[CALLS:], chat)
    return _objection(judge, graded)


async def _grade(judge: Judge, known: list[Example], chat: Chat) -> _Graded:
    """Those that a replay has no reply of their own for are left out."""

    async def grade(example: Example) -> _Graded:
        recorded = True

        async def watched(request: Request) -> Reply:
            nonlocal recorded
            try:
                reply = await chat(request)
            except NotRecordedError:
                recorded = False
                raise
            recorded = reply.replay != "nearest"
            return reply

        score = await judge.grade(example.case, example.answer, watched, example.baseline)
        return [(example, score)] if recorded else []

    return list(chain.from_iterable(await asyncio.gather(*map(grade, known))))


def _slips(judge: Judge, graded: _Graded) -> tuple[int, int, int]:
    """The wrong answers that it passed, the right ones that it failed, and those that it left unscored."""
    scored = [(example.right, score.value) for example, score in graded if score.value is not None]
    missed = [right for right, value in scored if (value >= judge.pass_mark) != right]
    return missed.count(False), missed.count(True), len(graded) - len(scored)


def _objection(judge: Judge, graded: _Graded) -> str | None:
    false_passes, false_fails, unscored = _slips(judge, graded)
    rights = sum(example.right for example, _ in graded)
    wrongs = len(graded) - rights
    overall = len(graded) - false_passes - false_fails - unscored >= LEAST_AGREEMENT * len(graded)
    if not graded or (overall and _forgivable(false_passes, wrongs) and _forgivable(false_fails, rights)):
        return None
    if unscored > false_passes + false_fails:
        first = next(score.reason for _, score in graded if score.value is None)
        return f"it left {unscored} of {len(graded)} probe answers unscored ({first})."
    slips = f"passed {false_passes} of {wrongs} wrong answers"
    slips += f" and failed {false_fails} of {rights} right ones" * bool(rights)
    return f"it cannot tell right from wrong, since in a probe it {slips}. {judge.advice}".strip()


def _forgivable(slips: int, count: int) -> bool:
    """Each kind counts by itself, or passing the right answers would make up for passing many wrong ones."""
    return count - slips >= LEAST_AGREEMENT * count or slips == 1 < count


def _from_answers(judge: Judge, answers: Iterable[Pair]) -> Iterator[Example]:
    """In an order that mixes the dataset and stays the same from night to night."""
    answered = (pair for pair in islice(answers, _POOL) if pair[1].error is None)
    usable = (pair for pair in answered if pair[1].text.strip() or judge.junk_only)
    once = {case.id: (case, answer) for case, answer in usable}
    mixed = [once[id] for id in sorted(once, key=lambda id: crc32(id.encode()))]
    return judge.from_answers(mixed[: 10 * MOST_CALLS]) if judge.from_answers else iter(())


def _in_turn(known: Iterable[Example], limit: int) -> list[Example]:
    """Right and wrong ones alternate, so that a limit keeps both kinds. Neither outnumbers the other by much."""
    kinds: dict[bool, list[Example]] = {True: [], False: []}
    for example in known:
        kinds[example.right].append(example)
        if 2 * min(map(len, kinds.values())) >= limit:
            break
    most = max(min(map(len, kinds.values())), min(limit, CALLS))
    turns = zip_longest(kinds[True][:most], kinds[False][:most])
    return [example for turn in turns for example in turn if example][:limit]


def _from_golds(cases: Iterable[Case], count: int) -> list[Example]:
    """For cases spread over the start of the dataset: the gold, and the next gold that is clearly another answer."""
    pool = list(islice((case for case in cases if case.golds), max(count, _POOL)))
    golds = list(dict.fromkeys(case.golds[0] for case in pool))
    places = {gold: place for place, gold in enumerate(golds)}
    accepted: defaultdict[str, set[str]] = defaultdict(set)
    for case in pool:
        accepted[case.input].update(case.golds)
    made = []
    count = min(count, len(pool))
    for case in (pool[number * len(pool) // count] for number in range(count)):
        start = places[case.golds[0]]
        others = (golds[(start + step) % len(golds)] for step in range(1, min(len(golds), 50)))
        wrongs = (other for other in others if not any(_alike(other, gold) for gold in accepted[case.input]))
        if wrong := next(wrongs, None):
            made += pair(case, case.golds[0], wrong)
    return made


def _alike(one: str, other: str) -> bool:
    """Whether one says no more than the other, as with `Paris` and `Paris, France`, or `1,000` and `1000.0`."""
    first, second = (set(re.findall(r"\w+", text.casefold().replace(",", ""))) or {text} for text in (one, other))
    return first <= second or second <= first
