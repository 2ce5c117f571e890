"""Settling the plainest replies at a glance, as the full reading would but far more quickly."""

import re

from evcore.text.final import DISOWNED

_INTEGER = r"\$?([1-9]\d{0,14}|0)\.?\Z"
_MARKED = re.compile(rf"(?:(?:\A|\n)a: |#### |(?:\A|\n|\. |so,? )(?:the )?answer(?: is|:) ){_INTEGER}")
_SUBJECT = r"it|that|the (?:sum|total|result|product|difference)|(?:[\d +*/x×÷()-]|plus|minus|times|divided by)+"
_BARE = re.compile(rf"(?:(?:{_SUBJECT}) (?:=|is|equals) |that makes )?{_INTEGER}")
_OUTRANKING = ("final", "boxed", "fbox", "<answer", "####", *DISOWNED)
_TAIL = 40


def closing_integer(reply: str) -> str | None:
    """The plain whole number that a reply ends on, where it is marked as the answer and nothing outranks that mark."""
    text = reply.lower()
    if len(text) <= _TAIL and (bare := _BARE.match(text)):
        return bare[1]
    if not (closing := _MARKED.search(text, len(text) - _TAIL)):
        return None
    earlier = text[: closing.start()]
    for word in _OUTRANKING:
        if word in earlier:
            return None
    return closing[1]
