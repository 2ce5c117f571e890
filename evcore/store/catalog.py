"""What is known by name: dataset versions, benchmarks, baselines and the feedback on prompts."""

import hashlib
import uuid
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from evcore.cases import Case
from evcore.project.files import digest
from evcore.store.database import Database, reading

_SCHEMA = """
CREATE TABLE IF NOT EXISTS datasets (name, version, hash, cases, source, created, PRIMARY KEY (name, version));
CREATE TABLE IF NOT EXISTS names (kind, name, value, PRIMARY KEY (kind, name));
CREATE TABLE IF NOT EXISTS feedback (prompt, digest, subject, text, run_id, created);
"""
_encode = msgspec.json.Encoder().encode


class Dataset(NamedTuple):
    name: str
    version: int
    hash: str
    cases: int
    source: str
    created: str


class Feedback(NamedTuple):
    prompt: str
    digest: str
    subject: str
    """The benchmark and model that earned it."""
    text: str
    run_id: str
    created: str


class Names:
    """A small stored mapping."""

    def __init__(self, db: Database, kind: str) -> None:
        self._db, self._kind = db, kind

    def all(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT name, value FROM names WHERE kind = ? ORDER BY name", self._kind))

    def get(self, name: str) -> str | None:
        return self.all().get(name)

    def set(self, name: str, value: str) -> None:
        self._db.execute("REPLACE INTO names VALUES (?, ?, ?)", self._kind, name, value)

    def remove(self, name: str) -> None:
        self._db.execute("DELETE FROM names WHERE kind = ? AND name = ?", self._kind, name)


class Catalog:
    def __init__(self, root: Path, stored: bool) -> None:
        self._snapshots = root / "datasets"
        self._db = Database(root / "catalog.db" if stored else None, _SCHEMA)
        self.benchmarks = self.names("benchmark")
        self.benchmark_files = self.names("benchmark file")
        """Where each was last run from, which leads to its stored runs' code and prompts."""
        self.baselines = self.names("baseline")
        self.scorers = self.names("scorer")
        """Those registered through the API, each as the JSON of a benchmark's scorer."""

    def names(self, kind: str) -> Names:
        return Names(self._db, kind)

    def datasets(self, name: str | None = None) -> list[Dataset]:
        """Every version, oldest first."""
        found = self._db.execute("SELECT * FROM datasets WHERE name = coalesce(?, name) ORDER BY name, version", name)
        return [Dataset(*row) for row in found]

    def add_dataset(self, name: str, source: str, cases: Iterable[Case], created: str) -> Dataset:
        """Snapshot the cases. They make a new version only where they differ from the newest one."""
        found, count = self._snapshot(cases)
        self._db.execute(
            """INSERT INTO datasets SELECT ?1, 1 + (SELECT count(*) FROM datasets WHERE name = ?1), ?2, ?3, ?4, ?5
            WHERE ?2 IS NOT (SELECT hash FROM datasets WHERE name = ?1 ORDER BY version DESC LIMIT 1)""",
            *(name, found, count, source, created),
        )
        return next(dataset for dataset in reversed(self.datasets(name)) if dataset.hash == found)

    def cases(self, dataset: Dataset, limit: int | None = None) -> Iterator[Case]:
        decode = msgspec.json.Decoder(Case).decode
        with reading(path := self._snapshots / f"{dataset.hash}.jsonl"), path.open("rb") as lines:
            yield from map(decode, islice(lines, limit))

    def original(self, name: str) -> Path:
        """Where a dataset's rows may be kept as they were given."""
        return self._snapshots / f"{digest(name)}.original.json"

    def remove_dataset(self, name: str) -> None:
        """Runs keep their own copy of the cases, so none is harmed."""
        hashes = {dataset.hash for dataset in self.datasets(name)}
        self._db.execute("DELETE FROM datasets WHERE name = ?", name)
        self.original(name).unlink(missing_ok=True)
        for unused in hashes - {dataset.hash for dataset in self.datasets()}:
            (self._snapshots / f"{unused}.jsonl").unlink(missing_ok=True)

    def feedback(self) -> list[Feedback]:
        return [Feedback(*row) for row in self._db.execute("SELECT * FROM feedback ORDER BY rowid")]

    def add_feedback(self, entry: Feedback) -> None:
        """Append it, unless it only repeats the last word on the same subject."""
        self._db.execute(
            """INSERT INTO feedback SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE ?4 IS NOT
            (SELECT text FROM feedback WHERE (prompt, digest, subject) = (?1, ?2, ?3) ORDER BY rowid DESC LIMIT 1)""",
            *entry,
        )

    def _snapshot(self, cases: Iterable[Case]) -> tuple[str, int]:
        self._snapshots.mkdir(exist_ok=True)
        draft, count = self._snapshots / f".{uuid.uuid4().hex}.part", 0

        def written() -> Iterator[Case]:
            nonlocal count
            with draft.open("wb") as file:
                for case in cases:
                    file.write(_encode(case) + b"\n")
                    count += 1
                    yield case

        try:
            found = content_hash(written())
            draft.replace(self._snapshots / f"{found}.jsonl")
        finally:
            draft.unlink(missing_ok=True)
        return found, count


def content_hash(cases: Iterable[Case], **ignored: None) -> str:
    content = hashlib.sha256()
    for case in cases:
        content.update(_encode(msgspec.structs.replace(case, place="", **ignored)))
    return content.hexdigest()[:16]
