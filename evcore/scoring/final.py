"""Finding the final answer in a reply that also shows its working."""

import re
from collections.abc import Iterator

from evcore.scoring.numbers import NUMBER, Number, numbers_in, read, spelled_in, tidy

ANSWER_WORDS = (
    "answer|respuesta|resposta|r[ée]ponse|antwort|antwoord|risposta|odpowiedź|jawaban(?:nya)?|jibu|cevap|đáp án|ответ|"
    "відповідь|答案|答え|正解|解答|回答|答(?=:)|정답|답변|답|คำตอบ|คําตอบ|الإجابة|الجواب|उत्तर|উত্তর|idahun|ìdáhùn"
)
IS_WORDS = (
    r"(?:is|es|é|est|ist|lautet|è|adalah|ni|là|(?:would|should|must|will) be)\b|"
    "应该是|应为|是|为|為|は|은|는|คือ|هي|هو|है"
)
QUALIFIERS = r"(?: (?:finale?|correcta?e?|correta|corretta|to (?:the|this|your) (?:question|problem)))?"

_REACH = 400
"""How far after its mark an answer may end."""
_BOX = re.compile(r"\\(?:boxed|fbox) ?\{")
_BRACE = re.compile(r"[{}]")
_MARK = re.compile(
    rf"(?P<final>####(?=[ $*]*-?[$]?[\d.,/]+%?(?: [a-z]+)?[ *]*$)|<answer>|final answer\b(?:{QUALIFIERS}[ *]*is\b)?)"
    rf"|(?:{ANSWER_WORDS}){QUALIFIERS}[ *\"]{{0,4}}(?:{IS_WORDS}|[:=]|(?<=\# answer)|(?<=\*answer\*\*))|^a:",
    re.MULTILINE,
)
_ANY_MARK = ("answer", "####", "a:", "resp", "ponse", "antw", "risposta", "jawaban", "jibu", "cevap", "idahun")
_FILLER = re.compile(r"(?:[\s:=*_`\"'$(\[{~]|about|approximately|roughly|exactly|therefore|then|thus|,\s)*")
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|[\n。]|</answer>")
_CALCULATION = re.compile(r"[ a-z$%)]{0,12}(?:[-+*/×÷x^][ $(]*\d[^=,;]*)=| ?=")
_CHOICE_OF_TWO = re.compile(r"\** or \**[-$]*\d")
_BOLD = re.compile(r"(?<![\w*)])\*\*(?=\S)([^*\n]{1,120})\*\*(?!:)")
_HEADING = re.compile(r"(?:step|part|case|method|option) \d|\d+[.)] |.*:$")
_IRRATIONAL = re.compile(r"\\(?:sqrt|pi|log|ln|sin|cos|tan)|[π√]")


def boxed(text: str) -> str | None:
    r"""What the last \boxed{} that is closed and filled holds."""
    end = len(text)
    for box in reversed(list(_BOX.finditer(text))):
        depth = 1
        for brace in _BRACE.finditer(text, box.end(), end):
            depth += 1 if brace[0] == "{" else -1
            if depth == 0:
                if content := text[box.end() : brace.start()].strip():
                    return content
                break
        end = box.start()
    return None


def final_number(reply: str) -> Number | None:
    """The number that is marked as the answer, else the last one."""
    text = tidy(reply)
    if "\\" in text and (box := boxed(text)) is not None:
        found = list(numbers_in(box.rpartition("=")[2])) or list(spelled_in(box))
        return found[0] if len(found) == 1 and not _IRRATIONAL.search(box) else None
    last_equals = text.rfind("=")
    for mark in _marks(text):
        start = _FILLER.match(text, mark.end(), mark.end() + _REACH).end()  # type: ignore[union-attr]
        end = _SENTENCE_END.search(text, start, start + _REACH)
        sentence = text[start : end.start() if end else start + _REACH]
        if text.startswith("\n1. ", start - 1):
            continue
        if (first := NUMBER.match(sentence)) and not _CALCULATION.match(sentence, first.end()):
            return None if _CHOICE_OF_TWO.match(sentence, first.end()) else read(first)
        # A mark before a whole sentence may only open the working, as in "Answer: First she has 16 eggs."
        if mark["final"] or last_equals < start + len(sentence):
            sentence = text[mark.end() : start] + sentence
            if number := _bold(sentence) or _last(sentence) or next(spelled_in(sentence), None):
                return number
    return _bold(text) or _last(text) or next(reversed(list(spelled_in(text))), None)


def _marks(text: str) -> list[re.Match[str]]:
    """The marks of a final answer, then the others, each from last to first."""
    if text.isascii() and not any(word in text for word in _ANY_MARK):
        return []
    return sorted(_MARK.finditer(text), key=lambda mark: (not mark["final"], -mark.start()))


def _bold(text: str) -> Number | None:
    """The last number in bold, unless it is a heading's or the working goes on after it."""
    if "**" not in text:
        return None
    for bold in reversed(list(_BOLD.finditer(text))):
        if not _HEADING.match(bold[1]) and (found := list(numbers_in(bold[1].rpartition("=")[2]))):
            return found[0] if len(found) == 1 and text.find("=", bold.end()) < 0 else None
    return None


def _last(text: str) -> Number | None:
    return next(_backwards(text), None)


def _backwards(text: str) -> Iterator[Number]:
    for line in reversed(text.split("\n")):
        yield from reversed(list(numbers_in(line)))
