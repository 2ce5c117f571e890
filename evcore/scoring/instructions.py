"""The 25 kinds of instruction in IFEval (Zhou et al., 2023), judged as its own checker judges them."""

import json
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, Literal

Relation = Literal["less than", "at least"]

INSTRUCTIONS: dict[str, Callable[..., bool]] = {}

_ABBREVIATIONS = "mr|mrs|ms|dr|prof|st|jr|sr|vs|inc|corp|co|ltd|gen|sen|rep|col|lt|ft|ave|jan|feb|aug|sept?|oct|nov|dec"
_OPENERS = {"The", "This", "These", "It", "He", "They", "In", "But", "However", "If", "There"}
_SENTENCE_END = re.compile(r"""(?<!\S)(?=\S*[.!?])(\S*?)(?<![.!?])([.!?]++)(?:["')\]}*]\S{0,9})?\s++(?=(\w+|\S))""")
_ABBREVIATED = re.compile(rf"\W*(?:{_ABBREVIATIONS}|(?:[a-z]\.)+[a-z]|ph\.d)", re.IGNORECASE)
_TOKEN = re.compile(r"[^\s,;:!?()\[\]{}<>\"“”‘’@#$%&*]+")
_CLITIC = re.compile(r"(?i)(?<=\w)(?=n't\b|'(?:s|m|d|ll|re|ve)\b)|--|\.\.\.")


def instruction(group: str) -> Callable[[Callable[..., bool]], Callable[..., bool]]:
    """Its id is the group and the function's name. Its keyword-only parameters are the row's `kwargs`."""
    return lambda function: INSTRUCTIONS.setdefault(f"{group}:{function.__name__}", function)


@instruction("keywords")
def existence(text: str, *, keywords: list[str]) -> bool:
    return all(keyword.lower() in text.lower() for keyword in keywords)


@instruction("keywords")
def frequency(text: str, *, keyword: str, frequency: int, relation: Relation) -> bool:
    return _holds(text.lower().count(keyword.strip().lower()), relation, frequency)


@instruction("keywords")
def forbidden_words(text: str, *, forbidden_words: list[str]) -> bool:
    return not any(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.IGNORECASE) for word in forbidden_words)


@instruction("keywords")
def letter_frequency(text: str, *, letter: str, let_frequency: int, let_relation: Relation) -> bool:
    return frequency(text, keyword=letter, frequency=let_frequency, relation=let_relation)


@instruction("language")
def response_language(text: str, *, language: str) -> bool:
    return _language(text) in (language, None)


@instruction("length_constraints")
def number_sentences(text: str, *, num_sentences: int, relation: Relation) -> bool:
    return _holds(1 + sum(_ends_sentence(*end) for end in _SENTENCE_END.findall(text)), relation, num_sentences)


@instruction("length_constraints")
def number_paragraphs(text: str, *, num_paragraphs: int) -> bool:
    parts = _parts(text, "***")
    return all(parts) and len(parts) == num_paragraphs


@instruction("length_constraints")
def number_words(text: str, *, num_words: int, relation: Relation) -> bool:
    return _holds(len(re.findall(r"\w+", text)), relation, num_words)


@instruction("length_constraints")
def nth_paragraph_first_word(text: str, *, num_paragraphs: int, nth_paragraph: int, first_word: str) -> bool:
    paragraphs = [paragraph.split() for paragraph in text.split("\n\n")]
    if not 0 < nth_paragraph <= num_paragraphs == sum(map(bool, paragraphs)) or not paragraphs[nth_paragraph - 1]:
        return False
    word = paragraphs[nth_paragraph - 1][0].lstrip("'").lstrip('"')
    return re.split(r"""[.,?!'"]""", word)[0].lower() == first_word.lower()


@instruction("detectable_content")
def number_placeholders(text: str, *, num_placeholders: int) -> bool:
    return len(re.findall(r"\[[^\[\]\n]*\]", text)) >= num_placeholders


@instruction("detectable_content")
def postscript(text: str, *, postscript_marker: str) -> bool:
    marker = re.sub(r"\\\.(?!$)", r"\\.\\s?", re.escape(postscript_marker.strip()))
    return bool(re.search(marker, text, re.IGNORECASE))


@instruction("detectable_format")
def number_bullet_lists(text: str, *, num_bullets: int) -> bool:
    return len(re.findall(r"^[^\S\n]*+(?:\*[^*]|-)", text, re.MULTILINE)) == num_bullets


@instruction("detectable_format")
def constrained_response(text: str) -> bool:
    return any(f"My answer is {word}." in text for word in ("yes", "no", "maybe"))


@instruction("detectable_format")
def number_highlighted_sections(text: str, *, num_highlights: int) -> bool:
    spans = re.findall(r"\*([^\n*]*)\*", text) + re.findall(r"\*\*([^\n*]*)\*\*", text)
    return sum(1 for span in spans if span.strip()) >= num_highlights


@instruction("detectable_format")
def multiple_sections(text: str, *, section_spliter: str, num_sections: int) -> bool:
    return len(re.findall(rf"{re.escape(section_spliter.strip())}\s?\d", text)) >= num_sections


@instruction("detectable_format")
def json_format(text: str) -> bool:
    try:
        json.loads(re.sub(r"\A```(?:json|Json|JSON)?|```\Z", "", text.strip()))
    except (ValueError, RecursionError):
        return False
    return True


@instruction("detectable_format")
def title(text: str) -> bool:
    return any(line.partition("<<")[2].rpartition(">>")[0].lstrip("<").rstrip(">").strip() for line in text.split("\n"))


@instruction("combination")
def two_responses(text: str) -> bool:
    parts = _parts(text, "******")
    return all(parts) and len(parts) == len(set(parts)) == 2


@instruction("combination")
def repeat_prompt(text: str, *, prompt_to_repeat: str) -> bool:
    return text.strip().lower().startswith(prompt_to_repeat.strip().lower())


@instruction("startend")
def end_checker(text: str, *, end_phrase: str) -> bool:
    return text.strip().strip('"').lower().endswith(end_phrase.strip().lower())


@instruction("startend")
def quotation(text: str) -> bool:
    text = text.strip()
    return len(text) > 1 and text[0] == text[-1] == '"'


@instruction("change_case")
def capital_word_frequency(text: str, *, capital_frequency: int, capital_relation: Relation) -> bool:
    words = _TOKEN.findall(_CLITIC.sub(" ", text))
    return _holds(sum(word.isupper() for word in words), capital_relation, capital_frequency)


@instruction("change_case")
def english_capital(text: str) -> bool:
    return text.isupper() and response_language(text, language="en")


@instruction("change_case")
def english_lowercase(text: str) -> bool:
    return text.islower() and response_language(text, language="en")


@instruction("punctuation")
def no_comma(text: str) -> bool:
    return "," not in text


def _holds(count: int, relation: Relation, bound: int) -> bool:
    return count < bound if relation == "less than" else count >= bound


def _parts(text: str, divider: str) -> list[str]:
    """A divider may also open or close the text."""
    parts = [part.strip() for part in text.split(divider)]
    return parts[not parts[0] : len(parts) - (not parts[-1])]


def _ends_sentence(word: str, stop: str, following: str) -> bool:
    """Patterns in place of the checker's Punkt model, which would have to be downloaded."""
    if stop != ".":
        return not stop.endswith("..")
    if _ABBREVIATED.fullmatch(word):
        return following in _OPENERS
    if len(word) == 1 and word.isupper():
        return following in _OPENERS or not following[0].isalpha()
    return not ((word.isdigit() or len(word) == 1) and following[0].islower())


@lru_cache(maxsize=8)
def _language(text: str) -> str | None:
    """None where the text has no letters to go by, which the checker counts as followed."""
    from langdetect import LangDetectException

    detector = _detectors().create()
    detector.append(text[: detector.max_text_length])
    try:
        return str(detector.detect())
    except LangDetectException:
        return None


@cache
def _detectors() -> Any:
    from langdetect.detector_factory import PROFILES_DIRECTORY, DetectorFactory

    factory = DetectorFactory()
    factory.load_profile(PROFILES_DIRECTORY)
    factory.set_seed(0)
    return factory
