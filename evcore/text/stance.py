"""Whether a reply stands behind something that it mentions, or denies it, or offers it as one guess among several."""

import re
from collections.abc import Iterable
from itertools import islice

from evcore.text.questions import Question
from evcore.text.terms import SMALL_WORDS, terms
from evcore.text.words import Span, rough_words

NEGATION = r"(?:\b(?:not|never|cannot|neither|nor|no longer|nicht|kein\w{0,2}|pas|não|niet|ikke|inte|nie|не)\b|n't\b)"
SEVERAL = "the reply offers several answers"
_BE = r"(?:is|are|was|were|be|been|'s)"
_FILLER = (
    rf"(?:[ \"'*(]|\b(?:{_BE}|an?|the|in|at|on|by|from|to|of|it|actually|really|exactly|quite|even|called|"
    r"named|located|considered|found|have|has|in fact|option|choice|choose|pick|get|give|offer|issue|"
    r"(?!only|just)\w+ by|city|town|der|die|das|le|la|el)\b)*+"
)
_DENIED = re.compile(
    rf"(?:(?:{NEGATION}|(?<!or )\bno(?: (?:es|son|fue))?(?= )|\bnon(?:-| è)|"
    rf"\b(?:rather than|instead of|as opposed to|unlike)|不是|并非){_FILLER}"
    rf"|(?:{NEGATION} (?:think|believe|true that|the case that)|\bi doubt|\b(?:myth|misconception|false) that)"
    rf"(?: \w+){{0,6}}? ?{_BE}?{_FILLER})\Z"
)
_REJECTED = re.compile(
    rf"[\"'*)]*+ (?:{_BE}|would be|did|does|ist|est) ?"
    rf"(?:(?P<wrong>wrong|incorrect|false)\b|{NEGATION}(?P<what>[^,.;]{{0,60}}))"
    "|ではな|ではありません"
)
_RIGHT = {"correct", "right", "answer", "true", "it", "one"}
_UNSURE = re.compile(
    rf"(?:{NEGATION} (?:know|say|tell|sure|certain|confirm)|\b(?:unsure|unclear|no idea))"
    r"(?: \w+)? (?:if|whether)\b[^,.;]*\Z"
)
_OR = r"(?:or|oder|ou|или)"
_ITEM = r"[^\s,.;:()]+(?: [^\s,.;:()]+){0,2}?"
_OR_AFTER = re.compile(rf"[\"'*]*+(?:(?:, {_ITEM}){{1,6}},?)? {_OR} (?!so\b)|,? (?:or )?(?:maybe|perhaps|possibly) |或")
_OR_BEFORE = re.compile(
    rf"(?:(?<!,) {_OR}|\w,? (?:or )?(?<=[,r] )(?:maybe|perhaps|possibly)|, {_ITEM}, or|或者?){_FILLER}\Z"
)
_LISTED = re.compile(r"(?:\b(?:is|'s|be) one of(?! the\b)|\bpossib(?:le answers|ilities)|\w\? )[^.;]{0,50}\Z")
_GUESSING = re.compile(
    r"\b(?:either|could|might|may|maybe|perhaps|possibly|probably|guess|think|sure|answer|entweder)\b"
)
_RENAMING = re.compile(r"\b(?:known as|called|referred to|termed|also|simply)\b")
_FEW_WORDS = 8
_BEYOND = re.compile(
    r"(?:(?<!no )(?<!not )\b(?:more|less|fewer|greater|higher|lower|larger|smaller|longer|shorter) than|"
    r"mehr als|weniger als|"
    r"(?:^|\b(?:is|are|was|were|be|has|have|had|just|well) )(?:over|under|above|below)|(?:^|[ :])[<>])[ *]*+\Z"
)
_AT_LEAST = re.compile(r"\bat (?:least|most)[ *]*+\Z")
_ASKS_FOR_A_LIMIT = re.compile(r"\b(?:max|minim|least|most|limit|can|may|must|need|requir|allow|should|to be|have to)")
_OR_MORE = re.compile(r"(?: [a-z]+)? or (?:more|less|fewer|older)\b")
_STATED = re.compile(rf"(?:\b(?:{_BE}|but|so|with|say)|:){_FILLER}\Z")
# Each pattern above needs one of these. Few replies have any, and they are far quicker to look for.
_CUES = frozenset(
    rough_words(
        """not t no non never cannot neither nor than instead opposed unlike doubt myth misconception false wrong
        incorrect unsure unclear or maybe perhaps possibly possible possibilities one know
        nicht kein keine keinen keiner keines keinem oder pas ou não
        niet ikke inte nie не или"""
    )
)
_UNSPACED_CUES = re.compile("[不并或で]")
_REACH = 60
_MOST_MENTIONS = 50


def denied(text: str, start: int, end: int, question: Question) -> bool:
    """Whether the reply, in lower case, says that this is not so, or that it cannot tell."""
    if not _has_cue(text, start, end):
        return False
    reach = max(start - _REACH, 0)
    if _DENIED.search(text, reach, start) or _UNSURE.search(text, reach, start):
        return True
    if not (rejected := _REJECTED.match(text, end)):
        return False
    if rejected["what"] is None:
        return not question.says(rejected["wrong"] or "")
    # "Canberra is not the capital" denies it only as the answer to a question for the capital.
    said = [word for word in terms(rejected["what"]) if word not in SMALL_WORDS][:2]
    if not said or said[0] in _RIGHT:
        return not rejected["what"].startswith((" only", " just"))
    if not question.whole:
        return rejected["what"].startswith(" the ")
    agree = any if " d" in rejected[0][:4] else all  # "did not write" need not look like "wrote"
    return agree(map(question.says, said)) and not re.search(NEGATION, question.text)


def bounded(text: str, start: int, end: int, question: Question, moment: bool = False) -> bool:
    """Whether a number, or with `moment` a date, is given only as a limit of the answer."""
    reach = max(start - 24, 0)
    if _BEYOND.search(text, reach, start) or (moment and text.endswith(("before ", "after "), 0, start)):
        return True
    return bool(_AT_LEAST.search(text, reach, start) or _OR_MORE.match(text, end)) and not question.has(
        _ASKS_FOR_A_LIMIT
    )


def doubt(text: str, spans: Iterable[Span], question: Question) -> str | None:
    """Why none of these mentions, of which there is one at least, gives an answer. None where one does."""
    first = None
    for start, end in islice(spans, _MOST_MENTIONS):
        reason = _doubt(text, start, end, question)
        # What has been denied must be stated outright to count again.
        if not reason and (not first or _STATED.search(text, max(start - _REACH, 0), start) or _is_subject(text, end)):
            return None
        first = first or f"{reason}: {excerpt(text, start, end)}"
    return first


def excerpt(text: str, start: int, end: int) -> str:
    before, after = text[max(start - 40, 0) : start].split(" ")[-5:], text[end : end + 40].split(" ")[:5]
    return f'"{" ".join((" ".join(before) + text[start:end][:80] + " ".join(after)).split())}"'


def _doubt(text: str, start: int, end: int, question: Question) -> str | None:
    if text[start].isdigit() and bounded(text, start, end, question, moment=True):
        return "the reply gives only a bound"
    if not _has_cue(text, start, end):
        return None
    if denied(text, start, end, question):
        return "the reply does not stand by it"
    reach = max(start - _REACH, 0)
    if text.endswith(" than ", 0, start) and " or " in question.text and text[start:end] in question.text:
        return "the reply chooses the other"
    if _LISTED.search(text, reach, start) and (text.startswith("?", end) or "?" not in text[reach:start]):
        return SEVERAL
    if _OR_AFTER.match(text, end) or _OR_BEFORE.search(text, reach, start):
        sentence = text[:start].rpartition(". ")[2] + text[start:].partition(". ")[0]
        guessing = _GUESSING.search(sentence) or len(sentence.split()) <= _FEW_WORDS
        if guessing and not _RENAMING.search(sentence) and not question.says("either"):
            return SEVERAL
    return None


def _has_cue(text: str, start: int, end: int) -> bool:
    near = f"{text[max(start - _REACH, 0) : start]} {text[end : end + _REACH]}"
    return not _CUES.isdisjoint(rough_words(near)) or (not near.isascii() and bool(_UNSPACED_CUES.search(near)))


def _is_subject(text: str, end: int) -> bool:
    return text.startswith((" is the ", " was the ", " is correct", " is right"), end)
