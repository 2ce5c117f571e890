"""Where the reading of one case depends on later ones, the cases wait on disk."""

from collections.abc import Iterable, Iterator
from itertools import chain
from tempfile import TemporaryFile
from typing import Any, Protocol, TypeVar

import msgspec

from evcore.cases import Case
from evcore.errors import InputError, StoreError, within

T = TypeVar("T")


class Doubt(Protocol):
    """Something in a case that only its whole column can settle."""

    def note(self, case: Case) -> bool:
        """Learn from the case, and say whether it is in need of settling."""

    def settle(self, case: Case) -> None: ...


def settled(cases: Iterator[Case], doubt: Doubt, source: str) -> Iterator[Case]:
    noted = _noted(cases, doubt, source)
    for first in noted:
        if not first[0]:
            yield first[1]
            continue
        for in_doubt, case in after_all(chain([first], noted), tuple[bool, Case]):
            if in_doubt:
                with within(f"{source}, {case.place}"):
                    doubt.settle(case)
            yield case


def _noted(cases: Iterator[Case], doubt: Doubt, source: str) -> Iterator[tuple[bool, Case]]:
    for case in cases:
        try:
            yield doubt.note(case), case
        except InputError as error:
            raise InputError(f"{source}, {case.place}: {error}") from error


def after_all(items: Iterable[T], kind: Any) -> Iterator[T]:
    """The items, of which the first is given only when the last has been made."""
    encode = msgspec.json.Encoder().encode
    try:
        with TemporaryFile() as waiting:
            waiting.writelines(encode(item) + b"\n" for item in items)
            waiting.seek(0)
            yield from map(msgspec.json.Decoder(kind).decode, waiting)
    except OSError as error:
        raise StoreError(f"Cannot keep the cases in a temporary file: {error.strerror}.") from error
