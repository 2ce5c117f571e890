"""Every failure that reaches a user as one message instead of a traceback."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class EvcoreError(Exception):
    exit_code = 3


class InputError(EvcoreError):
    """A file, flag or setting is wrong. The message names the cause and the place."""

    exit_code = 2


class StoreError(EvcoreError):
    """Stored data cannot be read or written."""


class UnreachableError(EvcoreError):
    """A server is down, so further calls are pointless."""


class CallError(EvcoreError):
    """One call failed for good. Its case is an error or unscored, and the run goes on."""


class NotRecordedError(CallError):
    """A replay was asked for a reply that its recording lacks."""


@contextmanager
def within(place: object) -> Iterator[None]:
    """Bad input that is found in the block is said to be at this place."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def suggest(word: str, known: Iterable[str]) -> str:
    """The sentence that follows an unknown name: the nearest known one, or else the choices."""
    names = {name.lower(): name for name in sorted(known)}
    if nearest := get_close_matches(word.lower(), names, n=1):
        return f"Did you mean '{names[nearest[0]]}'?"
    shown = list(names.values())
    return f"Known: {', '.join(shown[:30]) or 'none'}{', ...' * (len(shown) > 30)}."


def from_os_error(error: OSError) -> StoreError:
    place = f" {error.filename}" if error.filename else " a file"
    advice = " Free some space, then go on with --resume." if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
    return StoreError(f"Cannot use{place}: {error.strerror or error}.{advice}")
