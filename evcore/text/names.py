"""The other forms of a gold that name the same person, place or thing."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from evcore.text.questions import Question

_GLOSS = re.compile(r"(?:^|(?<= ))\([^()]*\) (?=[A-Z])| \([^()]*\)$")
_EITHER = re.compile(r",? or (?=[A-Z])")
_WHO = re.compile(r"\b(?:who|whom|whose|actor|actress)\b")
_WHERE = re.compile(r"\b(?:where|(?:what|which) (?:city|town|place)|setting|location)\b")
_PERSON = re.compile(r"(?:[^\W\d_][\w.'’-]* ){2,5}[A-Z](?:[^\W\d_]|[-'’](?=[A-Z])){2,}")
_TITLED = re.compile(r"(?:Mount|Mt|Lake|River|Planet|Sir|Dame|Dr|Mr|Mrs|President|Professor)\.? ([A-Z].{3,})")
_HEAD = re.compile(r"([A-Z][\w.'’-]*+(?: [A-Z][\w.'’-]*+)*+)(,| in| by) [A-Z]")
_INITIALISM = re.compile(r"[A-Z](?<![\w&].)(?:[A-Z]{1,5}|(?:\. ?[A-Z]){1,5})(?![\w&-])")
NAME = re.compile(r"[A-Z][\w'’-]*+(?:\.?(?: (?:of|the|and|for|de|da|van|von))* [A-Z][\w'’-]*+)*+")
_CAPITALISED = re.compile(r"\b(?!The\b)[A-Z][a-z]\w*")
_WELL_KNOWN = frozenset(("US", "UK", "EU", "UN", "NZ", "NY", "LA"))
_COUNTRY = re.compile(r"\b(?:countr(?:y|ies)|nation|nationality)\b")


def short_forms(gold: str, question: Question) -> Iterator[tuple[str, bool]]:
    """Each form, and whether it is so short that any word added to it may make it another name."""
    if "(" in gold:
        gold = _GLOSS.sub("", gold) or gold
    yield gold, False
    if " " not in gold or gold.islower():
        return
    if " or " in gold and gold[0].isupper() and len(names := _EITHER.split(gold)) > 1:
        yield from ((name, False) for name in names)
    elif titled := _TITLED.fullmatch(gold):
        yield titled[1], True
    elif (head := _HEAD.match(gold)) and ((" " in head[1] and head[2] != ",") or question.has(_WHERE)):
        yield head[1], True
    elif _PERSON.fullmatch(gold) and question.has(_WHO):
        *given, surname = gold.split()
        if given[-1][0].isupper() and surname.strip("IVX") and not {"and", "of", "the"} & set(given):
            yield from ((f"{name} {surname}", True) for name in given if name[0].isupper() and "." not in name)


def aliases(given: Iterable[str], reply: str, question: Question) -> Iterator[str]:
    """The golds as this reply may have them: with initials for words or words for initials, or by another name."""
    if not (golds := [gold.removeprefix("the ") for gold in given if not gold.islower() and "(" not in gold]):
        return
    if ("countr" in question.whole or "nation" in question.whole) and question.has(_COUNTRY):
        others = [name for gold in golds for name in _country_names(gold, reply, question)]
        yield from set(NAME.findall(reply.replace(". ", "; ").replace("The ", "the "))).intersection(others)
        golds += others
    initialisms = set(_INITIALISM.findall(reply))
    for gold in golds:
        for short in initialisms:
            if (long := _spelled_out(short, gold)) and _may_stand_for(short, gold.replace(long, ""), question):
                yield gold.replace(long, short)
            elif "." in short and short[0] == gold[0] and gold.istitle() and gold.count(" ") == 1:
                yield f"{short}. {gold.split()[1]}"  # "J. K. Rowling" has a middle name that "Joanne Rowling" lacks
        for short in () if gold.istitle() and "." not in gold else _INITIALISM.findall(gold):
            yield from (gold.replace(short, dotted) for dotted in initialisms if dotted.replace(".", "") == short)
            if (long := _spelled_out(short, reply)) and _may_stand_for(short, gold.replace(short, ""), question):
                yield gold.replace(short, long)


def _spelled_out(short: str, text: str) -> str | None:
    """The words of one of the text's names that open with these letters."""
    letters = short.replace(".", "").replace(" ", "")
    for name in NAME.findall(text) if letters[0] in text and letters[-1] in text else ():
        words = list(_CAPITALISED.finditer(name))
        if (at := "".join(word[0][0] for word in words).find(letters)) >= 0:
            return str(name[words[at].start() : words[at + len(letters) - 1].end()])
    return None


def _may_stand_for(short: str, rest: str, question: Question) -> bool:
    """Where it is all of the gold, it may not come from the question, and two letters match by chance too often."""
    letters = short.replace(".", "").replace(" ", "")
    alone = not _CAPITALISED.search(rest)
    return not alone or ((len(letters) > 2 or letters in _WELL_KNOWN) and not question.says(letters.lower()))


def _country_names(gold: str, reply: str, question: Question) -> list[str]:
    """A word such as "Dutch" names the country only as the answer itself, which in "the Dutch border" it is not."""
    names, people = _countries().get(gold.casefold(), ([], ""))
    if question.says("nationality") or f"{people}." in f"{reply}.":
        return [*names, people] if people else names
    return [] if gold == people else names


@cache
def _countries() -> dict[str, tuple[list[str], str]]:
    """By each of its names, a country's names and the word for its people."""
    from countryinfo import CountryInfo

    found: dict[str, tuple[list[str], str]] = {}
    for country in sorted(CountryInfo.all().values(), key=lambda country: -(country.get("population") or 0)):
        names = [name for name in (country["name"], *country.get("altSpellings", ())) if not name.isupper()]
        names += [name.removeprefix("Great ") for name in names if name.startswith("Great ")]
        people = country.get("demonym") or ""
        people = "" if people.casefold() in found else people  # "French" is listed for Martinique too
        for name in filter(None, (*names, people, *country.get("altSpellings", ()))):
            found.setdefault(name.casefold(), (names, people))
    return found
