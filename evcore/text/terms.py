"""Words as they are compared: without accents, punctuation or inflection."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

from evcore.text.spelled import NUMBER_WORDS

_LETTERS_ONLY = r"[^\s!-@\[-`{-¿\u2000-\u206f]++"
TERM = re.compile(rf"\d+(?:[.,:/]\d+)*(?:(?:st|nd|rd|th)\b)?|{_LETTERS_ONLY}(?:'(?!s\b){_LETTERS_ONLY}|\+\+|#)?|&")
ARTICLES = frozenset(("a", "an", "the"))
SMALL_WORDS = ARTICLES | frozenset(
    re.findall(
        r"\w+",
        """am is are was were be been being do does did has have had will would can could should may might must
        i you he she it we they me him her us them my your his its our their this that these those there s
        what which who whom whose when where why how many much and or but if so then as than because while
        of in on at to by for from with about into per each all also only just now""",
    )
)
_ACCENT = re.compile("[\u0300-\u036føłđðæœı]")
_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "æ": "ae", "œ": "oe", "ı": "i"}
_PAIRS = """&=and st=saint street=saint mt=mount dr=doctor jr=junior jnr=junior sr=senior vs=versus ave=avenue rd=road
    blvd=boulevard prof=professor dept=department univ=university corp=corporation inc=incorporated ltd=limited
    bros=brothers govt=government grey=gray aluminium=aluminum tyre=tire tyres=tires mould=mold plough=plow
    programme=program jewellery=jewelry pyjamas=pajamas yoghurt=yogurt moustache=mustache aeroplane=airplane
    oestrogen=estrogen oesophagus=esophagus oedema=edema foetus=fetus faeces=feces caesium=cesium
    haemoglobin=hemoglobin haemophilia=hemophilia haemorrhage=hemorrhage paediatric=pediatric"""
_ALIKE = dict(pair.split("=") for pair in _PAIRS.split())
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_ROMAN = "- ii iii iv - vi vii viii ix - xi xii xiii xiv xv xvi"  # I, V and X are letters too
_ALIKE |= {word: str(value) for word, value in NUMBER_WORDS.items()}
_ALIKE |= {word: str(value) for words in (_ORDINALS, _ROMAN) for value, word in enumerate(words.split(), 1)}
SPELLINGS: dict[str, list[str]] = {}
"""Of a word that has some which no rule gives, how they all begin."""
for _word, _plain in _ALIKE.items():
    SPELLINGS[_word] = SPELLINGS.setdefault(_plain, [_plain[:3]])
    SPELLINGS[_word].append(_word)
_AMERICAN = {"our": "or", "re": "er", "s": "z", "ae": "e", "oe": "e", "ll": "l", "gue": "g", "ce": "se", "ph": "f"}
_BRITISH = re.compile(
    r"(?<=...)(?:our(?=(?:s|ed|ing|ite|able|hood)?s?$)|(?<=[bt])re(?=s?$)|(?<=.[iy])s(?=e[drs]?$|ation|ing)"
    r"|(?<=..e)ll(?=[eio])|(?<=o)gue(?=s?$)|(?<=[cf]en)ce(?=s?$)|(?<=sul)ph|oe(?=a$))|(?<=..)ae(?=[dmos]..)"
)
_STEMMERS = {"de", "fr", "es", "pt", "it", "nl", "da", "sv", "tr", "id", "ru", "pl"}


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    bare = _ACCENT.sub(lambda found: _LETTERS.get(found[0], ""), unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", bare)


def term(word: str) -> str:
    return _ALIKE.get(word) or (word.rstrip("stndrh") if word[0] <= "9" else word.replace("'", ""))


def terms(text: str) -> list[str]:
    """Of a folded text."""
    return list(map(term, TERM.findall(unaccented(text))))


def stems(text: str) -> list[str]:
    """Of a folded text's telling words."""
    return [_stem(_american(word), "en") for word in terms(text) if word not in SMALL_WORDS and not word.endswith("ly")]


def same_term(first: str, second: str, language: str = "en") -> bool:
    """Whether they differ by inflection at most. A stem alone would also equate "positive" and "position"."""
    if first == second:
        return True
    if first[:2] != second[:2] or abs(len(first) - len(second)) > 5:
        return False
    short, long = sorted((_american(first), _american(second)), key=len)
    if short == long:
        return True
    if len(short) < 3 or len(long) > len(short) + 4 or not long.startswith(short[:-1]):
        return False
    if language not in _STEMMERS:
        language = "en"
        if not long.endswith(("s", "ed", "ing")):
            return False
        if long == f"{short}es":
            return True
    return _stem(short, language) == _stem(long, language)


def misspells(first: str, second: str) -> bool:
    """Whether a long name has one letter more or less inside it. Another letter makes another name, as Zambia is."""
    short, long = sorted((first, second), key=len)
    if len(long) != len(short) + 1 or len(long) < 6:
        return False
    return any(long[:at] + long[at + 1 :] == short for at in range(2, len(short)))


@lru_cache(maxsize=4096)
def _american(word: str) -> str:
    return _BRITISH.sub(lambda found: _AMERICAN[found[0]], word)


@lru_cache(maxsize=4096)
def _stem(word: str, language: str) -> str:
    return str(_stemmer(language).stemWord(word))


@cache
def _stemmer(language: str) -> Any:
    from Stemmer import Stemmer

    return Stemmer(language)
