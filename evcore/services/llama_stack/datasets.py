"""The catalog's datasets. Beside one that a caller registered lies what that caller sent."""

import uuid
from functools import lru_cache
from itertools import islice
from pathlib import Path
from threading import Lock

import msgspec

from evcore.datasets.download import public_url
from evcore.errors import InputError
from evcore.project.files import digest, replacing
from evcore.services.llama_stack.protocol import (
    Json,
    MoreRows,
    NewDataset,
    NotFoundError,
    Page,
    UriSource,
    already_exists,
    resource,
)
from evcore.services.llama_stack.rows import as_cases, as_row, rows_at
from evcore.store.catalog import Dataset
from evcore.store.database import read_json
from evcore.store.store import Store, timestamp

SOURCE = "evcore api"
_changing = Lock()


class Original(msgspec.Struct):
    registration: str
    """A hash of the request. The same one may be sent again."""
    details: Json
    rows: list[Json]
    hash: str = ""
    """That of the version which these rows made. A command may have added a newer one."""


def listed(store: Store) -> list[Json]:
    newest = {dataset.name: dataset for dataset in store.catalog.datasets()}
    return [_described(store, dataset) for dataset in newest.values()]


def described(store: Store, name: str) -> Json:
    return _described(store, newest(store, name)) | {"owner": None}


def newest(store: Store, name: str) -> Dataset:
    if not (versions := store.catalog.datasets(name)):
        raise NotFoundError("Dataset", name)
    return versions[-1]


def to_read(store: Store, name: str) -> Dataset:
    """Llama Stack refuses the rows of an unknown dataset otherwise than the dataset itself."""
    try:
        return newest(store, name)
    except NotFoundError as error:
        raise InputError(f"Dataset `{name}` not served by provider: `localfs`. {error}") from error


def register(store: Store, new: NewDataset) -> Json:
    name, source = new.dataset_id or f"dataset-{uuid.uuid4()}", new.source.model_dump()
    details = {"purpose": new.purpose, "source": source, "metadata": new.metadata or {}}
    registration = digest(details)
    rows = rows_at(new.source.uri) if isinstance(new.source, UriSource) else new.source.rows
    kept = details
    if isinstance(new.source, UriSource) and new.source.uri.strip().lower().startswith("http"):
        kept = details | {"source": source | {"uri": public_url(new.source.uri)}}  # the rest may hold a token
    with _changing:
        for dataset in store.catalog.datasets(name)[-1:]:
            if not (original := _original(store, dataset)) or original.registration != registration:
                raise already_exists("dataset", name)
        _keep(store, name, Original(registration, kept, rows))
    return resource("dataset", name, "localfs") | details | {"owner": None}


def unregister(store: Store, name: str) -> None:
    with _changing:
        store.catalog.remove_dataset(newest(store, name).name)


def page(store: Store, name: str, wanted: Page) -> Json:
    dataset = to_read(store, name)
    end = dataset.cases if wanted.limit == -1 else wanted.start_index + wanted.limit
    original = _original(store, dataset)
    rows = original.rows if original else map(as_row, store.catalog.cases(dataset))
    return {"data": list(islice(rows, wanted.start_index, end)), "has_more": end < dataset.cases}


def append(store: Store, name: str, more: MoreRows) -> None:
    """They make a new version."""
    with _changing:
        dataset = to_read(store, name)
        if original := _original(store, dataset):
            _keep(store, name, msgspec.structs.replace(original, rows=[*original.rows, *more.rows]))
        else:
            _add_rows(store, dataset, more.rows)


def _add_rows(store: Store, dataset: Dataset, rows: list[Json]) -> None:
    """To cases that a command read. They keep their ids and checks, which no row could carry."""
    cases = {case.id: case for case in store.catalog.cases(dataset)}
    for case in as_cases(rows):
        if case.id in cases:
            case.id = f"{case.id}-{len(cases) + 1}"
        cases[case.id] = case
    store.catalog.add_dataset(dataset.name, dataset.source, cases.values(), timestamp())


def _keep(store: Store, name: str, original: Original) -> None:
    original.hash = store.catalog.add_dataset(name, SOURCE, as_cases(original.rows), timestamp()).hash
    with replacing(store.catalog.original(name)) as draft:
        draft.write_bytes(msgspec.json.encode(original))


def _original(store: Store, dataset: Dataset) -> Original | None:
    if not (path := store.catalog.original(dataset.name)).exists():
        return None
    original = _read(path, path.stat().st_mtime_ns, path.stat().st_ino)
    return original if original.hash == dataset.hash else None


@lru_cache(2)
def _read(path: Path, *version: int) -> Original:
    """Once for all the pages of a dataset."""
    return read_json(path, Original)


def _described(store: Store, dataset: Dataset) -> Json:
    source = {"type": "uri", "uri": f"evcore:{dataset.name}@v{dataset.version}"}
    original = _original(store, dataset)
    details = original.details if original else {"purpose": "eval/messages-answer", "source": source, "metadata": {}}
    return resource("dataset", dataset.name, "localfs") | details
