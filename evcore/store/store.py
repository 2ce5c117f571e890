"""The folder named by --out, and the runs in it."""

import re
import secrets
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import msgspec

from evcore.errors import InputError, StoreError
from evcore.project.files import as_json, write_text
from evcore.store.catalog import Catalog
from evcore.store.database import read_json
from evcore.store.formats import FORMAT
from evcore.store.replies import Replies
from evcore.store.run import Run

RUN_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")


class Store:
    """Opening one writes nothing, so that a listing leaves no folder behind."""

    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        self.ledger = self.root / "experiments.csv"
        self.workspace = self.root / "workspace"
        self._marker = self.root / "store.json"
        if self.root.is_file():
            raise InputError(f"{self.root} is a file, and --out must name a folder.")
        self._format = read_json(self._marker, _Marker).format if self._marker.exists() else 0
        if self._format > FORMAT:
            raise InputError(
                f"{self.root} was written by a newer evcore (format {self._format}; this one reads {FORMAT}). "
                "Upgrade evcore, or choose another --out."
            )

    def create(self) -> "Store":
        if not self.root.exists():
            write_text(self.root / ".gitignore", "*\n")
        if self._format < FORMAT:
            write_text(self._marker, as_json(_Marker(FORMAT)))
        self.catalog = Catalog(self.root, stored=True)
        return self

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.root, stored=self._marker.exists())

    @cached_property
    def judge_replies(self) -> Replies:
        return Replies(self.root / "judge-replies.db")

    def folder_of(self, run_id: str) -> Path:
        return self.root / "runs" / run_id

    def run_ids(self) -> list[str]:
        """Newest first."""
        return sorted((path.parent.name for path in self.root.glob("runs/*/run.json")), reverse=True)

    def runs(self, damaged: list[StoreError] | None = None) -> Iterator[Run]:
        """Newest first. A run whose manifest cannot be read hides no other; its error goes into `damaged`."""
        for run_id in self.run_ids():
            run = Run(self.folder_of(run_id))
            try:
                run.manifest  # noqa: B018
            except StoreError as error:
                if damaged is not None:
                    damaged.append(error)
                continue
            yield run

    def run(self, name: str) -> Run:
        """A run by its id, the start or end of its id, or `latest`."""
        ids = self.run_ids()
        found = ids[:1] if name == "latest" else [id for id in ids if id.startswith(name) or id.endswith(name)]
        if not found:
            raise InputError(f"No run '{name}' in {self.root}. `evcore runs list` shows what is there.")
        if len(found) > 1:
            raise InputError(f"'{name}' fits {len(found)} runs, such as {found[0]} and {found[1]}. Give more of it.")
        return Run(self.folder_of(found[0]))

    def finished_run(self, name: str) -> Run:
        run = self.run(name)
        if run.summary() is None:
            raise InputError(f"Run {run.id} has not finished. Finish it with --resume.")
        return run

    def run_folders(self) -> list[Path]:
        """With or without a manifest. The user's own folders in runs/ are not among them."""
        named = (path for path in self.root.glob("runs/*") if RUN_ID.fullmatch(path.name))
        return sorted(path for path in named if path.is_dir() and not path.is_symlink())

    def remove_run(self, run: Run) -> None:
        (run.folder / "run.json").unlink()  # first, so that a half-removed run is no run
        shutil.rmtree(run.folder)


class _Marker(msgspec.Struct):
    format: int


def new_run_id() -> str:
    """Ids sort by their time, down to a fraction of a second."""
    now = datetime.now(UTC)
    return f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 16:04x}{secrets.token_hex(1)}"


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
