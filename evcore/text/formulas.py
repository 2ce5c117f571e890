"""Telling a reply's mathematics from its prose, and writing it as LaTeX."""

import re

from evcore.text.final import boxed, marked_answers
from evcore.text.glance import closing_integer
from evcore.text.numbers import NUMBER, tidy

_PROSE_OR_DELIMITED = re.compile(
    r"(?<![\\{A-Za-z])(?!sqrt|sin|cos|tan|log)[A-Za-z]{3}|\bis\b|[$\n#:]|\\[(\[]|\\boxed|\*\*"
)
_BOLD = re.compile(r"(?<![\w)])\*\*([^*\n]+)\*\*")
_SIGNS = str.maketrans({"−": "-", "×": r"\times ", "π": r"\pi ", "²": "^2", "³": "^3", "≤": r"\le ", "≥": r"\ge "})
_ROOT = re.compile(r"(?:√|(?<![\\a-z])sqrt(?=\()) ?(?:\(([^()]*)\)|(\d+(?:\.\d+)?|[a-zπ]))")
_MIXED = re.compile(r"(?<![\d.^/])(\d+) (\d+)/(\d+)(?![\d.]*\d)")
_WORD_BETWEEN_BOXES = re.compile(r"(?<![\\{a-z])(?!and\b|or\b)[a-z]{2,}+(?![^{}]{0,40}\})", re.IGNORECASE)
_OPERATOR = "[-−+*×/^=<>≤≥]"
# Terms that operators join. A lone letter is a variable, and so are two after a digit.
_TERM = r"(?:sqrt|[()√π²³]|\d++(?:\.\d++)?+(?:[x-z]{2}\b)?|(?<![^\W\d]|')[A-Za-z](?![A-Za-z'])){1,40}+"
_POINT = r"\(-?[\d./]{1,20}(?:, ?-?[\d./]{1,20}){1,3}\)"
_FORMULA = re.compile(rf"{_POINT}|[-−]?{_TERM}(?: ?{_OPERATOR}=? ?[-−]?{_TERM}){{0,40}}+")
_BEYOND_NUMBERS = re.compile(rf"[√π²³^]|sqrt|[A-Za-z] ?{_OPERATOR}|{_OPERATOR} ?[A-Za-z]|\d[ix-z]|,")
_NOT_PLAIN = re.compile(
    r"[\\√π²³^<>≤≥∞±{\[]|sqrt|\bpi\b|\d!|\d[a-z]\b|\b[b-z] ?[-+*/=]|[-+*/=] ?[b-z]\b|\d(?:, | and )-?\d"
)
_AFTER_THE_BOX = re.compile(r" *\}[\s.]*(?:\$\$?|\\[)\]])?(?!\s*p(?:ercent|ct))[^\d$%\\{}]*", re.IGNORECASE)
_ANNOUNCED = re.compile(
    r"(?:\A|(?:Final Answer: The final )?[Aa]nswer(?: is:?|:) )"
    r"(?:\$(?P<dollars>[^$\n]+)\$|\\\((?P<brackets>(?:(?!\\\)).)+)\\\))"
    r"(?:\.|\. I hope it is correct\.?)?\Z"
)
_TAIL = 250
_UNFINISHED = re.compile(r"[\d)] ?[-+*×÷] ?[\d(][^=]*\Z")


def is_number(text: str) -> bool:
    return text.isdecimal() or bool(NUMBER.fullmatch(tidy(text).strip("$ ")))


def answers_in_numbers(reply: str) -> bool:
    """Whether its answer is one plain number, or none, with nothing left to work out."""
    if closing_integer(reply):
        return True
    if "\\boxed" in reply:
        return reply.count("\\boxed") == 1 and is_number(boxed(reply) or "")
    text = reply.lower()
    if (marked := next(marked_answers(text), None)) and is_number(text[marked.start : marked.end].rstrip("*.")):
        return True
    ending = reply.rstrip()[-300:].rpartition("\n")[2]
    return bool(NUMBER.search(ending.lower())) and not _NOT_PLAIN.search(reply) and not _UNFINISHED.search(ending)


def delimited(reply: str) -> str:
    """The reply as math-verify needs it, which knows no Markdown or Unicode signs and joins all boxes into a set."""
    text = _BOLD.sub(r"\1", reply.strip())
    first, last = text.find(r"\boxed"), text.rfind(r"\boxed")
    text = text[max((word.end() for word in _WORD_BETWEEN_BOXES.finditer(text, first, last)), default=0) :]
    if not _PROSE_OR_DELIMITED.search(text):
        text = f"${text.rstrip('.')}$"
    elif "\\" not in text and text.count("$") < 2:
        text = _FORMULA.sub(lambda run: f"${run[0]}$" if _BEYOND_NUMBERS.search(run[0]) else run[0], text)
        text = _MIXED.sub(r"$\g<0>$", text)
    return latex_signs(text)


def final_formula(text: str) -> str | None:
    """The LaTeX that a delimited reply ends on, where math-verify could take nothing else for its answer."""
    if boxes := text.count(r"\boxed"):
        before, _, after = text.partition(r"\boxed{")
        box = boxed(text) if boxes == 1 and "I hope" not in before else None
        return box if box and _AFTER_THE_BOX.fullmatch(after.lstrip().removeprefix(box)) else None
    found = _ANNOUNCED.search(text, len(text) - _TAIL)
    if not found or "answer" in text[: found.start()].lower():
        return None
    return found["dollars"] or found["brackets"]


def latex_signs(text: str) -> str:
    return _MIXED.sub(r"\1\\frac{\2}{\3}", _ROOT.sub(r"\\sqrt{\1\2}", text)).translate(_SIGNS)
