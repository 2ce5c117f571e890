"""The numbers, dates and names that a text states, sentence by sentence."""

import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from evcore.text.dates import Date, dates_in, is_month
from evcore.text.languages import language_of
from evcore.text.numbers import Number, in_english, numbers_in, tidy
from evcore.text.prose import is_year, noun_after
from evcore.text.spelled import in_digits
from evcore.text.terms import ARTICLES, SMALL_WORDS, stems
from evcore.text.units import Unit, factor, unit_at, unit_of
from evcore.text.words import fold, rough_words, sentences

_LAYOUT = re.compile(r"^\W*(?:\d\d?[.)] |(?i:step) \d+\W+)?(?:[^:.\n]{1,40}(?:\*\*:|:\*\*) )?|\[\d\d?\]|\*\*")
_TIMES = {"once a": "1 time a", "twice": "2 times"}
_DAY = re.compile(r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?P<near>today|tomorrow|yesterday))(?=s?\b)")
# After a number it is a unit.
_NAME = re.compile(
    r"\b(?<!°)(?<!\d )[A-Z][\w'’-]*+(?:(?:(?<=\b\w)\. ?| (?:(?:of|the|de|da|van|von) )*)[A-Z][\w'’-]*+)*+"
)
_DEFINED = re.compile(r" (is|was) the ")
_NEXT_WORD = re.compile(r" ([a-z]+)")
_NOT_NAMES = SMALL_WORDS | {"ai", "am", "pm", "id", "ok"}
# Two good replies differ in these: their examples, the length of their lists, and the ticket that each has opened.
_INCIDENTAL = re.compile(
    r"\b(?:such as|for (?:example|instance)|e\.g\.).*|\bhere are (?:the |my )?\w+"
    r"|\b(?:ticket|reference|case|confirmation)(?: (?:number|no\.|id|code))?(?: is)?:? #?[a-z-]*\d[\w-]{3,}",
    re.IGNORECASE,
)
_UP_TO = re.compile(r" ?(?:[-–]|to|and) ?")
_LONGEST = 5000


class Fact(NamedTuple):
    kind: str
    """Only one of the same kind can stand in its place."""
    written: str
    value: Date | Number | None = None
    unit: Unit | None = None

    def agrees(self, other: "Fact") -> bool:
        """In doubt it does: 5 may be 5 kg, or 5 p.m."""
        if self.kind == other.kind == "month":
            return self.written[:3] == other.written[:3]
        own, theirs = self.value, other.value
        if isinstance(own, Date) and isinstance(theirs, Date):
            hours = None if own.minutes is None or theirs.minutes is None else abs(own.minutes - theirs.minutes) / 60
            open_half = hours == 12 and not all("m" in each.written for each in (self, other))
            return own.covers(theirs) or theirs.covers(own) or open_half
        if isinstance(own, Date) and isinstance(theirs, Number):
            hour = None if own.minutes is None else own.minutes / 60
            return theirs.value in (own.year, own.day, hour, hour and hour % 12)
        if isinstance(own, Number) and isinstance(theirs, Number):
            ratio = factor(self.unit, other.unit) if self.unit and other.unit else 1
            if ratio is None:  # no factor turns Celsius into Fahrenheit
                return self.kind == other.kind == "temperature"
            if ratio == 1:
                return own.equals(theirs)
            gap = Fraction(own.value * ratio - theirs.value)
            return abs(gap) <= abs(Fraction(theirs.value, 12))  # four weeks pass for 30 days
        return other.agrees(self) if own and isinstance(theirs, Date) else self.written == other.written


class Statement(NamedTuple):
    text: str
    words: set[str]
    facts: list[Fact]


def statements(text: str) -> list[Statement]:
    language = language_of(text.lower())
    found = filter(None, (_LAYOUT.sub("", each).strip() for each in sentences(text[:_LONGEST])))
    return [Statement(each, set(stems(fold(each))), _facts(each, language)) for each in found]


def _facts(sentence: str, language: str) -> list[Fact]:
    stated = _INCIDENTAL.sub("", sentence)
    return [*_figures(stated, language), *_names(stated)]


def _figures(sentence: str, language: str) -> Iterator[Fact]:
    text = in_digits(in_english(tidy(sentence), language), language)
    for word, plain in _TIMES.items():
        text = text.replace(word, plain)
    for day in _DAY.finditer(text):
        yield Fact("near day" if day["near"] else "weekday", day[0])
    for date, found in list(dates_in(text, language)):
        if text[found.start()] != " ":  # else it is a part of a longer one
            yield Fact("date" if date.minutes is None else "time", found[0], date)
        text = text[: found.start()] + " " * len(found[0]) + text[found.end() :]
    for number, following in pairwise([*numbers_in(text), None]):
        assert number is not None
        start, end = number.found.span()
        # The 1 of "1-2 weeks" counts weeks too.
        last = following if following and _UP_TO.fullmatch(text, end, following.found.start()) else number
        unit, noun = unit_of(number, language) or unit_of(last, language), noun_after(number)
        bare = "date" if is_year(number) else _slot(text, start)
        kind = "percent" if number.percent else unit.kind if unit else f"count {stems(noun)}" if noun else bare
        named = unit_at(text, end, language)
        yield Fact(kind, text[start : named[1]] if named else number.text, number, unit)


def _names(sentence: str) -> Iterator[Fact]:
    """A sentence's first word has its capital anyway, and a name before a noun only describes it."""
    for name in _NAME.finditer(sentence):
        words = [word for word in name[0].split() if word.lower().replace("’", "'").partition("'")[0] not in _NOT_NAMES]
        opens = name.start() == 0 or sentence.endswith((": ", '"', "“"), 0, name.start())
        defined = opens and _DEFINED.match(sentence, name.end())
        if len(words) <= (opens and not defined) or _DAY.search(name[0].lower()):
            continue
        start = name.start() + name[0].index(words[0])
        written, following = sentence[start : name.end()], _NEXT_WORD.match(sentence, name.end())
        if is_month(written.lower()):
            yield Fact("month", written)
        elif defined:  # "Oslo is the capital" turns into "the capital is Oslo"
            yield Fact(f"name after {defined[1]}", written)
        elif opens or not following or following[1] in SMALL_WORDS:
            yield Fact(f"name {_slot(sentence.lower(), start)}", written)
        else:
            yield Fact(f"name of {following[1]}", written)


def _slot(text: str, start: int) -> str:
    """The word before, as the "by" of "by the Beatles"."""
    before = [word for word in rough_words(text[max(start - 30, 0) : start]) if word not in ARTICLES]
    return f"after {before[-1]}" if before else "first"
