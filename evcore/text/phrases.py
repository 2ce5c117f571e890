"""Finding a gold's words in a reply that words them a little otherwise."""

import re
from bisect import bisect
from itertools import pairwise

from evcore.text.languages import language_of
from evcore.text.names import short_forms
from evcore.text.questions import Question
from evcore.text.terms import ARTICLES, SMALL_WORDS, SPELLINGS, TERM, misspells, same_term, term, terms, unaccented
from evcore.text.words import Span, find_words, fold, has_words, rough_words

# With any other sign it is a formula, a code or an address, which must stand as it is.
_ONLY_WORDS = re.compile(
    r"""(?:[^\x00-\x7f]|[a-z\d '"!?&,]|[.:;](?= |$)|(?<=[a-z])[.:-]|(?<=\d)[.,:](?=\d)|(?<=\b[12]\d{3})-| - )+"""
)
_LIST = re.compile(r",? (?:and|&|by) |[,;] ")
_LEADING = ARTICLES | {"in", "on", "at", "to", "by", "with"}
_LINKS = ARTICLES | {"of", "in", "s"}
_PRONOUNS_AND_VERBS = SMALL_WORDS - ARTICLES
_BREAK = re.compile(r"and|or|but|not?|never|nor|than|without|cannot|(?:is|are|was|were|do|does|did|has|have|ca|wo)nt")
_LETTER = re.compile(r"(?<![\w'])[b-z] \Z")
_INSIDE_A_TERM = re.compile(r"(?<=[^\W\d_])\D|(?<=\d)\d|(?<=\d[.,:/])\d|(?<=\w')(?!s\b)\D")
_QUALIFIED = re.compile(r", (?!an?\b|the\b|wh|in\b|and\b)\w")
_PAUSE = re.compile(r"[,;!?]|\w\w\. ")
_OPEN_QUESTION = re.compile(r"^wh(?!.* or )")
_ORDERING = re.compile(r"\b(?:sort|order|rank|sequence|arrange|revers|alphabeti|chronolog)")
_MOST_BETWEEN = 2
_MOST_MENTIONS = 50


class Wording:
    """A reply, to look for phrases in. Only the places where a gold's word could begin are read."""

    def __init__(self, folded: str, question: Question) -> None:
        self.text, self._question, self._asked = unaccented(folded), question, question.whole.lower()
        self._language, self._is_name = "", False

    def find(self, gold: str) -> list[Span]:
        held = self._held(gold)
        if held and not any(held):
            return []
        self._is_name = gold.istitle() or gold.isupper()
        for form, exact in short_forms(gold, self._question):
            if form is gold and not all(held):
                continue
            phrase = unaccented(fold(form))
            if not exact:
                spans = self._list(phrase)
            elif spans := [span for span in find_words(self.text, phrase) if not _QUALIFIED.match(self.text, span[1])]:
                spans = [] if has_words(self._question.text, phrase) else spans
            if spans:
                return spans
        return []

    def _held(self, gold: str) -> list[bool]:
        """For each word of its own, whether the reply has a part of it. This quick look rules out most golds."""
        text, asked = self.text, self._asked
        return [
            word[: 4 if len(word) > 6 else 3] in text or word[-4:] in text or term(word) in SPELLINGS
            for word in rough_words(unaccented(gold.lower()))
            if word not in SMALL_WORDS and word not in asked
        ]

    def _list(self, phrase: str) -> list[Span]:
        """The items of a list may come in any order. The first one's places are given."""
        places = []
        for item in _LIST.split(phrase):
            if not (spans := self._item(item)):
                return []
            places.append(spans)
        question = self._question
        if question.has(_OPEN_QUESTION) and all(
            word in SMALL_WORDS or word in question.terms for word in terms(phrase)
        ):
            return []  # a reply that repeats the question has all these words
        if len(places) > 1 and question.has(_ORDERING) and not _in_order(places):
            return []
        return places[0] if _ONLY_WORDS.fullmatch(phrase) else []

    def _item(self, item: str) -> list[Span]:
        words = terms(item)
        while len(words) > 1 and words[0] in _LEADING and words[1] not in _PRONOUNS_AND_VERBS:
            words = words[1:]
        needed = [word for word in words[:-1] if word not in _LINKS] + words[-1:]
        if SMALL_WORDS.issuperset(needed):
            return []
        spans = self._near(needed, "of" in words or "in" in words) or self._joined("".join(words))
        if not spans and len(new := self._beyond_the_question(needed)) < len(needed):
            spans = self._near(new, False)
        if item.startswith("a "):  # "C minor" is not "A minor" without its article
            return [span for span in spans if not _LETTER.search(self.text, max(span[0] - 3, 0), span[0])]
        return spans

    def _beyond_the_question(self, words: list[str]) -> list[str]:
        """Asked "which national park?", a reply need not say so again. But "Mexico City" needs its Mexico."""
        if len(words) < 2 or not any(word[:4] in self._asked for word in words):
            return words
        new = [word for word in words if word not in self._question.counted and not self._question.is_common(word)]
        while new and self._question.says(new[-1]):
            new.pop()
        return words if all(word in SMALL_WORDS or _BREAK.fullmatch(word) for word in new) else new

    def _near(self, words: list[str], linked: bool) -> list[Span]:
        places = []
        for word in words:
            if not (found := self._places(word, lone=len(words) == 1)):
                return []
            places.append(found)
        spans = []
        for first in places[0][:_MOST_MENTIONS]:
            chosen = [first]
            for others in places[1:]:
                nearby = (at for at in others[max(bisect(others, chosen[-1]) - 2, 0) :][:4] if at not in chosen)
                chosen += sorted(nearby, key=lambda at: abs(at[0] - chosen[-1][1]))[:1]
            if len(chosen) == len(words) and (len(chosen) == 1 or self._together(chosen, linked)):
                spans.append((min(chosen)[0], max(chosen)[1]))
        return spans

    def _places(self, word: str, lone: bool) -> list[Span]:
        text, places = self.text, set()
        for opening in SPELLINGS.get(word) or (word[: 2 if len(word) < 5 or word[2] in "ae" else 3],):
            start = -1
            while (start := text.find(opening, start + 1)) >= 0:
                found = not _INSIDE_A_TERM.match(text, start) and TERM.match(text, start)
                if found and self._same(word, term(found[0]), lone):
                    places.add(found.span())
        return sorted(places)

    def _same(self, word: str, own: str, lone: bool) -> bool:
        if word == own:
            return True
        self._language = self._language or language_of(self.text)
        if not same_term(word, own, self._language):
            return self._is_name and misspells(word, own) and "spell" not in self._asked
        # With its ending, a lone word may be a name or a label of its own, as "Mars" and "billing" are.
        loses_ending = lone and self._language == "en" and word.startswith(own)
        return not loses_ending or (len(own) > 3 and word.endswith(("s", "ed", "ue")))

    def _together(self, chosen: list[Span], linked: bool) -> bool:
        """In order, a few words may come between. Another order needs an "of" or a comma, as in "Ford, Harrison"."""
        ordered = sorted(chosen)
        start, end = ordered[0][0], ordered[-1][1]
        if self.text.count(" ", start, end) > 3 * len(chosen):
            return False
        between = terms(" ".join(self.text[left[1] : right[0]] for left, right in pairwise(ordered)))
        pause = _PAUSE.search(self.text, start, end)
        if chosen != ordered:
            inverted = pause is not None and chosen[0] == ordered[-1]
            return _LINKS.issuperset(between) and (linked or inverted or "of" in between)
        added = [word for word in between if word not in _LINKS]
        if any(len(word) == 1 for word in added) and any(right - left == 1 for left, right in chosen):
            return False  # George H. W. Bush is not George W. Bush
        if pause:
            return not between and (len(chosen) > 2 or pause[0] != ",")
        return len(added) <= _MOST_BETWEEN and not any(map(_BREAK.fullmatch, added))

    def _joined(self, letters: str) -> list[Span]:
        """The same letters, spaced otherwise: "Bull's-eye" for "Bullseye"."""
        if letters[-2:] not in self.text or not (letters.isascii() and letters.isalpha()):
            return []
        if letters not in self.text.replace(" ", "").replace("-", "").replace("'", "").replace(".", ""):
            return []
        spaced = re.finditer(rf"""(?<![\w']){"[ '.-]{0,2}".join(letters)}\b""", self.text)
        return [found.span() for found in spaced if found[0].partition(" ")[0] not in SMALL_WORDS]


def _in_order(places: list[list[Span]]) -> bool:
    return any(all(a[end] < b[end] for a, b in pairwise(places)) for end in (0, -1))
