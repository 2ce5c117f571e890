import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from evcore.reporting.evidently.workspace import add_snapshot, claim_second, project_id


def test_a_run_reported_again_replaces_its_snapshot(finish, out):
    before = json.loads(finish("run", [1, "down"]).snapshot.read_text())
    finish("run", [1, 1])
    (after,) = [json.loads(path.read_text()) for path in out.glob("workspace/*/snapshots/*")]
    assert (before["tags"], after["tags"]) == (["incomplete"], ["measured"])
    assert before["timestamp"] == after["timestamp"]


def test_panels_are_made_once_so_a_users_edits_stay(finish):
    dashboard = finish("first", [1]).snapshot.parent.parent / "dashboard.json"
    titles = [panel["title"] for panel in json.loads(dashboard.read_text())["panels"]]
    assert titles == ["Scores", "Judge", "Latency", "Tokens", "Failures", "Tests passed"]
    dashboard.write_text("edited")
    finish("second", [1])
    assert dashboard.read_text() == "edited"


def test_overlapping_runs_share_one_project_and_get_a_point_each(out):
    def add(number):
        add_snapshot(out / "workspace", "a/b", f"run{number}", json.dumps(number))
        return claim_second(out / "workspace", "a/b", f"run{number}", datetime(2026, 1, 1, tzinfo=UTC))

    with ThreadPoolExecutor(16) as pool:
        assert len(set(pool.map(add, range(16)))) == 16
    (project,) = out.glob("*/*")
    assert json.loads((project / "metadata.json").read_text())["name"] == "a/b"
    assert sorted(json.loads(path.read_text()) for path in project.glob("snapshots/*")) == list(range(16))


def test_a_running_dashboard_shows_new_runs_and_a_score_that_came_later(finish, ui):
    project = project_id("live")
    first = finish("first", [1, 0], benchmark="live", workspace=ui.workspace)
    finish("second", [1, 1], benchmark="live", workspace=ui.workspace, name="later")
    (wanted,) = json.loads((first.snapshot.parent.parent / "dashboard.json").read_text())["panels"][0]["values"]

    def plotted():
        reply = ui.post(f"v2/snapshots/{project}/data_series_batch", json={"series_filter": [wanted | everything]})
        series = reply.json()["series"] if reply.is_success else []
        return {found["params"]["column"]: found["values"] for found in series}

    everything, deadline = {"tags": [], "metadata": {}}, time.monotonic() + 20
    while len(plotted()) < 2 and time.monotonic() < deadline:
        time.sleep(0.1)
    assert plotted() == {"match": [0.5], "later": [None, 1]}
