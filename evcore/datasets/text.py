"""Users' files as text, and the limits on their size."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from evcore.errors import InputError

MB = 1_000_000
MAX_FILE = 4000 * MB
MAX_UNSTREAMED = 500 * MB
MAX_YAML = 50 * MB
MAX_LINE = 50 * MB


def check_size(size: int, limit: int, where: object) -> None:
    if size > limit:
        raise InputError(f"{where} is larger than the limit of {limit // MB:,} MB.")


def read_text(path: Path, limit: int) -> str:
    with _opened(path) as file:
        check_size(path.stat().st_size, limit, path)
        return file.read()


def read_lines(path: Path) -> Iterator[str]:
    with _opened(path) as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                check_size(len(line), MAX_LINE, f"{path}, line {number}")
            yield line


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        with path.open("rb") as raw, TextIOWrapper(raw, json.detect_encoding(raw.peek(4))) as file:
            yield file
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        # The error holds only the block that was being decoded, so count the lines anew.
        with path.open(encoding=file.encoding, errors="replace") as again:
            line = next(number for number, text in enumerate(again, 1) if "\ufffd" in text)
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8 (in Excel: 'CSV UTF-8', or .xlsx)."
        ) from error
