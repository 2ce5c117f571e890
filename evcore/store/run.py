"""One run on disk: a folder with its manifest, its own copy of the cases, and all that was measured."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

import msgspec
from filelock import BaseFileLock, FileLock, Timeout

from evcore.cases import Answer, Case, Row, Score
from evcore.errors import InputError, StoreError, suggest
from evcore.manifest import Finding, Manifest
from evcore.project.files import as_json, write_text
from evcore.store.database import Database, read_json, reading
from evcore.store.formats import read_manifest
from evcore.store.labels import LabelBook
from evcore.store.replies import Replies
from evcore.summary import Summary

# A slot is one case and repeat: position * repeats + repeat.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS cases (position INTEGER PRIMARY KEY, id TEXT NOT NULL, body BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS answers (slot INTEGER PRIMARY KEY, failed INTEGER NOT NULL, body BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS scores (slot INTEGER PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS grades (slot INTEGER PRIMARY KEY, body BLOB NOT NULL);
"""
_ROWS = """
SELECT slot, length(cases.body) + length(answers.body) + ifnull(length(grades.body), 0),
cases.body, answers.body, scores.body, grades.body FROM answers
CROSS JOIN cases ON position = slot / ?1 LEFT JOIN scores USING (slot) LEFT JOIN grades USING (slot)
WHERE slot >= ?2 AND slot < ?3 AND {} ORDER BY slot
"""
_UNSCORED = "NOT failed AND scores.slot IS NULL"
_SCORES = """
SELECT slot, ifnull(length(scores.body), 0) + ifnull(length(grades.body), 0), scores.body, grades.body FROM answers
LEFT JOIN scores USING (slot) LEFT JOIN grades USING (slot) WHERE slot >= ?2 AND slot < ?3 ORDER BY slot
"""
_CASES = "SELECT position, length(body), body FROM cases WHERE position >= ?2 AND position < ?3 ORDER BY position"
_PAGE_BYTES = 200_000

Scores = dict[str, Score]
Scored = tuple[Scores, dict[str, float | None]]

_claims: dict[Path, BaseFileLock] = {}
_encode = msgspec.json.Encoder().encode
_case = msgspec.json.Decoder(Case).decode
_answer = msgspec.json.Decoder(Answer).decode
_scored = msgspec.json.Decoder(Scored).decode
_grades = msgspec.json.Decoder(Scores).decode


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def at(cls, folder: Path) -> Self | None:
        """A folder without a manifest is no run."""
        return cls(folder) if (folder / "run.json").exists() else None

    @classmethod
    def start(
        cls,
        folder: Path,
        manifest: Manifest,
        cases: Iterable[Case],
        answers: Iterable[tuple[int, Answer]] = (),
        replies: Replies | None = None,
    ) -> Self:
        """A new run, claimed by this process. The manifest is written last."""
        run = cls(folder)
        run.claim()
        run._db = Database(folder / "run.db", _SCHEMA)
        run._put_cases(cases, 0)
        run.add_answers(answers)
        if replies:
            run.replies.copy_from(replies)
        run.manifest = manifest
        run.save()
        return run

    @classmethod
    def of_rows(cls, folder: Path, manifest: Manifest, rows: Callable[[], Iterable[Row]]) -> Self:
        """A new run that is already measured."""
        cases = (row.case for row in rows() if row.repeat == 0)
        run = cls.start(folder, manifest, cases, enumerate(row.answer for row in rows()))
        run.add_scores((slot, (row.scores, row.descriptors)) for slot, row in enumerate(rows()))
        return run

    @property
    def id(self) -> str:
        return self.manifest.id

    @cached_property
    def manifest(self) -> Manifest:
        with reading(path := self.folder / "run.json"):
            return read_manifest(path.read_bytes())

    def save(self, **changes: Any) -> None:
        self.manifest = msgspec.structs.replace(self.manifest, **changes)
        write_text(self.folder / "run.json", as_json(self.manifest))

    def add_findings(self, *findings: Finding) -> None:
        self.save(findings=list(dict.fromkeys([*self.manifest.findings, *findings])))

    def summary(self) -> Summary | None:
        """Its files are named where they are now, since the folder may have been moved."""
        if not (path := self.folder / "summary.json").exists():
            return None
        summary = read_json(path, Summary)
        summary.files = {name: str(self.folder / Path(file).name) for name, file in summary.files.items()}
        return summary

    def final_summary(self) -> Summary:
        """Of a run that is known to have its verdict."""
        summary = self.summary()
        assert summary is not None
        return summary

    def claim(self) -> None:
        """Mark the run as in progress until `release`, or until this process ends in any way."""
        if not self.is_mine:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self._claim_file, thread_local=False)
            lock.acquire()
            _claims[self.folder] = lock

    def release(self) -> None:
        if lock := _claims.pop(self.folder, None):
            lock.release()

    @property
    def status(self) -> str:
        """`finished`, `interrupted`, or the stage that it is in."""
        if self.manifest.stage == "finished":
            return "finished"
        return self.manifest.stage if self.is_claimed else "interrupted"

    @property
    def is_claimed(self) -> bool:
        try:
            with FileLock(self._claim_file, blocking=False):
                return False
        except Timeout:
            return True
        except OSError:  # nothing is at work in a folder that cannot be written
            return False

    @property
    def is_mine(self) -> bool:
        return self.folder in _claims

    @property
    def in_progress(self) -> bool:
        return self.status not in ("finished", "interrupted")

    @cached_property
    def replies(self) -> Replies:
        """Single calls, for cases that take several and for judges."""
        return Replies(self.folder / "replies.db")

    @property
    def again(self) -> "Run | None":
        """The cases that were asked again, as a run of their own whose repeats are the tries."""
        return Run.at(self.folder / "again")

    def add_cases(self, cases: Sequence[Case]) -> None:
        self._put_cases(cases, self.manifest.cases)
        self.save(cases=self.manifest.cases + len(cases))
        vars(self).pop("positions", None)

    def cases(self, positions: Iterable[int] | None = None) -> Iterator[Case]:
        with reading(self._db.path):
            for _, _, body in self._paged(_CASES, positions, 1):
                yield _case(body)

    def rows(self, positions: Iterable[int] | None = None) -> Iterator[Row]:
        """Every row that has an answer or an error, in dataset order, with people's labels in place of its scores."""
        return (self.labels.apply(row, self.manifest) for _, row in self.slots(positions))

    def rows_of(self, case_id: str) -> list[Row]:
        """A case's repeats; none where the run has no such case."""
        return list(self.rows([self.positions[case_id]])) if case_id in self.positions else []

    def asked(self, case_id: str) -> list[Row]:
        """The rows of a case that someone named."""
        if case_id not in self.positions:
            raise InputError(f"Run {self.id} has no case '{case_id}'. {suggest(case_id, islice(self.positions, 2000))}")
        if not (rows := self.rows_of(case_id)):
            raise InputError(f"Run {self.id} has not asked the case '{case_id}'.")
        return rows

    def broken(self) -> list[str]:
        """The ids of all the cases that it counts against the candidate. Its summary lists only the first."""
        if (path := self.folder / "broken.json").exists():
            return read_json(path, list[str])
        return [change.id for change in summary.broken] if (summary := self.summary()) else []

    @cached_property
    def labels(self) -> LabelBook:
        runs = next((parent for parent in self.folder.parents if parent.name == "runs"), self.folder)
        return LabelBook(runs.parent, self.manifest.benchmark)

    def slots(self, positions: Iterable[int] | None = None, where: str = "1") -> Iterator[tuple[int, Row]]:
        repeats, within = self.manifest.repeats, self._within
        with reading(self._db.path):
            for slot, _, case, answer, scored, grades in self._paged(_ROWS.format(where), positions, repeats):
                yield slot, Row(_case(case), slot % repeats, _answer(answer), *_measured(scored, grades, within))

    def scores(self, name: str, positions: Iterable[int] | None = None) -> Iterator[Score]:
        """As they stand in the rows. Only a label needs a row's case and answer, which take far longer to read."""
        within, stored = self._within, self._paged(_SCORES, positions, self.manifest.repeats)
        unlabelled = (_measured(scored, grades, within)[0] for _, _, scored, grades in stored)
        found = (row.scores for row in self.rows(positions)) if self.labels.all() else unlabelled
        with reading(self._db.path):
            yield from (scores[name] for scores in found if name in scores)

    @cached_property
    def positions(self) -> dict[str, int]:
        with reading(self._db.path):
            return dict(self._db.execute("SELECT id, position FROM cases WHERE position < ?", self.manifest.cases))

    def answered(self, errors_too: bool = False) -> set[int]:
        with reading(self._db.path):
            return {slot for (slot,) in self._db.execute("SELECT slot FROM answers WHERE ? OR NOT failed", errors_too)}

    def unscored(self, positions: Iterable[int] | None = None) -> Iterator[tuple[int, Case, Answer]]:
        """The answers that no scorer has seen yet."""
        return ((slot, row.case, row.answer) for slot, row in self.slots(positions, _UNSCORED))

    def named_scores(self) -> list[tuple[str, str]]:
        """Each scorer that gave a dict, with each key that it gave."""
        with reading(self._db.path):
            bodies = self._db.execute("SELECT body FROM scores WHERE instr(body, ?)", b'"named":')
            scores = (item for (body,) in bodies for item in _scored(body)[0].items())
            return list(dict.fromkeys((scorer, key) for scorer, score in scores for key in score.named))

    def count_unscored(self) -> int:
        return int(self._db.value(f"SELECT count(*) FROM answers LEFT JOIN scores USING (slot) WHERE {_UNSCORED}"))

    def keep_only(self, positions: Iterable[int]) -> None:
        """Drop the answers to all other cases, such as those taken from an earlier run."""
        kept, repeats = set(positions), self.manifest.repeats
        others = [(slot,) for slot in self.answered(errors_too=True) if slot // repeats not in kept]
        for table in ("answers", "scores", "grades"):
            self._db.insert(f"DELETE FROM {table} WHERE slot = ?", others)

    def count_answers(self, errors_too: bool = False) -> int:
        return int(self._db.value("SELECT count(*) FROM answers WHERE ? OR NOT failed", errors_too))

    def add_answers(self, answers: Iterable[tuple[int, Answer]]) -> None:
        rows = ((slot, answer.error is not None, _encode(answer)) for slot, answer in answers)
        self._db.insert("REPLACE INTO answers VALUES (?, ?, ?)", rows)

    def add_scores(self, scored: Iterable[tuple[int, Scored]]) -> None:
        self._db.insert("REPLACE INTO scores VALUES (?, ?)", ((slot, _encode(body)) for slot, body in scored))

    def add_grades(self, graded: Iterable[tuple[int, Scores]]) -> None:
        self._db.insert("REPLACE INTO grades VALUES (?, ?)", ((slot, _encode(body)) for slot, body in graded))

    def _paged(self, query: str, positions: Iterable[int] | None, per_case: int) -> Iterator[Any]:
        """Rows of a key, a size and bodies. A page is read whole, so that the caller may write between two rows."""
        for first, last in _spans(positions, self.manifest.cases):
            start, end = first * per_case, last * per_case
            while start < end:
                page, size = [], 0
                with closing(self._db.execute(query, per_case, start, end)) as found:
                    start = end
                    for row in found:
                        page.append(row)
                        if (size := size + row[1]) > _PAGE_BYTES:
                            start = row[0] + 1
                            break
                yield from page

    def _put_cases(self, cases: Iterable[Case], first: int) -> None:
        rows = ((position, case.id, _encode(case)) for position, case in enumerate(cases, first))
        self._db.insert("REPLACE INTO cases VALUES (?, ?, ?)", rows)

    @property
    def _within(self) -> dict[str, tuple[str, str]]:
        return {name: ruler.within for name, ruler in self.manifest.rulers.items() if ruler.within}

    @property
    def _claim_file(self) -> Path:
        return self.folder / "claim.lock"

    @cached_property
    def _db(self) -> Database:
        database = Database(path, _SCHEMA) if (path := self.folder / "run.db").exists() else None
        if database is None or not database.value("SELECT 1 FROM cases"):
            raise StoreError(f"{path} is missing or empty, and held the run's rows. Restore it from a backup.")
        return database


def _spans(positions: Iterable[int] | None, count: int) -> Iterator[tuple[int, int]]:
    """Neighbours are read together. No positions means all."""
    start, end = 0, count if positions is None else 0
    for position in positions or ():
        if position != end:
            yield start, end
            start = position
        end = position + 1
    yield start, end


def _measured(scored: bytes | None, grades: bytes | None, within: dict[str, tuple[str, str]]) -> Scored:
    scores, descriptors = _scored(scored) if scored else ({}, {})
    if grades:
        scores |= _grades(grades)
    return _unpacked(scores, within) if within else scores, descriptors


def _unpacked(scores: Scores, within: dict[str, tuple[str, str]]) -> Scores:
    """A key that a row's dict lacks does not apply. A single score or failure counts for every key."""
    packed = {scorer: scores.pop(scorer) for scorer in {scorer for scorer, _ in within.values()} & scores.keys()}
    for name, (scorer, key) in within.items():
        if score := packed.get(scorer):
            scores[name] = score.named.get(key, Score(None, applies=False)) if score.named else score
    return scores
