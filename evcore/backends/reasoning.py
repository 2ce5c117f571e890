"""Telling a reply's answer from its thinking."""

import re
from typing import Any

from evcore.backends.chat import Reply

_TAG = re.compile(r"([<\[](?<!`.)/?think(?:ing)?[>\]])", re.IGNORECASE)  # one in backticks is only talked about


def reply_from(content: str, reasoning: str = "", **fields: Any) -> Reply:
    """A reply whose text is the content without any reasoning that was written into it."""
    parts = _TAG.split(content)
    if len(parts) == 1:
        return Reply(content, reasoning, **fields)
    said: list[str] = []
    thought = [reasoning]
    thinking = False
    for text, tag in zip(parts[::2], [*parts[1::2], ""], strict=True):
        (thought if thinking else said).append(text)
        if tag[1:2] == "/" and not thinking:  # the chat template opened the block
            thought += said
            said = []
        thinking = bool(tag) and tag[1] != "/"
    return Reply("".join(said).strip(), "\n".join(thought).strip(), raw=content, **fields)
