"""What a question asks for."""

import re
from functools import cached_property

from evcore.text.numbers import NUMBER, SCALES, tidy
from evcore.text.spelled import in_digits
from evcore.text.terms import SMALL_WORDS, same_term, terms
from evcore.text.units import Unit, unit_at

_SENTENCE_START = re.compile(r"(?s).*(?:(?:\w\w|[\d%)])[.!?]\s|[。\n](?=.))")
_SENTENCE_END = re.compile(r"[.!?。\n].", re.DOTALL)
_LONGEST = 300
_COUNTING = re.compile(
    r"\b(?:how many|number of|wie viele|combien d[e']|cu[aá]nt[oa]s|quant[oa]s|quanti|hoeveel|сколько)"
)
_WHICH = re.compile(r"\b(?:what|which) (?=\w)")
_IN = re.compile(r"\b(?:in|into|to)(?= )")
_AMOUNT = re.compile(r"\bhow (?:many|much|long|old|far|tall|high)\b")
_YEAR = re.compile(
    r"(?:^|, |\b(?:since|until|and) )when\b|\b(?:what|which|the) (?:year|date)\b|\b(?:wann|quand|cuándo)\b"
)
_KINDS = {
    "money": re.compile(r"\b(?:costs?|price|pay|paid|spen[dt]|earns?|money|revenue|profit|fee|salary)\b"),
    "duration": re.compile(r"\bhow (?:old|long)\b"),
    "percent": re.compile(r"\bpercent"),
}
_SCALE = re.compile(rf"(?<!\d )\b({'|'.join(SCALES)})s\b|\bin (?:\S+ )?(?<!\d )({'|'.join(SCALES)})\b")


class Question:
    """Nothing is worked out until a reply needs it."""

    def __init__(self, whole: str = "") -> None:
        self.whole = whole

    @cached_property
    def text(self) -> str:
        """The sentence that asks, made tidy. A passage or a problem's givens may stand around it."""
        end = self.whole.rfind("?") + 1 or len(self.whole.rstrip())
        tail = self.whole[max(end - _LONGEST, 0) : end]
        earlier = _SENTENCE_START.match(tail) if _SENTENCE_END.search(tail) else None
        rest = self.whole[end : end + _LONGEST].partition("\n")[0]  # such as "Answer in millions."
        return tidy(tail[earlier.end() if earlier else 0 :] + rest).strip()

    @cached_property
    def in_digits(self) -> str:
        return in_digits(self.text)

    @cached_property
    def terms(self) -> list[str]:
        return terms(self.text)

    def says(self, word: str) -> bool:
        return any(own[:2] == word[:2] and same_term(word, own) for own in self.terms)

    def is_common(self, word: str) -> bool:
        """Whether it holds this word, and shows by its small letter that the word is no name."""
        return word in self.terms and not self.whole.islower() and f" {word}" in self.whole

    def has(self, words: re.Pattern[str]) -> bool:
        return bool(words.search(self.text))

    @cached_property
    def givens(self) -> set[str]:
        """All its numbers, as they are written."""
        return {found[0] for found in NUMBER.finditer(in_digits(self.whole[-10 * _LONGEST :].lower()))}

    @cached_property
    def counted(self) -> list[str]:
        """Of "how many gold medals did it win", the gold and the medals."""
        asking = _COUNTING.search(self.text) or _WHICH.search(self.text)
        following = terms(self.text[asking.end() :])[:3] if asking else []
        return following[: next((at for at, word in enumerate(following) if word in SMALL_WORDS), 3)]

    @cached_property
    def unit(self) -> Unit | None:
        """As in "how many grams" and "in minutes"."""
        for opening in (*_COUNTING.finditer(self.text), *_IN.finditer(self.text)):
            if named := unit_at(self.text, opening.end()):
                return named[0]
        return None

    @cached_property
    def kind(self) -> str | None:
        """The kind of unit that the answer has."""
        if self.unit:
            return self.unit.kind
        return None if self.has(_COUNTING) else next((kind for kind in _KINDS if self.has(_KINDS[kind])), None)

    @cached_property
    def scale(self) -> int:
        """A million, where it asks for a figure "in USD millions"."""
        named = _SCALE.search(self.text)
        return int(10 ** SCALES[named[1] or named[2]]) if named else 1

    @cached_property
    def wants_year(self) -> bool | None:
        """None where it does not show."""
        return False if self.has(_AMOUNT) or self.has(_COUNTING) else self.has(_YEAR) or None
