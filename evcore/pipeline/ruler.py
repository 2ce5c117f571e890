"""One ruler: a baseline is compared only by the scorers and judges of the run that it is compared with."""

import shutil
from pathlib import Path

import msgspec
from filelock import FileLock

from evcore.errors import InputError
from evcore.files import digest
from evcore.manifest import Manifest
from evcore.store.run import Run
from evcore.store.store import Store


def comparable_baseline(store: Store, run: Run) -> Run | None:
    """The run's baseline or, where it was measured otherwise, a copy that is kept beside it to be measured again."""
    if run.manifest.baseline is None:
        return None
    baseline, wanted = stored_baseline(store, run.manifest.baseline), run.manifest
    had, keys = _keys(baseline.manifest), _keys(wanted)
    if keys.items() <= had.items():
        return baseline
    folder = baseline.folder / "rescored" / digest(keys)
    folder.parent.mkdir(exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "copied").exists():
            shutil.rmtree(folder, ignore_errors=True)
            manifest = msgspec.structs.replace(baseline.manifest, rulers=wanted.rulers, descriptors=wanted.descriptors)
            copy_answers(baseline, folder, manifest)
            (folder / "copied").touch()
    return Run(folder)


def stored_baseline(store: Store, run_id: str) -> Run:
    if not (store.folder_of(run_id) / "run.json").exists():
        raise InputError(f"The baseline {run_id} is no longer in {store.root}.")
    return Run(store.folder_of(run_id))


def rescored_names(baseline: Manifest, run: Manifest) -> list[str]:
    had = _keys(baseline)
    return [name for name, ruler in run.rulers.items() if had.get(name) != ruler.key]


def copy_answers(source: Run, folder: Path, manifest: Manifest) -> Run:
    """A run with the same answers. Judges' scores come along where the judge is the same, since they were paid for."""
    run = Run.create(folder, manifest, source.cases())
    run.add_answers((slot, row.answer) for slot, row in source.slots())
    changed = rescored_names(source.manifest, manifest)
    if kept := [name for name, ruler in manifest.rulers.items() if ruler.judge and name not in changed]:
        run.add_grades(
            (slot, {name: row.scores[name] for name in kept if name in row.scores}) for slot, row in source.slots()
        )
    return run


def _keys(manifest: Manifest) -> dict[str, str]:
    return manifest.descriptors | {name: ruler.key for name, ruler in manifest.rulers.items()}
