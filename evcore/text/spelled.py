"""Putting numbers that are spelled in words into digits."""

import re
import unicodedata

from evcore.text.words import rough_words

_SMALL = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 20 + 10 * place for place, word in enumerate(_TENS.split())
}
_SCALE = "hundred|thousand|million|billion"
_ORDINAL = "first|second|third|fifth|eighth|ninth|twelfth|(?:four|six|seven|ten|eleven|[a-z]{3,5}teen|[a-z]{3,6}tie)th"
_CARDINAL = "|".join(NUMBER_WORDS)
_RUN = (
    rf"\b(?:a (?=dozen|{_SCALE}))?(?:{_CARDINAL}|(?<!\d )(?:dozen|{_SCALE})|ORDINAL)\b"
    rf"(?:(?:[ -]|(?:(?<=hundred)|(?<=thousand)|(?<=illion))(?:,| and) | point )(?:{_CARDINAL}|{_SCALE}|ORDINAL)\b)"
    r"{0,12}+(?P<half> and a half)?+(?![ -](?:half|third|quarter|fourth|fifth))"
)
_OPENING = {*NUMBER_WORDS, *_SCALE.split("|"), "dozen"}
_ORDINAL_ENDING = re.compile(r"first|second|third|th\b(?<!with)")
_NONE = re.compile(r"(?:^|(?<=are )|(?<=has )|(?<=is ))none\b(?! of| other)")
_RUNS = {False: re.compile(_RUN.replace("|ORDINAL", "")), True: re.compile(_RUN.replace("ORDINAL", _ORDINAL))}
# "That one" and "a tough one" count nothing. A word in -s, as in "that leaves one", is taken for a verb.
_BEFORE_PRONOUN = re.compile(
    r"\b(?:an?|the|this|that|which|no|any|each|every|another|my|your)(?: very| \w+ly)?(?: \w*[^\Ws])? \Z"
)
_AFTER_PRONOUN = re.compile(r" (?:of|another|can|cannot|could|may|might|must|should|would|moment)\b")
_KNOWN_TO_TEXT2NUM = ("de", "fr", "es", "pt", "it", "nl", "da")
_HAN = re.compile("(?<![\\d.第])[零〇一二两兩三四五六七八九十][零〇一二两兩三四五六七八九十百千万萬亿億]{0,20}")


def in_digits(text: str, language: str = "en", ordinals: bool = False) -> str:
    """The text must be in lower case."""
    if language in _KNOWN_TO_TEXT2NUM:
        from text_to_num import alpha2digit

        # In a sentence, a lone "ein" or "un" is an article.
        return str(alpha2digit(text, language, threshold=2 if " " in text.strip() else 0))
    text = _NONE.sub("0", text) if "none" in text else text
    text = text if text.isascii() else _HAN.sub(_han, text)
    ordinals = ordinals and bool(_ORDINAL_ENDING.search(text))
    return _RUNS[ordinals].sub(_english, text) if ordinals or not _OPENING.isdisjoint(rough_words(text)) else text


def _english(run: re.Match[str]) -> str:
    text, (start, end) = run.string, run.span()
    if run[0] == "one" and (_BEFORE_PRONOUN.search(text, start - 40, start) or _AFTER_PRONOUN.match(text, end)):
        return run[0]
    if run[0] in NUMBER_WORDS:
        return str(NUMBER_WORDS[run[0]])
    from text_to_num import alpha2digit

    words = run[0].removeprefix("a ").removesuffix(" and a half").replace(",", "").replace("dozen", "twelve")
    return str(alpha2digit(words, "en", threshold=0)) + " 1/2" * bool(run["half"])


def _han(run: re.Match[str]) -> str:
    if run[0] == "一" and run.string[run.end() :].strip("。 ")[:1] not in ("", "个", "個"):
        return run[0]  # it opens many words that count nothing
    total = group = digit = 0
    for value in (int(unicodedata.numeric(sign, 2)) for sign in run[0]):  # 两 has no value in older Unicode
        if value < 10:
            digit = digit * 10 + value
        elif value < 10_000:
            group, digit = group + (digit or 1) * value, 0
        else:
            total, group, digit = total + (group + digit) * value, 0, 0
    return str(total + group + digit)
