"""A quick check, before a judge may gate a run, that it can tell right answers from wrong ones."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from evcore.backends.chat import Chat
from evcore.cases import Case
from evcore.scoring.judges.judge import Example, Judge
from evcore.scoring.judges.samples import pair

CALLS = 12
LEAST_AGREEMENT = 0.8
"""10 of 12, which a judge that tosses a coin reaches 2% of the time."""

_POOL = 2000


def examples(judge: Judge, cases: Iterable[Case], limit: int) -> list[Example]:
    """Up to `limit` answers with known verdicts that suit this judge. None at all means that it cannot be checked."""
    made = _from_golds(cases, max(limit // 2, 1)) if judge.judges_correctness else []
    known = made or judge.examples
    # Alternate, so that a limit keeps both kinds.
    ranked = [item for right in (True, False) for item in enumerate(e for e in known if e.right is right)]
    return [example for _, example in sorted(ranked, key=lambda item: item[0])][:limit]


async def probe(judge: Judge, cases: Iterable[Case], chat: Chat) -> str | None:
    """Why the judge may not gate. None where it may, or where there is nothing to check it with."""
    known = examples(judge, cases, CALLS)
    scores = await asyncio.gather(*(judge.grade(e.case, e.answer, chat, e.baseline) for e in known))
    unscored = [score.reason for score in scores if score.value is None]
    missed = [
        example.right
        for example, score in zip(known, scores, strict=True)
        if score.value is not None and (score.value >= judge.pass_mark) != example.right
    ]
    rights = sum(example.right for example in known)
    wrongs, false_fails, false_passes = len(known) - rights, missed.count(True), missed.count(False)
    one_sided = bool(known) and (false_fails == rights or false_passes == wrongs)
    if len(known) - len(missed) - len(unscored) >= LEAST_AGREEMENT * len(known) and not one_sided:
        return None
    if len(unscored) > len(missed):
        return f"'{judge.name}' left {len(unscored)} of {len(known)} probe answers unscored ({unscored[0]})."
    custom = judge.judges_correctness and not judge.examples
    return (
        f"'{judge.name}' cannot tell right from wrong: in a probe it passed {false_passes} of {wrongs} wrong answers "
        f"and failed {false_fails} of {rights} right ones"
        + (" (if it does not judge correctness, give it its own 'examples')." if custom else ".")
    )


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
