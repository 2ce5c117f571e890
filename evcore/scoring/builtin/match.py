"""The default scorer."""

from functools import lru_cache

from pydantic import NonNegativeFloat

from evcore.cases import Answer, Case, Score
from evcore.scoring.final import final_number
from evcore.scoring.numbers import NUMBER, Number, read, tidy
from evcore.scoring.registry import scorer
from evcore.scoring.words import fold, has_words


@scorer("match")
def match(case: Case, answer: Answer, *, tolerance: NonNegativeFloat = 0) -> Score:
    """A text gold stands in the reply as whole words; a numeric gold equals the reply's final number."""
    golds = case.golds
    if answer.text and answer.text in golds:
        return Score(1.0)
    numbers, phrases = [], []
    for gold in golds:
        if number := _as_number(gold):
            numbers.append(number)
        else:
            phrases.append(_as_phrase(gold))
    if phrases:
        text = fold(answer.text)
        if any(has_words(text, phrase) for phrase in phrases):
            return Score(1.0)
    if not numbers:
        return Score(0.0, "the expected words are not in the reply")
    final = final_number(answer.text)
    if final is None:
        return Score(0.0, "the reply has no single final number")
    if any(final.equals(number, tolerance) for number in numbers):
        return Score(1.0)
    return Score(0.0, f"the reply's final number is {final.text[:80]}")


@lru_cache(maxsize=1024)
def _as_number(gold: str) -> Number | None:
    """A gold with a leading zero, such as 007, is a code. A worked solution counts by what follows its ####."""
    text = tidy(gold.rpartition("#### ")[2]).strip().removesuffix(".").strip("$€£¥ ")
    found = NUMBER.fullmatch(text)
    return read(found) if found and not (text[0] == "0" and text[1:2].isdigit()) else None


def _as_phrase(gold: str) -> str:
    phrase = fold(gold)
    return phrase.rstrip(".。!") or phrase
