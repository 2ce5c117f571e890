"""The files that `evidently ui` shows. Ids follow from names, so nothing is ever searched for or made twice.

Evidently's `Workspace` would not do: it makes up its ids, and writes its files in place.
"""

import json
import shutil
import tempfile
import uuid
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock
from msgspec import Struct

from evcore.project.files import as_json, digest
from evcore.store.database import read_json


def stable_id(*names: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, digest("evcore", *names)))


# Those of 0.1.0, which joined all candidates into one trend.
_RETIRED = {stable_id("panel", name) for name in ("scores", "judge", "latency", "tokens", "failures", "tests")}


class Tab(Struct):
    id: str
    title: str | None
    panels: list[str]


class Dashboard(Struct):
    tabs: list[Tab] = []
    panels: list[dict[str, Any]] = []

    def extended(self, panels: list[dict[str, Any]]) -> "Dashboard":
        """With those of the panels that it lacks. What a user added or edited stays as it is."""
        known = {panel["id"] for panel in self.panels} | _RETIRED
        if not (new := [panel for panel in panels if panel["id"] not in known]):
            return self
        tabs = [Tab(tab.id, tab.title, [at for at in tab.panels if at not in _RETIRED]) for tab in self.tabs]
        tabs = tabs or [Tab(stable_id("tab"), "General", [])]
        tabs[0].panels += [panel["id"] for panel in new]
        return Dashboard(tabs, [panel for panel in self.panels if panel["id"] not in _RETIRED] + new)


def project_id(benchmark: str) -> str:
    return stable_id("project", benchmark)


def snapshot_path(workspace: Path, benchmark: str, run_id: str) -> Path:
    return workspace / project_id(benchmark) / "snapshots" / f"{stable_id('run', run_id)}.json"


def project(benchmark: str) -> dict[str, str]:
    return {"id": project_id(benchmark), "name": benchmark, "description": "An evcore benchmark", "version": "2"}


def stored_dashboard(workspace: Path, benchmark: str) -> Dashboard:
    path = workspace / project_id(benchmark) / "dashboard.json"
    return read_json(path, Dashboard) if path.exists() else Dashboard()


def claim_second(workspace: Path, benchmark: str, run_id: str, created: datetime) -> datetime:
    """The dashboard draws the runs of one second as one point, so each run takes the next free second."""
    claims = workspace / project_id(benchmark) / "seconds"
    claims.mkdir(parents=True, exist_ok=True)
    with FileLock(claims / "lock"):
        second = int(created.timestamp())
        while (claim := claims / str(second)).exists() and claim.read_text(encoding="utf-8") != run_id:
            second += 1
        claim.write_text(run_id, encoding="utf-8")
    return datetime.fromtimestamp(second, UTC)


def add_snapshot(workspace: Path, benchmark: str, run_id: str, snapshot: str, panels: list[dict[str, Any]]) -> None:
    path = snapshot_path(workspace, benchmark, run_id)
    folder = path.parent.parent
    with FileLock(workspace.parent / "workspace.lock"):
        stored = stored_dashboard(workspace, benchmark)
        if any(panel["id"] in _RETIRED for panel in stored.panels):
            _name_candidates(workspace, path.parent)
        if (dashboard := stored.extended(panels)) != stored:
            _move_in(workspace, folder / "dashboard.json", as_json(dashboard))
        # In this order: a running dashboard drops a snapshot whose folder it sees before the project.
        if not (folder / "metadata.json").exists():
            _move_in(workspace, folder / "metadata.json", as_json(project(benchmark)))
    _move_in(workspace, path, snapshot)


def _name_candidates(workspace: Path, snapshots: Path) -> None:
    """The means of 0.1.0 did not say whose they were. A new revision has them pushed again."""
    for path in snapshots.glob("*.json"):
        with suppress(ValueError, KeyError):  # damaged, or the user's own
            snapshot = json.loads(path.read_bytes())
            about = snapshot["metadata"]
            for result in snapshot["metric_results"].values():
                if (labels := result["metric_value_location"]["metric"]["params"])["type"].endswith("MeanValue"):
                    labels["candidate"] = about["candidate"]
            about["revision"] = digest(about["revision"])[:8]
            _move_in(workspace, path, json.dumps(snapshot))


def _move_in(workspace: Path, path: Path, text: str) -> None:
    """A running dashboard sees a file that comes from outside its workspace, but not one renamed inside it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=workspace.parent) as drafts:
        (draft := Path(drafts, path.name)).write_text(text, encoding="utf-8")
        shutil.move(draft, path)
