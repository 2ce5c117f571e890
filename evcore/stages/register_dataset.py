"""The first stage: a dataset's cases are read, checked, snapshotted and hashed."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evcore import __version__
from evcore.benchmark import Columns
from evcore.datasets.cases import READERS, read_cases
from evcore.datasets.curation import Curation
from evcore.datasets.download import download, public_url
from evcore.datasets.shapes.promptfoo import may_name_files
from evcore.errors import InputError, suggest
from evcore.plan.columns import placed_columns
from evcore.plan.environment import expand
from evcore.plan.plan import Plan, dataset_name
from evcore.project import folders
from evcore.project.files import digest, file_digest
from evcore.store.catalog import Dataset
from evcore.store.store import Store, timestamp

LATEST = "@latest"
_CURATED = " (curated)"


def register_dataset(plan: Plan, outputs: bool = False, rivals: Sequence[Plan] = ()) -> Dataset:
    """The plan's dataset: a registered one, or else a file or URL, which is registered now. `rivals` share it."""
    store, source, columns = Store(plan.out), str(plan.benchmark.dataset), plan.benchmark.columns
    if is_url(source) or folders.find(source).is_file() or not is_registered(store, source):
        return register(store, source, None, columns, outputs=outputs, placed=_placed(plan, rivals))
    if columns.model_dump(exclude_none=True):
        raise InputError(f"'{source}' was registered with its columns. Map them in `evcore datasets register`.")
    if not (dataset := find_dataset(store, source)).cases:
        raise InputError(f"'{dataset.name}' has no rows.")
    return dataset


def dataset_key(plan: Plan, rivals: Sequence[Plan] = ()) -> str | None:
    """What a file's registration depends on. A URL, a name or a file that names others has no key."""
    path, store = folders.find(str(plan.benchmark.dataset)), Store(plan.out)
    if is_url(str(plan.benchmark.dataset)) or not path.is_file() or may_name_files(path):
        return None
    known = store.catalog.datasets(_free_name(store, str(path)))[-1:]
    reading = plan.benchmark.columns.model_dump(), _placed(plan, rivals)
    return digest(__version__, file_digest(path), reading, known) if known else None


def register(
    store: Store, source: str, name: str | None, columns: Columns, curation: Curation | None = None, **reading: Any
) -> Dataset:
    """`reading` are further arguments of `read_cases`."""
    with tempfile.TemporaryDirectory() as folder:
        if is_url(source):
            path, origin = download(expand(source, []), Path(folder)), public_url(source)
        elif (path := folders.find(source)).exists():
            origin = str(path)
        else:
            raise InputError(f"No file or registered dataset '{source}'. {_where_else(store, Path(source))}")
        catalog = store.create().catalog
        cases = read_cases(path, columns, curation=curation, **reading)
        origin += _CURATED if curation and curation.changes_cases else ""
        return catalog.add_dataset(name or _free_name(store, origin), origin, cases, timestamp())


def _where_else(store: Store, missing: Path) -> str:
    beside = (path for folder in {missing.parent, Path("data")} for path in folder.glob("*"))
    known = {str(path) for path in beside if path.suffix.lower() in READERS}
    known |= {dataset.name for dataset in store.catalog.datasets()}
    start = "" if missing.is_absolute() else f"Paths start from {Path.cwd()}. "
    return start + suggest(str(missing), known)


def find_dataset(store: Store, name: str) -> Dataset:
    """`NAME@v2` is that version, and `NAME` the newest. So is `NAME@latest`, which no file of that name hides."""
    versions = {f"{dataset.name}@v{dataset.version}": dataset for dataset in store.catalog.datasets()}
    known = {dataset.name: dataset for dataset in versions.values()} | versions
    if (name := name.removesuffix(LATEST)) not in known:
        raise InputError(f"No registered dataset '{name}'. {suggest(name, known)}")
    return known[name]


def is_registered(store: Store, name: str) -> bool:
    return bool(store.catalog.datasets(re.sub(rf"(@v\d+|{LATEST})$", "", name)))


def is_url(source: str) -> bool:
    return "://" in source


def _placed(plan: Plan, rivals: Sequence[Plan]) -> list[str]:
    return sorted(placed_columns(*(each.benchmark for each in (plan, *rivals))))


def _free_name(store: Store, origin: str) -> str:
    """Neither another file of the same name nor the raw form of a masked one becomes a version of a dataset."""
    file = origin.removesuffix(_CURATED)
    name = dataset_name(file)
    taken = any(dataset.source not in (origin, file) for dataset in store.catalog.datasets(name))
    return f"{name}-{digest(origin)[:6]}" if taken else name
