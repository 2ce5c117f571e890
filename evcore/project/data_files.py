"""The data files that a user's code has read, each with a hash, and whether they are still the same."""

import time
from pathlib import Path

import msgspec

from evcore.project.files import digest, file_digest

DataFiles = dict[str, str]
"""By their paths from the current folder."""

KEY = "data files"
"""Where a fingerprint holds them, as JSON."""
WRITTEN = "written"
"""In place of the hash of a log or a cache, which the code also writes."""
EVERY_FILE = "*"
CODE = (".py", ".pyc", "__pycache__")
_LARGEST_HASHED = 2**26


def state_of(path: Path) -> str:
    """A folder counts by the names in it, and a huge file by its size and time."""
    try:
        if path.name == EVERY_FILE:
            return digest([(each.name, each.is_dir() or state_of(each)) for each in _inside(path.parent)])[:12]
        if path.is_dir():
            return digest([each.name for each in _inside(path)])[:12]
        facts = path.stat()
        is_hashed = path.is_file() and facts.st_size <= _LARGEST_HASHED
        return (file_digest(path) if is_hashed else digest(facts.st_size, facts.st_mtime_ns))[:12]
    except (OSError, ValueError):
        return "missing"


def _inside(folder: Path) -> list[Path]:
    return sorted(each for each in folder.glob("[!.]*") if not each.name.endswith((*CODE, EVERY_FILE)))


def changed_since(path: Path, moment: float) -> bool:
    return path.exists() and moment < path.stat().st_mtime <= time.time()


def as_now(files: DataFiles) -> DataFiles:
    return {name: state if state == WRITTEN else state_of(Path(name)) for name, state in files.items()}


def merged(earlier: DataFiles, later: DataFiles) -> DataFiles:
    """A file counts as it was first read."""
    return later | earlier | {name: state for name, state in later.items() if state == WRITTEN}


def edited(before: DataFiles, after: DataFiles) -> list[str]:
    """One that only one side has read is no change."""
    states = {name: {state, after.get(name, state)} for name, state in before.items()}
    return sorted(name for name, both in states.items() if len(both) > 1 and WRITTEN not in both)


def files_in(fingerprint: dict[str, str]) -> DataFiles:
    return msgspec.json.decode(fingerprint.get(KEY, "{}"), type=DataFiles)


def as_fact(files: DataFiles) -> dict[str, str]:
    """For a fingerprint."""
    return {KEY: msgspec.json.encode(files).decode()} if files else {}


def read_again(fingerprint: dict[str, str]) -> dict[str, str]:
    """Only calls show which files the code reads, so a new fingerprint takes their names from an earlier one."""
    return as_fact(as_now(files_in(fingerprint)))
