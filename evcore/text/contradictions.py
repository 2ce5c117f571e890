"""Whether a reply contradicts a reference: by another number, date or name, or by denying what the other affirms.

What it only adds or leaves out is no contradiction.
"""

import re
from collections.abc import Iterator
from itertools import islice, product

from evcore.text.facts import Fact, Statement, statements
from evcore.text.figures import given_number
from evcore.text.golds import mismatch
from evcore.text.numbers import tidy
from evcore.text.polarity import says_yes
from evcore.text.questions import Question
from evcore.text.stance import NEGATION
from evcore.text.terms import stems
from evcore.text.words import fold

_DENYING = re.compile(
    rf"(?:\b(?:ca|wo|\w+?)(?=n't))?{NEGATION}(?! (?:only|just))(?: able\b)?"
    r"|\b(?:no(?= \w)|without|unable|out of(?= stock))\b"
    r"|\b(?:un|non-|in(?=eligible|valid|active|co[mr])|im(?=poss))(?=\w+(?:ed|ble|id|ful|ive|ect|ete)\b)"
)
_CLAUSE_END = re.compile(r"[,;:()]| - | (?:and|but|so|because|as|since|while|though|although|which) ")
# "Not after 30 days" and "within 30 days" say the same, and so do "do not share it" and "avoid sharing it".
_LIMITING = re.compile(
    r"\b(?:if|whether|unless|until|after|before|once|than|over|beyond|past|except|outside|other|yet)\b"
)
_IMPLYING_NO = re.compile(
    r"\b(?:avoid|refrain|stop|fail|lack|refus|declin|den[iy]|prohibit|forbid|bann|exclu|prevent|against|free|zero|"
    r"out of|nothing|none|nobody|rather|instead|separate|distinct|optional|waive|\w{3,}less\b)"
)
_SCOPE = 3
_MOST_FACTS = 50


def contradiction(reference: str, reply: str, question: str = "") -> str | None:
    """In a few words that quote both. None where there is none to be seen."""
    asked, held, said = Question(question), statements(reference), statements(reply)
    if not (held and said):
        return None
    if {says_yes(held[0].text, asked), says_yes(said[0].text, asked)} == {True, False}:
        return _quoting(said[0].text, held[0].text)
    if "=" in reference or "=" in reply:  # two ways to one result need share no other number
        before, now = (given_number(tidy(text), asked)[1] for text in (reference, reply))
        if before and now:
            return None if now.equals(before) else _quoting(now.text, before.text)
    repeated = [] if " or " in asked.text else [fact for each in statements(asked.text) for fact in each.facts]
    new = [pair for pair in _only_in(said, held, f"{reference} {asked.text}") if not any(map(pair[0].agrees, repeated))]
    for (lost, old), (fact, statement) in product(islice(_only_in(held, said, reply), _MOST_FACTS), new[:_MOST_FACTS]):
        if _stands_for(fact, lost, statement, old, alone=len(held) == len(said) == 1):
            return _quoting(fact.written, lost.written)
    for denying, affirming in _denials(said, held):
        return _quoting(denying, affirming)
    for denying, affirming in _denials(held, said):
        return _quoting(affirming, denying)
    return None


def _quoting(said: str, held: str) -> str:
    return f'"{said:.100}" in place of "{held:.100}"'


def _only_in(own: list[Statement], others: list[Statement], text: str) -> Iterator[tuple[Fact, Statement]]:
    theirs = [fact for other in others for fact in other.facts]
    words = {word[:4] for other in others for word in other.words}
    counted = {fact.kind for statement in own for fact in statement.facts if fact.kind.startswith("count")}
    for statement in own:
        for fact in statement.facts:
            # Where both texts count tablets and times, "two tablets" is not borne out by "two times".
            if any(fact.agrees(each) for each in theirs if each.kind == fact.kind or each.kind not in counted):
                continue
            # "Mr Darcy" may be "Darcy" there, and a country may have another of its names.
            is_name = fact.kind.startswith("name")
            surname = {word[:4] for word in stems(fold(fact.written))[-1:]}
            if not is_name or (not surname & words and mismatch([fact.written], text, "Which nationality?")):
                yield fact, statement


def _stands_for(new: Fact, lost: Fact, statement: Statement, old: Statement, alone: bool) -> bool:
    """Whether they are of a kind, in sentences about the same thing, and the new one does not join one that stays."""
    if new.kind != lost.kind and not (alone and new.kind.startswith("after") and lost.kind.startswith("after")):
        return False
    own, theirs = statement.words - set(stems(fold(new.written))), old.words - set(stems(fold(lost.written)))
    if not (own and theirs) or (alone and not new.kind.startswith("name")):
        return alone
    kept = (fact for fact in statement.facts if fact.kind == new.kind and any(map(fact.agrees, old.facts)))
    if new.kind.startswith("name") and any(kept):
        return False
    return len(own & theirs) >= min(len(own), len(theirs)) / (3 if new.unit else 2)


def _denials(own: list[Statement], others: list[Statement]) -> Iterator[tuple[str, str]]:
    """Each clause that denies what one of the other sentences affirms, with that sentence."""
    affirmed = [(other.text, _affirmed(other)) for other in others]
    also = [_affirmed(statement) for statement in own]
    denied_too = [scope for other in others for *_, scope in _denied(other)]
    for statement in own:
        limits = _LIMITING.findall(statement.text.lower())
        for clause, subject, scope in _denied(statement):
            if any(words.issuperset(scope) for words in also) or any(scope[0] in other for other in denied_too):
                continue  # it makes an exception to what it affirms, or both deny it
            for text, words in affirmed:
                same_subject = len(words.intersection(subject)) >= len(subject) / 2
                if not (words.issuperset(scope) and same_subject and all(limit in text.lower() for limit in limits)):
                    continue
                if not _is_another_kind(subject, stems(fold(text))) and all(
                    word in clause for word in _IMPLYING_NO.findall(text.lower())
                ):
                    yield clause, text


def _is_another_kind(subject: list[str], words: list[str]) -> bool:
    """As express shipping is where the words speak of standard shipping."""
    if len(subject) < 2 or subject[-2] in words:
        return False
    return words[1:2] == subject[-1:] and words[0] not in subject


def _denied(statement: Statement) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each clause with one denial in it, the words before that, and the first few after it."""
    for clause in _CLAUSE_END.split(fold(statement.text)):
        if len(parts := _DENYING.split(clause)) == 2 and (scope := stems(parts[1])[:_SCOPE]):
            yield clause.strip(), stems(parts[0]), scope


def _affirmed(statement: Statement) -> set[str]:
    text = fold(statement.text)
    if text.endswith("?"):
        return set()
    clauses = (_DENYING.split(clause) for clause in _CLAUSE_END.split(text))
    return {word for parts in clauses if len(parts) == 1 for word in stems(parts[0])}
