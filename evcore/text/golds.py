"""Whether a reply gives the expected answer. Each kind of gold is looked for in its own way."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice

from evcore.text.choices import chosen_letter, marks_a_letter
from evcore.text.dates import as_date, dates_in
from evcore.text.final import correction, marked_answers
from evcore.text.glance import closing_integer
from evcore.text.json import difference, is_json, json_in, parse_json
from evcore.text.languages import language_of
from evcore.text.names import aliases
from evcore.text.options import named_option
from evcore.text.passing import other_answer
from evcore.text.phrases import Wording
from evcore.text.polarity import POLARITY, as_polarity, says_yes
from evcore.text.quantities import Quantity, as_quantity, number_mismatch
from evcore.text.questions import Question
from evcore.text.spelled import NUMBER_WORDS, in_digits
from evcore.text.stance import SEVERAL, doubt, excerpt
from evcore.text.terms import SMALL_WORDS, terms
from evcore.text.words import Span, find_words, fold

_ARTICLE_OR_PRONOUN = re.compile(r"(?:^|(?<=[.!?] ))A (?=[a-z])|\bI[ '’](?=[a-z])", re.MULTILINE)
_DIGIT = re.compile(r"\d")
_OPENINGS = frozenset(word[:3] for word in (*POLARITY, *NUMBER_WORDS, "minus", "negative"))
_LETTERS = frozenset("ABCDEFGHIJ")
_CLAUSE_END = re.compile(r"[.!?] ")
_TALKS_OF_AN_ANSWER = re.compile(r"\b(?:this|that|your|my) answer")
_FEW_WORDS = 2
_Check = Callable[[str, Question], str | None]


def mismatch(
    golds: list[str],
    reply: str,
    question: str = "",
    *,
    tolerance: float = 0,
    strict: bool = False,
    day_first: bool | None = None,
) -> str | None:
    """Why the reply gives none of the golds. None where it gives one."""
    if reply and reply in golds:
        return None
    if len(golds) == 1 and golds[0].isdecimal():
        given = None if tolerance or golds[0][0] == "0" else closing_integer(reply)
        if given == golds[0]:
            return None
        if given and golds[0].isascii() and not given.startswith(golds[0]):  # as 5000 may be 5, in thousands
            return f"the reply's answer is {given}"
    text = fold(reply)
    for gold in golds:  # most right replies have one of them as it is written, and the others need not be read
        spans = list(find_words(text, phrase)) if (phrase := gold.lower()) in text and _is_phrase(phrase) else []
        if spans and not _objection(reply, text, spans, Question(question)):
            return None
    asked, phrases, quantities, checks = _by_kind(tuple(golds), question)
    reasons = [check(reply, asked) for check in checks]
    if quantities:
        reasons.append(number_mismatch(quantities, reply, asked, tolerance))
    if phrases and all(reasons):
        reasons.append(_phrase_mismatch(phrases, reply, text, asked, strict, day_first))
    return None if None in reasons else next(iter(reasons), "there is no expected answer")


def _is_phrase(gold: str) -> bool:
    """Whether a gold, in lower case, can be nothing else."""
    return gold[:3].isalpha() and gold[:3] not in _OPENINGS and len(gold) > 1 and "#" not in gold


@lru_cache(maxsize=64)  # a case's repeats come one after the other
def _by_kind(golds: tuple[str, ...], question: str) -> tuple[Question, dict[str, str], list[Quantity], list[_Check]]:
    """The phrases, each with its folded form, then the quantities, and what checks each of the other golds."""
    asked, phrases, quantities = Question(question), {}, []
    checks: list[_Check] = []
    for gold in map(str.strip, golds):
        if _is_phrase(phrase := fold(gold)):
            phrases[gold] = phrase.rstrip(".。!")
        elif gold.startswith(("{", "[")) and is_json(gold):
            checks.append(partial(_json_mismatch, gold))
        elif gold in _LETTERS:
            checks.append(partial(_letter_mismatch, gold))
        elif (yes := as_polarity(gold, asked)) is not None:
            checks.append(partial(_polarity_mismatch, yes))
        elif quantity := as_quantity(gold, asked):
            quantities.append(quantity)
        else:
            phrases[gold] = phrase.rstrip(".。!") or phrase
    return asked, phrases, quantities, checks


def _json_mismatch(gold: str, reply: str, _: Question) -> str | None:
    if (given := json_in(reply)) is None:
        return "the reply holds no JSON"
    differs = difference(parse_json(gold), given)
    return differs and f"the reply's JSON {differs}"


def _letter_mismatch(gold: str, reply: str, question: Question) -> str | None:
    if (letter := chosen_letter(reply)) or marks_a_letter(reply):
        return None if letter == gold else f"the reply chooses {letter or 'no single letter'}"
    text = _ARTICLE_OR_PRONOUN.sub(lambda found: " " * len(found[0]), reply)  # A and I stand in most English replies
    spans = list(find_words(text, gold))
    if spans:
        return doubt(text.lower(), spans, question)
    letter = named_option(reply, question)
    return None if letter == gold else f"the reply chooses {letter or 'no letter'}"


def _polarity_mismatch(gold: bool, reply: str, question: Question) -> str | None:
    if (said := says_yes(reply, question)) is None:
        return "the reply says neither yes nor no"
    return None if said is gold else f"the reply says {'yes' if said else 'no'}"


def _phrase_mismatch(
    golds: dict[str, str], reply: str, text: str, question: Question, strict: bool, day_first: bool | None
) -> str | None:
    reason, guesses = None, set()
    for read, spans in _mentions(golds, reply, text, question, strict, day_first):
        if not (why := _objection(reply, read, spans, question)):
            return None
        reason = reason or why
        if why.startswith(SEVERAL):
            guesses.add(spans[0])
    if guesses and min(end for _, end in guesses) < max(start for start, _ in guesses):
        return None  # "Mumbai or Bombay", where both are golds
    wanted = " or ".join([f'"{gold[:60]}"' for gold in islice(golds, 3)]) + " and the like" * (len(golds) > 3)
    return reason or f"the reply lacks {wanted}"


def _objection(reply: str, text: str, spans: list[Span], question: Question) -> str | None:
    """Why these places in the folded text do not count as the reply's answer."""
    if why := doubt(text, spans, question) or _superseded(text, *spans[-1]):
        return why
    other = other_answer(reply, text, spans[0], question)
    return other and f"the reply answers {other:.60}, and has the gold only in passing: {excerpt(text, *spans[0])}"


def _mentions(
    golds: dict[str, str], reply: str, text: str, question: Question, strict: bool, day_first: bool | None
) -> Iterator[tuple[str, list[Span]]]:
    """Each gold's places in the reply: first as it is written, which is quick, then in other words."""
    for phrase in golds.values():
        if phrase in text and (spans := list(find_words(text, phrase))):
            yield text, spans
    if strict:
        return
    wording = Wording(text, question)
    for gold, phrase in golds.items():
        language = language_of(text, question.text) if _DIGIT.search(phrase) else None
        if language and (dates := as_date(phrase, language, day_first)):
            if dates[0].year and f"{dates[0].year % 100:02}" not in text:
                continue
            plain = in_digits(text, ordinals=True)
            if spans := [found.span() for date, found in dates_in(plain, language, day_first) if dates[0].covers(date)]:
                yield plain, sorted(spans)
        elif spans := wording.find(gold):
            yield wording.text, spans
    for alias in aliases(golds, reply, question):
        if spans := wording.find(alias):
            yield wording.text, spans


def _superseded(text: str, start: int, end: int) -> str | None:
    """Whether the reply goes on, after this mention, to settle on something else in a few words."""
    rest = text[end:]
    later = [_CLAUSE_END.split(corrected.lstrip(" .,:!"))[0]] if (corrected := correction(rest)) else []
    if "answer" in rest and not _TALKS_OF_AN_ANSWER.search(rest):
        later += [rest[marked.start : marked.end] for marked in marked_answers(rest)]
    for said in later:
        words = [word for word in terms(said) if word not in SMALL_WORDS and word not in POLARITY and word[1:]]
        if 0 < len(words) <= _FEW_WORDS and set(words).isdisjoint(terms(text[start:end])):
            return f'the reply settles on something else: "{said:.80}"'
    return None
