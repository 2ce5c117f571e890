"""One ruler: a stored run's answers, measured as another run measures its own."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock
from msgspec.structs import replace

from evcore.cases import CHECKS, Case
from evcore.datasets.cells import plain
from evcore.manifest import Manifest
from evcore.project.data_files import as_now
from evcore.project.files import digest
from evcore.store.run import Run
from evcore.text.changes import describe_edits
from evcore.verdict.table import sent_digest

PRODUCED = {
    "tool_calls": ("tool_calls", "tools_called"),
    "context": ("retrieval_context", "retrieved_contexts", "context"),
    "sources": ("sources",),
    "error": ("error",),
}
"""The columns that belong to an answer that was made elsewhere, and so are no part of its case."""
_KEPT_COPIES = 3


def corrections(stored: Run, cases: Iterable[Case], sent: list[str], read: list[str] | None) -> dict[str, Case]:
    """The stored run's cases that asked the same as these but are now scored otherwise, as by a retyped gold.

    `read` are the columns that the scorers read, or None where that may be any.
    """
    made_elsewhere = stored.manifest.plan["source"] is None
    produced = {plain(name) for names in PRODUCED.values() for name in names if made_elsewhere}
    wanted = {plain(name) for name in read or ()} - produced

    def is_read(name: str) -> bool:
        return plain(name) in wanted or (read is None and not made_elsewhere)

    def corrected() -> Iterator[Case]:
        for case in cases:
            if (position := stored.positions.get(case.id)) is None:
                continue
            (old,) = stored.cases([position])
            columns: dict[str, Any] = {name: cell for name, cell in old.columns.items() if not is_read(name)}
            columns |= {name: cell for name, cell in case.columns.items() if is_read(name)}
            new = replace(old, expected=case.expected, checks=case.checks, columns=columns)
            if new != old and sent_digest(old, sent) == sent_digest(case, sent):
                yield new

    return {case.id: case for case in corrected()}


def measured_like(stored: Run, wanted: Manifest, corrected: dict[str, Case]) -> Run:
    """The run itself where it has these scores, or else a copy in its folder, which is scored once and kept."""
    if not corrected and wanted.keys.items() <= stored.manifest.keys.items() and not edits(stored.manifest, wanted):
        return stored
    folder = stored.folder / "rescored" / digest(wanted.keys, corrected)[:16]
    folder.parent.mkdir(exist_ok=True)
    with FileLock(folder.parent / "copies.lock"):
        if (copy := Run.at(folder)) and edits(copy.manifest, wanted):
            shutil.rmtree(folder)
        if not Run.at(folder):
            read = as_now(stored.manifest.scored_with)
            manifest = replace(stored.manifest, rulers=wanted.rulers, descriptors=wanted.descriptors, scored_with=read)
            copy_answers(stored, folder, manifest, corrected).release()
        (folder / "run.json").touch()
        copies = sorted(folder.parent.glob("*/run.json"), key=lambda path: path.stat().st_mtime_ns)
        for unused in copies[:-_KEPT_COPIES]:
            shutil.rmtree(unused.parent, ignore_errors=True)
    return Run(folder)


def copy_answers(source: Run, folder: Path, manifest: Manifest, corrected: dict[str, Case]) -> Run:
    """A run with the same answers. Judges' scores come along where they still hold, since they were paid for."""
    cases = (corrected.get(case.id, case) for case in source.cases())
    run = Run.start(folder, manifest, cases, ((slot, row.answer) for slot, row in source.slots()))
    changed = rescored_names(source.manifest, manifest) + [CHECKS] * bool(edits(source.manifest, manifest))
    kept = [name for name, ruler in manifest.rulers.items() if ruler.judge and name not in changed]
    judges_held = all(finding.in_answers for finding in source.manifest.findings if finding.effect == "void")
    if kept and judges_held:
        rows = ((slot, row) for slot, row in source.slots() if row.case.id not in corrected)
        run.add_grades((slot, {name: row.scores[name] for name in kept if name in row.scores}) for slot, row in rows)
    return run


def rescored_names(stored: Manifest, wanted: Manifest) -> list[str]:
    had = {name: ruler.key for name, ruler in stored.rulers.items()} | stored.keys
    return [name for name, ruler in wanted.rulers.items() if had.get(name) != ruler.key]


def edits(stored: Manifest, wanted: Manifest) -> str | None:
    """Those to the scorers' data files since the stored run was scored."""
    return describe_edits(stored.scored_with, as_now(stored.scored_with) | wanted.scored_with)
