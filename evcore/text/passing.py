"""Whether a reply answers with one name, and has another only in passing."""

import re

from evcore.text.names import NAME
from evcore.text.questions import Question
from evcore.text.terms import SMALL_WORDS
from evcore.text.words import Span, fold, rough_words

_END = re.compile(r"[.!?,;\n](?:(?<=[.!?])(?<!\b\w.)(?<!\b[A-Z][rt].)(?<!Mrs.)\s|(?<=[;\n])|(?<=,) (?=[a-z]))")
_SUBJECT = re.compile(rf"\**(?P<name>{NAME.pattern})(?<!['’]s)\** (?P<verb>[a-z]+)")
_PREDICATE = re.compile(rf"[ '’](?P<link>is|was|(?<=t.)s|by)\s(?:the\s)?[\"“*]*(?P<name>{NAME.pattern})[\"”*.]*\Z")
_AS_WELL = re.compile(r"\b(?:also|too|as well|together|along|known|called|named?|born|alias|aka|actually|in fact)\b")
_RUNNER_UP = re.compile(r"\b(?:second|third|next|former|previous)\b")
_NESTED = re.compile(r"\b(?:where|when|how|why)\b")  # Paris does not rule out France
_CONCEDING = ("while ", "although ", "though ", "despite ", "many ", "some ", "people ")
_EMPTY = SMALL_WORDS | {"answer"}
_OPENING = 500
_MOST_ADDED = 2


def other_answer(reply: str, folded: str, span: Span, question: Question) -> str | None:
    """The name that fills the gap in the question, where no statement with the name at this place does."""
    opens_on_it = not _END.search(reply, 0, min(span[0] + 1, _OPENING)) and not folded.startswith(_CONCEDING)
    if opens_on_it or (mention := folded[slice(*span)]) in reply or not (asked := _content(question.text)):
        return None
    statements = {statement.strip(): fold(statement) for statement in _END.split(reply[:_OPENING])}
    own = [text for text in statements.values() if mention in text] or [fold(reply[_OPENING:])]
    if any(_answers(text, mention, asked) for text in own) or question.has(_NESTED):
        return None
    for at, (statement, text) in enumerate(statements.items()):
        stated = None if mention in text else _PREDICATE.search(statement) or _SUBJECT.match(statement)
        if (
            not stated
            or _content(stated["name"].lower()) <= asked
            or _content(fold(stated["name"])) & _content(mention)
        ):
            continue
        rest = _content(text.replace(fold(stated["name"]), " "))
        missing, added = asked - rest - _content(" ".join(question.counted)), len(rest - asked)
        reworded = stated.groupdict().get("link") == "by" and added > 0  # "who wrote it?", and "it was written by"
        if not _content(stated.groupdict().get("verb", "")) <= asked:
            continue  # the capital is only the sentence's
        fills = rest & asked and len(missing) <= reworded and added <= (_MOST_ADDED if at == 0 else reworded)
        if (fills or (not rest and at == 0 and stated.re is _PREDICATE)) and not missing & _content(" ".join(own)):
            return stated["name"]
    return None


def _answers(statement: str, mention: str, asked: set[str]) -> bool:
    """Whether it restates the question, or says nothing else, or adds the mention to what was said."""
    rest = _content(statement.replace(mention, " "))
    runner_up = _content(" ".join(_RUNNER_UP.findall(statement))) - asked
    return (asked <= rest and not runner_up) or not rest or bool(_AS_WELL.search(statement))


def _content(text: str) -> set[str]:
    """Its telling words, each by its first letters, so that endings do not count."""
    return {word[:4] for word in rough_words(text) if word not in _EMPTY}
