"""The Markdown that prompts and skills are written in."""

import re

IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
"""Chinese and Japanese, which put no spaces between words."""

_SPEAKER = re.compile(r"^(User|Assistant|Result):", re.MULTILINE)


def take_section(text: str, title: str) -> tuple[str, str]:
    """The text without its `## title` section, and what that section says."""
    found = re.search(rf"^## +{title}[ \t]*$(.*?)(?=^## |\Z)", text, re.MULTILINE | re.DOTALL | re.IGNORECASE)
    return (text[: found.start()] + text[found.end() :], found[1].strip()) if found else (text, "")


def example_turns(section: str) -> list[tuple[str, str]]:
    """Who speaks and what they say. A turn runs from `User:`, `Assistant:` or `Result:` to the next of them."""
    _, *parts = _SPEAKER.split(section)
    return [(speaker, said.strip()) for speaker, said in zip(parts[::2], parts[1::2], strict=True)]
