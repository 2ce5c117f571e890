"""Whether a reply gives a gold's number, in its unit, and commits to it."""

import re
from fractions import Fraction
from typing import NamedTuple

from evcore.text.figures import given_number
from evcore.text.languages import language_of
from evcore.text.numbers import NUMBER, Number, in_english, numbers_in, read, tidy
from evcore.text.prose import is_decade, is_year, noun_after
from evcore.text.questions import Question
from evcore.text.spelled import in_digits
from evcore.text.stance import bounded, denied, excerpt
from evcore.text.units import Unit, factor, unit_at, unit_of

_JOINT = r"(?:,? (?:or|oder|ou|o|или),?(?: maybe| perhaps| possibly)?|, (?:maybe|perhaps|possibly))[ *]+"
_ALTERNATIVE = re.compile(rf"\**(?: [^\W\d_]+)??\**(?:, \d+)*{_JOINT}")
_JOINING = re.compile(r"-| (?:o|to |and |или|maybe|perhaps|possibly)")
_END = re.compile(r"(?: \(\d[^()]*\))?")  # the same amount in another unit may follow
_RANGE = re.compile(r" ?- ?| to | and ")


class Quantity(NamedTuple):
    number: Number
    unit: Unit | None


def as_quantity(gold: str, question: Question) -> Quantity | None:
    """A gold with a leading zero, such as 007, is a code. A worked solution counts by what follows its ####."""
    text = gold if gold.isdecimal() else tidy(gold.rpartition("#### ")[2]).strip().removesuffix(".")
    if text.count("$") == 2:
        text = text.strip("$ ")
    if text[:1].isalpha():
        text = in_digits(text)
    if not (found := NUMBER.match(text)) or (text[0] == "0" and text[1:2].isdigit()) or not (number := read(found)):
        return None
    if found.end() == len(text):
        return Quantity(number, unit_of(number) if found["money"] else None)
    named = unit_at(text, found.end(), language_of(question.text))
    is_all = named and _END.fullmatch(text, named[1]) and not is_decade(number)
    return Quantity(number, named[0]) if named and is_all else None


def number_mismatch(golds: list[Quantity], reply: str, question: Question, tolerance: float) -> str | None:
    text = tidy(reply)
    language = "en" if " the " in text or text.isdecimal() else language_of(text, question.text)
    if language != "en":
        local = (as_quantity(in_english(gold.number.found.string, language), question) for gold in golds)
        golds, text = [*golds, *filter(None, local)], in_english(text, language)
    year = any(is_year(gold.number) and not gold.unit for gold in golds) and question.wants_year is not False
    marked, number = given_number(text, question, language, year)
    if number is None:
        return "the reply gives no single number"
    candidates = [number]
    if not marked and "=" not in text and any(gold.unit and gold.unit.kind != "money" for gold in golds):
        # A number with its unit is as telling as a phrase, and may stand anywhere in a text of facts.
        candidates += [each for each in numbers_in(in_digits(text, language)) if unit_of(each, language)]
    for each in candidates:
        for gold in golds:
            if _equal(each, gold, question, language, tolerance):
                return None if marked and _stands_alone(each) else _doubt(each, question, language)
    return f"the reply's answer is {number.text[:80]}: {excerpt(number.found.string, *number.found.span())}"


def misses_by_far(golds: list[str], reply: str) -> bool:
    """Whether the golds are plain numbers, and the reply has numbers but none that is one of them, even roughly."""
    wanted = [as_quantity(gold, Question()) for gold in golds]
    given = [abs(Fraction(number.value)) for number in numbers_in(in_digits(tidy(reply)))]
    if not given or not all(gold and not gold.unit for gold in wanted):
        return False
    sizes = [Fraction(gold.number.value) * scale / 100 for gold in wanted if gold for scale in (1, 100, 10_000)]
    return not any(abs(value - abs(size)) <= abs(size) / 100 for value in given for size in sizes)


def _equal(number: Number, gold: Quantity, question: Question, language: str, tolerance: float) -> bool:
    ratio: Fraction | int | None = 1
    if (unit := unit_of(number, language)) and (wanted := gold.unit or question.unit) and unit != wanted:
        ratio = factor(unit, wanted)
        if ratio is None and not gold.unit and unit.kind != wanted.kind:
            ratio = 1
        elif ratio != 1 and number.text in question.givens:  # "5 km" does not answer "What is 5 km in metres?"
            return False
    if ratio is None or (
        gold.unit and gold.unit.kind != "money" and not unit and language == "en" and noun_after(number)
    ):
        return False
    if number.equals(gold.number, tolerance, ratio):
        return True
    scaled = number.found["scale"] or number.found["short"] or number.found["tens"] or number.value > 999
    return (
        bool(scaled) and question.scale > 1 and number.equals(gold.number, tolerance, Fraction(ratio, question.scale))
    )


def _stands_alone(number: Number) -> bool:
    text, (start, end) = number.found.string, number.found.span()
    return end + 1 >= len(text) and text.endswith((": ", "# "), 0, start)


def _doubt(number: Number, question: Question, language: str) -> str | None:
    text, (start, end) = number.found.string, number.found.span()
    if denied(text, start, end, question):
        why = "does not stand by it"
    elif bounded(text, start, end, question, is_year(number)):
        why = "gives only a bound"
    elif is_decade(number) and is_year(number):
        why = "gives only a decade"
    elif _has_rival(number, language):
        why = "offers several numbers"
    else:
        return None
    return f"the reply {why}: {excerpt(text, start, end)}"


def _has_rival(number: Number, language: str) -> bool:
    """Whether it is one end of "11 or 12" or of a range. "2 hours or 120 minutes" is one answer."""
    text, (start, end) = number.found.string, number.found.span()
    reach = max(start - 30, 0), end + 40
    for found in NUMBER.finditer(text, *reach) if _JOINING.search(text, *reach) else ():
        other = read(found) if found.end() <= start or found.start() >= end else None
        if other is None or other.equals(number):
            continue
        left, right = sorted((number, other), key=lambda each: each.found.start())
        between = text[left.found.end() : right.found.start()]
        if _ALTERNATIVE.fullmatch(between):
            units = unit_of(left, language), unit_of(right, language)
            if None in units or units[0] == units[1]:
                return True
        elif _RANGE.fullmatch(between) and left.value < right.value and not is_year(number):
            opening = text[: left.found.start()]
            if opening.endswith("between ") or (between != " and " and not opening.endswith("from ")):
                return True
    return False
