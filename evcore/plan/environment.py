"""Variables from the environment and from .env."""

import os
import re
from io import StringIO
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import parse_stream

from evcore.datasets.text import MB, read_text
from evcore.errors import InputError

_OURS = re.compile(r"\b(EVCORE|OLLAMA|OPENAI|LLAMA|CANDIDATE|JUDGE|EVIDENTLY|PREFECT)_")


def dotenv() -> dict[str, str]:
    """What .env sets, by lower-case name. Lines that are meant for other programs may have any form."""
    if not (path := Path(".env")).exists() or path.is_dir():
        return {}
    text = read_text(path, MB)
    for entry in parse_stream(StringIO(text)):
        if entry.error and _OURS.search(typed := entry.original.string):
            line = entry.original.line + typed[: -len(typed.lstrip())].count("\n")
            raise InputError(f"{path}, line {line}: write it as NAME=value, and close any quote that it opens.")
    return {name.lower(): value for name, value in dotenv_values(stream=StringIO(text)).items() if value}


def secret(name: str) -> str | None:
    """A variable that is read only when it is needed, so that it never becomes part of a plan or parameter."""
    value = (os.environ.get(name) or dotenv().get(name.lower()) or "").strip()
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{name} holds a line break or another character that cannot be sent to a server.")
    return value or None


def expand(text: str, secrets: list[str]) -> str:
    """Fill each ${NAME} from the environment, and add the values to `secrets`."""

    def fill(match: re.Match[str]) -> str:
        if (value := secret(match[1])) is None:
            raise InputError(f"The environment variable {match[1]} is not set.")
        secrets.append(value)
        return value

    return re.sub(r"\$\{(\w+)\}", fill, text)
