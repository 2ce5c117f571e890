"""Examples with known verdicts, made from a run's own answers: they are like what its judge must read."""

from collections.abc import Iterator
from itertools import cycle

from msgspec.structs import replace

from evcore.cases import Answer, Case
from evcore.scoring.calling import Pair
from evcore.scoring.judges.judge import Example, passages_of
from evcore.scoring.judges.samples import JUNK
from evcore.text.golds import mismatch
from evcore.text.quantities import misses_by_far
from evcore.text.refusals import is_refusal
from evcore.text.terms import SMALL_WORDS, terms
from evcore.text.words import fold

_TRIES = 20
_ABSENT = ("walrus", "saxophone", "Timbuktu", "origami")


def correctness(pairs: list[Pair]) -> Iterator[Example]:
    """A reply that `match` is sure of must pass. One must fail against another's gold, or with a wrong number."""
    with_gold = [pair for pair in pairs if pair[0].golds]
    if not with_gold:
        yield from (example for example in relevance(pairs) if not example.right)
    for at, (case, answer) in enumerate(with_gold):
        gold, others = Answer(case.golds[0]), _others(with_gold, at)
        if mismatch(case.golds, answer.text, case.input, strict=True) is None:
            if not answer.cut_off and not is_refusal(answer):
                wrong = (theirs for _, theirs in others if _lacks(case.golds, theirs))
                yield Example(case, answer, True, next(wrong, Answer("I do not know.")))
            # Under its own question, a judge that knows better might pass it in spite of the gold.
            if other := next(
                (other for other, _ in others if _unlike(case, other) and _lacks(other.golds, answer)), None
            ):
                yield Example(other, replace(answer, earlier=[]), False, Answer(other.golds[0]))
        elif at % 2 and misses_by_far(case.golds, answer.text):
            yield Example(case, answer, False, gold)
        elif other := next(
            (other for other, _ in others if _unlike(case, other) and _lacks(other.golds, answer)), None
        ):
            yield Example(replace(case, expected=other.expected), answer, False, Answer(other.golds[0]))


def relevance(pairs: list[Pair]) -> Iterator[Example]:
    """A reply that takes up its own question's words must fail for a question that shares none with either."""
    for at, (case, answer) in enumerate(pairs):
        asked, said = _topic(case.input), _topic(answer.text)
        for other, theirs in _others(pairs, at) if asked & said else ():
            if (topic := _topic(other.input)) and topic.isdisjoint(asked | said) and not other.turns:
                yield Example(other, replace(answer, earlier=[]), False, theirs)
                break


def groundedness(pairs: list[Pair]) -> Iterator[Example]:
    """A reply is supported by a passage that is the reply itself, and not by passages that lack most of its words."""
    for at, (case, answer) in enumerate(pairs):
        if len(said := _topic(answer.text)) < 3 or is_refusal(answer):
            continue
        for other in _others(pairs, at):
            passages = passages_of(*other)
            if passages and 4 * len(said & _topic(" ".join(passages))) < len(said):
                yield Example(case, replace(answer, context=[*passages, answer.text]), True)
                yield Example(case, replace(answer, context=passages), False)
                break


def rubric(pairs: list[Pair]) -> Iterator[Example]:
    """Whether the user's criteria hold is unknown. These ask for a word that the reply has, and one that it lacks."""
    for at, (case, answer) in enumerate(pairs):
        words = [word for word in answer.text.split() if word.isalpha() and 4 < len(word) < 15 and _topic(word)]
        absent = _ABSENT[at % len(_ABSENT)]
        if words and absent.lower() not in answer.text.lower():
            for word, right in ((words[0], True), (absent, False)):
                yield Example(
                    replace(case, columns=case.columns | {"criteria": [f'It mentions "{word}".']}), answer, right
                )


def junk(pairs: list[Pair]) -> Iterator[Example]:
    """Under the run's own cases, whose columns the judge may read."""
    for (case, answer), text in zip(cycle(pairs), JUNK):
        yield Example(case, Answer(text, context=answer.context), False)


def _others(pairs: list[Pair], at: int) -> list[Pair]:
    return [pairs[(at + step) % len(pairs)] for step in range(1, min(len(pairs), _TRIES))]


def _topic(text: str) -> set[str]:
    """Its telling words, cut short so that their endings do not count."""
    return {word[:5] for word in terms(fold(text)) if word not in SMALL_WORDS}


def _unlike(case: Case, other: Case) -> bool:
    """Whether they ask different things, and neither gold could be read as the other."""
    ours, theirs = "\n".join(case.golds), "\n".join(other.golds)
    return case.input != other.input and _lacks(other.golds, Answer(ours)) and _lacks(case.golds, Answer(theirs))


def _lacks(golds: list[str], answer: Answer) -> bool:
    """Whether no gold is in the reply, not even by half of its words."""
    said = _topic(answer.text)
    halves = (2 * len(said & topic) >= len(topic) for topic in map(_topic, golds) if topic)
    return not any(halves) and mismatch(golds, answer.text) is not None
