"""Finding and counting words in any script."""

import re
import string
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

import regex

Span = tuple[int, int]

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
"""The scripts that put no space between words."""

# Korean has spaces, but joins particles to the word before.
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}\p{{Hangul}}]]"
_JOINED = regex.compile(
    rf"""(?<={_LETTER}){_LETTER} | \p{{M}}
    | (?<=\d)[.,:/]\d | (?<=\d[.,:/])\d | (?<=(?<!{_LETTER})[-.])\d  # inside a number, or after its sign
    | (?<=n)'t | (?<=[A-Za-z])(?:\+\+|\#)  # "can" is not in "can't", nor "c" in "c++"
    """,
    regex.VERBOSE | regex.V1,
)
_INVISIBLE = re.compile("[\u00ad\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufe0f\ufeff]")
_VARIANTS = {"'": "‘’ʼ", '"': "“”", "-": "‐‑–−"}
_PLAIN = {variant: plain for plain, variants in _VARIANTS.items() for variant in variants} | {"i\u0307": "i"}
_SIGNS_AS_SPACES = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))


def visible(text: str) -> str:
    """The text as it looks: in Unicode's plain forms, and without characters of no width."""
    return text if text.isascii() else unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))


def fold(text: str) -> str:
    """The text without what a reader would ignore: case, Unicode form, kinds of quote and dash, spacing and bold."""
    if text.isascii():
        text = text.lower()
    else:
        text = unicodedata.normalize("NFKC", visible(text.replace("™", " ")).casefold())
        for variant, plain in _PLAIN.items():
            text = text.replace(variant, plain) if variant in text else text
    text = (text.replace("**", "") if "*" in text else text).strip()
    return text if text.isprintable() and "  " not in text else " ".join(text.split())


def rough_words(text: str) -> list[str]:
    """Split at spaces and ASCII signs. It is quick, for telling whether a closer look is worth its time."""
    return text.encode(errors="replace").translate(_SIGNS_AS_SPACES).decode().split()


def has_words(text: str, words: str) -> bool:
    """Whether `words` stand in `text` without being part of a longer word or number. Both are already folded."""
    return any(find_words(text, words))


def find_words(text: str, words: str) -> Iterator[Span]:
    start = text.find(words) if words else -1
    while start >= 0:
        end = start + len(words)
        spaced = text[start - 1 : start] in " " and (text[end : end + 1] in " " or text[end : end + 2] in ", . ")
        if spaced or not (_JOINED.match(text, start) or _JOINED.match(text, end)):
            yield start, end
        start = text.find(words, start + 1)


_CLUSTER = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(
    rf"""(?:[{_CLUSTER}&&\p{{L}}]\p{{M}}*){{1,4}} | \p{{Katakana}}[\p{{Katakana}}ー]* | \p{{Hiragana}}{{1,3}}
    | \p{{Han}} | (?:[[\p{{L}}\p{{N}}]--[{UNSPACED}]]|[\p{{Tibetan}}&&\p{{L}}])
      (?:[[\w\p{{N}}]--[{UNSPACED}]]+|[\p{{Tibetan}}&&\w]+|['’-](?={_LETTER})|(?<=\d)[.,:](?=\d))*""",
    regex.VERBOSE | regex.V1,
)
_SENTENCE_END = regex.compile(
    r"""[.!?…](?<!\b(?:Mrs?|Ms|Dr|Prof|St|vs|e\.g|i\.e|\p{Lu}|(?m:^)\ {0,8}\d{1,3})\.)["'”’)*]{0,4}
      (?=\s|$)(?!\ \p{Ll})
    | [。！？।॥؟۔።։။។\n] | (?<=\p{Thai})\ (?=\p{Thai})""",
    regex.VERBOSE,
)
_ANY_WORD = re.compile(r"[^\W_]")


def count_words(text: str) -> int:
    """Without a dictionary, a word is one Chinese character, a run of kana, or four letters of Thai and its kin."""
    return len(_WORD.findall(text))


def sentences(text: str) -> list[str]:
    """Each with its closing sign."""
    ends = [0, *(found.end() for found in _SENTENCE_END.finditer(text)), len(text)]
    return [part for start, end in pairwise(ends) if _ANY_WORD.search(part := text[start:end])]


def count_sentences(text: str) -> int:
    return len(sentences(text))
