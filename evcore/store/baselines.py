"""Which run a benchmark is held to, and that run as one file that can be committed."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec
from filelock import FileLock

from evcore.cases import Row
from evcore.errors import InputError, StoreError
from evcore.manifest import Manifest
from evcore.project.files import as_json, replacing, write_text
from evcore.store.formats import FORMAT, read_manifest
from evcore.store.labels import Label
from evcore.store.run import Run
from evcore.store.store import Store
from evcore.summary import Summary


class _Header(msgspec.Struct):
    format: int
    manifest: Manifest
    summary: Summary
    labels: list[Label] = []


class _Format(msgspec.Struct):
    format: int
    manifest: msgspec.Raw = msgspec.Raw(b"null")


def objection(run: Run) -> str | None:
    """Why the run cannot be a baseline."""
    summary = run.summary()
    if summary is None:
        return "it has not finished"
    if summary.nearest:
        return "it replayed the nearest recordings, not its own"
    if run.manifest.stopped_after is not None:
        return "it stopped early, so it holds only a sample"
    # A run that fails its gate is not called incomplete, whatever it lacks.
    missing = summary.errors + max((score.unscored for score in summary.scores.values()), default=0)
    allowed = run.manifest.plan["benchmark"]["gate"]["allow_missing"] * summary.cases * summary.repeats
    if summary.verdict == "incomplete" or run.manifest.is_void or missing > allowed:
        return "it is incomplete"
    return None


def reservation(run: Run) -> str | None:
    """Why the run should become a baseline only where someone says so."""
    if reason := objection(run):
        return reason
    summary = run.final_summary()
    if summary.verdict == "fail":
        return "it failed its gate"
    if summary.descriptors.get("characters") == 0 and not any(row.answer.tool_calls for row in run.rows()):
        return "every reply is empty"
    if summary.scores and all(score.mean == score.scale[0] for score in summary.scores.values()):
        return "it scores the bottom of the scale on every case"
    return None


def narrower(run: Run, store: Store, pinned: str) -> str | None:
    """How the run falls short of the pinned one: it is partial and smaller, or has under half of its cases."""
    try:
        had = Run(store.folder_of(pinned)).manifest.cases
    except (StoreError, OSError):
        return None
    cases = run.manifest.cases
    is_narrower = cases < had if run.manifest.out_of else 2 * cases < had
    return f"it has {cases:,} cases, and run {pinned} has {had:,}" if is_narrower else None


def open_baseline(store: Store, name: str) -> Run:
    """A stored run or an exported file, if it is fit to be a baseline."""
    is_path = Path(name).is_file() or "/" in name or "." in name
    run = import_baseline(store, Path(name)) if is_path else store.run(name)
    if reason := objection(run):
        raise InputError(f"Run {run.id} cannot be a baseline: {reason}.")
    _check_whole(run)
    return run


def _check_whole(run: Run) -> None:
    if (found := run.count_answers(errors_too=True)) != (rows := run.manifest.cases * run.manifest.repeats):
        raise StoreError(f"{run.folder / 'run.db'} is damaged: it holds {found:,} of {rows:,} rows.")


def export_baseline(run: Run, path: Path) -> None:
    """A line for each row. Traces and local paths stay behind."""
    summary = run.final_summary()
    if path.exists() and path.stat().st_size:
        try:
            _read_header(path)
        except InputError as error:
            raise InputError(
                f"{path} exists and is no exported baseline. Choose another name, or remove it."
            ) from error
    with replacing(path) as draft, draft.open("wb") as file:
        header = _Header(FORMAT, run.manifest, msgspec.structs.replace(summary, files={}), run.labels.all())
        file.write(msgspec.json.encode(header) + b"\n")
        for _, row in run.slots():
            row.answer.steps = []
            for score in row.scores.values():
                score.steps = []
            file.write(msgspec.json.encode(row) + b"\n")


def import_baseline(store: Store, path: Path) -> Run:
    header = _read_header(path)
    folder = store.create().folder_of(header.manifest.id)
    with FileLock(store.root / "import.lock"):
        try:
            _check_whole(Run(folder))
        except (StoreError, FileNotFoundError):
            draft = store.root / ".import"
            shutil.rmtree(draft, ignore_errors=True)
            _unpack(path, header, draft)
            folder.parent.mkdir(exist_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)
    if header.labels:
        Run(folder).labels.change(put=header.labels)
    return Run(folder)


def _read_header(path: Path) -> _Header:
    if not path.is_file():
        raise InputError(f"No baseline file {path}. Make one with `evcore baseline export`.")
    with path.open("rb") as file:
        line = file.readline().removeprefix(b"\xef\xbb\xbf")
    try:
        if (stored := msgspec.json.decode(line, type=_Format)).format > FORMAT:
            raise InputError(f"{path} was exported by a newer evcore. Upgrade evcore.")
        header = msgspec.json.decode(line, type=_Header)
        header.manifest = read_manifest(stored.manifest)
    except ValueError as error:
        raise InputError(f"{path}, line 1: this is no exported baseline ({error}).") from error
    if not re.fullmatch(r"[\w-]+", header.manifest.id):
        raise InputError(f"{path}, line 1: '{header.manifest.id}' is no run id.")
    return header


def _unpack(path: Path, header: _Header, folder: Path) -> None:
    def rows() -> Iterator[Row]:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if number == 1 or not line.strip():
                    continue
                try:
                    yield msgspec.json.decode(line, type=Row)
                except ValueError as error:
                    raise InputError(f"{path}, line {number}: the baseline is damaged ({error}).") from error

    manifest = header.manifest
    if (found := sum(1 for _ in rows())) != manifest.cases * manifest.repeats:
        raise InputError(f"{path} is damaged: it holds {found} of {manifest.cases * manifest.repeats} rows.")
    Run.of_rows(folder, manifest, rows).release()
    write_text(folder / "summary.json", as_json(header.summary))
