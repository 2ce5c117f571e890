"""A question's lettered options, and which of them a reply selects, where it may select several."""

import re
from collections.abc import Iterator

from evcore.text.final import boxed, correction
from evcore.text.questions import Question
from evcore.text.stance import denied, doubt
from evcore.text.words import find_words, fold, visible

_OPTION = re.compile(r"^\(?([A-J])[.):] +(.+)", re.MULTILINE)
_LETTER = r"(?<![\w'’/-])(?![AI] (?!(?:and|or|is|are)\b)[a-z])[A-J](?![\w'’]|\.\w|-\w)"
_RUN = re.compile(rf"""{_LETTER}(?:[)\]*"']*+(?:[,;/&+ ]|\band\b|(\bor\b))++[(\[*"']*+[A-J](?![\w'’]))*+""")
_ONLY_LETTERS = re.compile(r"\s*+[A-J](?:\s*+(?:[,;&]|\band\b)\s*+[A-J])*+\s*+")
_BARE = re.compile(r"\W*+([A-J]{2,10}|[a-j](?:(?:[,; &]|and)++[a-j])*+)\W*+")
_MARK = re.compile(r"(?i)\b(?:answers?|(?:correct|right) (?:options?|choices?|ones?))\W{0,3}(?: are| is|:)\W*?(?=\w)")
_REJECTED = re.compile(r"(?i)\b(?:incorrect|wrong|false|not|no)\b|n['’]t\b|[✗✘❌]")
_PIECE = re.compile(
    r"\n|[;!]|(?<!^[A-J])\. (?!…)|,? (?:but|while|whereas|because|since|unlike)\b|,(?= not\b)", re.MULTILINE
)
_LONGEST = 5000


def options_in(question: str) -> dict[str, str]:
    return dict(_OPTION.findall(question[-_LONGEST:]))


def as_letters(golds: list[str]) -> set[str]:
    """The letters of golds that are nothing else, listed or written as `A, C`."""
    return set(re.findall("[A-J]", "".join(golds))) if all(map(_ONLY_LETTERS.fullmatch, golds)) else set()


def selected_letters(reply: str, question: Question) -> set[str]:
    """Those that follow "the answers are", else all that it puts forward. "A or C" selects nothing."""
    text = visible(reply).strip()[-_LONGEST:]
    text = boxed(text) or correction(text) or text
    if bare := _BARE.fullmatch(text):
        return set(re.findall("[A-J]", bare[1].replace("and", "").upper()))
    options = options_in(question.whole)
    marked = [text[mark.end() :].partition("\n\n")[0] for mark in _MARK.finditer(text)]
    for part in (*marked[::-1], text):
        if runs := list(_put_forward(part, options)):
            letters = {letter for run in runs for letter in re.findall("[A-J]", run[0])}
            return set() if any(run[1] for run in runs) else letters
    return named_options(text, question)


def named_option(reply: str, question: Question) -> str | None:
    """The one option that a reply gives by its text, where it has no option's letter in it."""
    options = options_in(question.whole)
    if len(options) < 2 or any(run[0][0] in options for run in _RUN.finditer(_without(reply, options))):
        return None
    named = named_options(reply, question, doubting=True)
    return named.pop() if len(named) == 1 else None


def named_options(reply: str, question: Question, doubting: bool = False) -> set[str]:
    text, named = fold(reply[-_LONGEST:]), set()
    for letter, option in sorted(options_in(question.whole).items(), key=lambda item: -len(item[1])):
        phrase = fold(option).rstrip(".")
        spans = list(find_words(text, phrase)) if phrase else []
        stated = [span for span in spans if not denied(text, *span, question)]
        if stated and not (doubting and doubt(text, spans, question)):
            named.add(letter)
        for start, end in spans:  # "sea otter" does not also name "otter"
            text = text[:start] + "x" * (end - start) + text[end:]
    return named


def _put_forward(text: str, options: dict[str, str]) -> Iterator[re.Match[str]]:
    """A list of letters that stands alone is the answer, and what follows it explains."""
    pieces = [piece for piece in _PIECE.split(_without(text, options)) if piece.strip()]
    for at, piece in enumerate(pieces):
        if not _REJECTED.search(piece):
            runs = list(_RUN.finditer(piece))
            yield from runs
            if not at and len(runs) == 1 and len(runs[0][0]) > 1:
                return


def _without(text: str, options: dict[str, str]) -> str:
    """An option's own words, such as "vitamin C" or "does not float", neither select nor reject."""
    for option in sorted(options.values(), key=len, reverse=True):
        text = text.replace(option.strip(), "…") if len(option.strip()) > 1 else text
    return text
