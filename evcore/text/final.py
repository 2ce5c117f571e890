"""Finding where a reply marks its final answer, or takes one back."""

import re
from collections.abc import Iterator
from typing import NamedTuple

ANSWER_WORDS = (
    "answer|respuesta|resposta|réponse|antwort|antwoord|risposta|odpowiedź|jawaban(?:nya)?|jibu|cevap|đáp án|ответ|"
    "відповідь|答案|答え|正解|解答|回答|答(?=:)|정답|답변|답|คำตอบ|คําตอบ|الإجابة|الجواب|उत्तर|উত্তর|idahun|ìdáhùn"
)
IS_WORDS = (
    r"(?:is|es|é|est|ist|lautet|è|adalah|ni|là|(?:would|should|must|will) be)\b|"
    "应该是|应为|是|为|為|は|은|는|คือ|هي|هو|है"
)
QUALIFIERS = r"(?: (?:finale?|correcta?e?|correta|corretta|to (?:the|this|your) (?:question|problem)))?"
DISOWNED = ("wrong ", "incorrect ", "mistaken ", "tempting ")
"""After one of these, "answer is" marks no answer."""

_REACH = 400
"""How far after its mark an answer may end."""
_BOX = re.compile(r"\\(?:boxed|fbox) ?\{")
_BRACE = re.compile(r"[{}]")
# It opens with plain words and looks back from there, which lets the search skip ahead.
_MARK = re.compile(
    rf"(?:{ANSWER_WORDS}|####|a:)(?:(?<=####)(?=[ $*]{{0,9}}-?\$?[\d.,/]*\d%?(?: [a-z]+)?[ .*]*$)|(?<=^a:)"
    rf"|(?<=<answer)>|{QUALIFIERS}[ *\"]{{0,4}}(?:{IS_WORDS}|[:=])"
    r"|(?<=final answer)(?=[ *]{0,4}(?:$|[-$\d]))|(?<=[#*][ *]answer)\**$)",
    re.MULTILINE,
)
_FILLER = re.compile(r"(?:[\s:=*_`\"'(\[{~]|\$(?!\d)|about|approximately|roughly|exactly|therefore|then|thus|,\s)*")
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|[\n。]|</answer>")
_RETRACTION = re.compile(
    r"\b(?:wait\W{1,3}actually|no\W{1,3}wait|oops|scratch that|my mistake|i was wrong|sorry, i meant?|correction(?=:)"
    r"|(?:wait|actually)(?=\W{1,3}(?:(?:no|yes|wrong)(?! \w)|it(?: is|['’]s) |that(?: is|['’]s) (?:wrong|not))))\b",
    re.IGNORECASE,
)
_RETRACTING_WORDS = ("wait", "actually", "oops", "scratch", "mistake", "wrong", "sorry", "correction")


class Marked(NamedTuple):
    """The rest of the sentence after a mark such as "the answer is"."""

    start: int
    end: int
    final: bool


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


def correction(text: str) -> str:
    """What follows the last "wait, no" or its like. Empty where the text takes nothing back."""
    lower = text.lower()
    for word in _RETRACTING_WORDS:  # far quicker than the pattern
        if word in lower:
            *taken_back, rest = _RETRACTION.split(text)
            return rest if taken_back else ""
    return ""


def marked_answers(text: str) -> Iterator[Marked]:
    """Of a text in lower case: those that are called final, then the others, each from the last to the first."""
    for mark in _marks(text):
        start = _FILLER.match(text, mark.end(), mark.end() + _REACH).end()  # type: ignore[union-attr]
        stop = _SENTENCE_END.search(text, start, start + _REACH)
        if not text.startswith("\n1. ", start - 1) and not text.endswith(DISOWNED, 0, mark.start()):
            yield Marked(start, stop.start() if stop else min(start + _REACH, len(text)), _is_final(mark))


def _marks(text: str) -> Iterator[re.Match[str]]:
    if "final" in text or "####" in text or "<answer" in text:
        yield from sorted(_MARK.finditer(text), key=lambda mark: (_is_final(mark), mark.start()), reverse=True)
    else:  # most often the last line has one, and the rest need not be searched
        last_line = text.rfind("\n") + 1
        yield from [*_MARK.finditer(text, last_line)][::-1]
        yield from [*_MARK.finditer(text, 0, last_line)][::-1]


def _is_final(mark: re.Match[str]) -> bool:
    return mark[0] == "####" or mark.string.endswith(("final ", "<"), 0, mark.start())
