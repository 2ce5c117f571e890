"""One real `evcore serve`, in a folder that was never initialised, with a simulated model and a webhook."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import time
import uuid
from datetime import UTC, datetime, timedelta
from itertools import takewhile

import httpx
import psutil
import pytest
from aiohttp import web
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from evcore.store.store import Store
from tests.conftest import USERS_VARIABLES
from tests.support.flows import swap_model, write_benchmark, write_lists
from tests.support.model_server import ModelServer, write_sums
from tests.support.processes import free_port, until
from tests.support.results import ledger_rows

EVCORE = [sys.executable, "-m", "evcore"]
TOKEN = "hook-token-7d1f"

pytestmark = pytest.mark.slow


class Served:
    def __init__(self, folder, model):
        self.folder, self.model, self.out, self.messages = folder, model, folder / "my results%2Fmain?x", []
        model.pages[f"/{TOKEN}"] = self._receive
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(USERS_VARIABLES)}
        self.env["EVCORE_WEBHOOK_URL"] = f"{model.url}/{TOKEN}"
        self.env["PREFECT_WORKER_QUERY_SECONDS"] = "0.5"
        self.refusals = []
        self.client = httpx.Client(timeout=60, trust_env=False, headers={"Connection": "close"})
        self.ports = ["--port", str(free_port()), "--dashboard-port", str(free_port())]

    def start(self):
        command = [*EVCORE, "serve", *self.ports, "--out", self.out.name, "--json"]
        self.process = subprocess.Popen(command, cwd=self.folder, env=self.env, stdout=subprocess.PIPE, text=True)
        self.addresses = json.loads("".join(takewhile(lambda line: line != "}\n", self.process.stdout)) + "}")

    def evcore(self, *arguments):
        command = [*EVCORE, *arguments, "--out", self.out.name]
        return subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True, timeout=180)

    def api(self, path, body=None, method="POST"):
        url = f"{self.addresses['prefect']}/api/{path}"
        reply = self.client.request(method, url, json=body).raise_for_status()
        return reply.content and reply.json()

    def deployment(self, name):
        return self.api(f"deployments/name/{name}/{name}", method="GET")

    def automation(self, name):
        [found] = self.api("automations/filter", {"automations": {"name": {"any_": [f"evcore: {name}"]}}})
        return found

    def edit_automation(self, name, **changes):
        found = self.automation(name)
        kept = {key: found[key] for key in ("name", "enabled", "tags", "trigger", "actions")}
        self.api(f"automations/{found['id']}", kept | changes, "PUT")

    def start_run(self, name, /, **body):
        return self.api(f"deployments/{self.deployment(name)['id']}/create_flow_run", body)["id"]

    def ended(self, flow, **flow_runs):
        final = {"state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED", "CANCELLED"]}}}
        time.sleep(0.3)  # it is polled, and the server has work to do
        return self.api("flow_runs/filter", {"flows": {"name": {"any_": [flow]}}, "flow_runs": final | flow_runs})

    def state_of(self, flow, id):
        return until(lambda: self.ended(flow, id={"any_": [id]}))[0]["state"]

    def open_tasks(self):
        time.sleep(0.3)
        found = self.api("task_runs/filter", {"task_runs": {"state": {"type": {"any_": ["PENDING", "RUNNING"]}}}})
        return [task["name"].rpartition("-")[0] for task in found]

    def events_of(self, id):
        time.sleep(0.3)
        return self.api("events/filter", {"filter": {"resource": {"id": [f"prefect.flow-run.{id}"]}}})["events"]

    def settings(self):
        """What can be edited in the UI."""
        deployments = {
            each["name"]: (each["paused"], sorted((str(one["schedule"]), one["active"]) for one in each["schedules"]))
            for each in self.api("deployments/filter")
        }
        automations = self.api("automations/filter")
        return deployments, sorted((each["name"], each["enabled"], each["trigger"]["within"]) for each in automations)

    async def _receive(self, request):
        if self.refusals:
            return web.Response(status=self.refusals.pop(0))
        self.messages.append((await request.json())["text"])
        return web.Response()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("served"), ModelServer().start()
    write_sums(folder / "sums.csv", 40)
    write_benchmark("sums", model, folder=folder)
    write_lists("nightly: [sums.yaml]\nwatch: [sums.yaml]", folder)
    served = Served(folder, model)
    served.start()
    for deployment in served.api("deployments/filter"):
        for schedule in deployment["schedules"]:  # so that the time of day does not matter
            served.api(f"deployments/{deployment['id']}/schedules/{schedule['id']}", {"active": False}, "PATCH")
    yield served
    served.process.terminate()
    served.process.communicate()
    model.close()


@pytest.fixture
def messages(served):
    """Those of this test. One too many of an earlier test would be among them."""
    seen = served.messages
    yield seen
    del seen[:1]


def test_it_deploys_and_shows_both_pages(served):
    deployments = {each["name"]: each for each in served.api("deployments/filter")}
    assert deployments.keys() == {"eval", "nightly", "watch", "on-change"}
    assert {each["work_pool_name"] for each in deployments.values()} == {"evcore"}
    assert deployments["nightly"]["schedules"][0]["schedule"]["cron"] == "0 2 * * *"
    for name in ("prefect", "dashboard"):
        page = httpx.get(served.addresses[name], headers={"Accept": "text/html"}, follow_redirects=True, timeout=60)
        assert "<script" in page.text
        assert page.url.host == "127.0.0.1"


def test_other_web_pages_cannot_call_it_and_its_own_cannot_call_out(served):
    url = f"{served.addresses['prefect']}/api/health"
    assert httpx.get(url).headers["Content-Security-Policy"].startswith("default-src 'self'")
    assert httpx.get(url, headers={"Origin": served.addresses["prefect"]}).status_code == 200
    assert httpx.get(url, headers={"Origin": "http://other.example"}).status_code == 403
    assert httpx.get(url, headers={"Host": "other.example"}).status_code == 403
    with pytest.raises(InvalidStatus, match="403"):
        connect(url.replace("http", "ws").replace("health", "events/in"), origin="http://other.example")


def test_a_second_one_and_a_taken_port_are_refused(served, cli):
    again = served.evcore("serve")
    assert (again.returncode, "already running" in again.stderr) == (2, True)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for flag, other in (("--port", "--dashboard-port"), ("--dashboard-port", "--port")):
            refused = cli("serve", flag, taken.getsockname()[1], other, 0)
            assert (refused.code, f"with {flag}." in refused.err) == (2, True)


def test_a_schedule_fires_and_a_swap_leads_to_one_eval_and_one_message(served, messages):
    assert served.evcore("run", "sums.yaml").returncode == 0
    assert [run["state_name"] for run in served.ended("eval")] == ["Measured"]
    Store(served.out).catalog.baselines.set("sums", Store(served.out).run("latest").id)
    swap_model(served.model, "b", -70)
    once = {"schedule": {"rrule": f"DTSTART:{datetime.now(UTC):%Y%m%dT%H%M%S}\nRRULE:FREQ=DAILY;COUNT=1"}}
    watch = served.deployment("watch")["id"]
    served.api(f"deployments/{watch}/schedules", [once])
    served.api(f"deployments/{watch}/schedule", {"start_time": (datetime.now(UTC) - timedelta(minutes=2)).isoformat()})
    assert until(lambda: served.ended("on-change"))[0]["state_name"] == "Regressed"
    assert any(run["auto_scheduled"] and run["state_name"] == "Changed" for run in served.ended("watch"))
    [message] = until(lambda: messages)
    assert [row["verdict"] for row in ledger_rows(served.out)] == ["measured", "regressed"]
    assert all(
        part in message
        for part in (
            "match fell by 0.",
            "quantization: F16 -> Q4_b",
            f"Page: {served.addresses['dashboard']}/evcore/runs/",
        )
    )


def test_ci_can_send_the_event_and_a_message_that_is_refused_arrives_late(served, messages):
    served.refusals = [429]
    served.model.script = lambda _: web.Response(status=400)
    before = len(served.ended("on-change"))
    event = {
        "id": str(uuid.uuid4()),
        "occurred": datetime.now(UTC).isoformat(),
        "event": "evcore.changed",
        "resource": {"prefect.resource.id": "evcore.benchmark.sums.yaml"},
        "payload": {"benchmark": "sums.yaml"},
    }
    served.api("events", [event])
    until(lambda: len(served.ended("on-change")) > before)
    served.model.script = lambda _: None
    [message] = until(lambda: messages)
    assert message.startswith("INCOMPLETE: sums")
    assert [path for path in served.out.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()] == []


def test_a_night_behind_a_slow_one_is_refused_in_silence_and_a_killed_one_is_reported(served, messages):
    served.model.delay, asked = 600, len(served.model.bodies)
    slow = served.start_run("nightly")
    until(lambda: len(served.model.bodies) > asked)
    assert served.state_of("nightly", served.start_run("nightly"))["type"] == "CANCELLED"
    until(lambda: "run_candidate" in served.open_tasks())
    os.kill(int(served.api(f"flow_runs/{slow}", method="GET")["infrastructure_pid"]), signal.SIGKILL)
    served.model.delay = 0
    [message] = until(lambda: messages)
    assert message.startswith("CRASHED: a run of nightly")
    assert message.endswith(slow)
    until(lambda: not served.open_tasks())
    assert served.ended("eval", parent_flow_run_id={"any_": [slow]})


def test_a_night_that_no_worker_takes_is_reported_and_so_is_one_that_somebody_cancels(served, messages):
    trigger = served.automation("a night did not start")["trigger"]
    assert trigger["within"] == 1800
    served.edit_automation("a night did not start", trigger=trigger | {"within": 10})  # the least that Prefect takes
    tomorrow = {"scheduled_time": (datetime.now(UTC) + timedelta(days=1)).isoformat()}
    id = served.start_run("nightly", state={"type": "SCHEDULED", "state_details": tomorrow})
    # Dated back, the run has been late for long enough.
    late = {
        "id": str(uuid.uuid4()),
        "occurred": (datetime.now(UTC) - timedelta(seconds=9)).isoformat(),
        "event": "prefect.flow-run.Late",
    }
    scheduled = until(lambda: served.events_of(id))[0]
    served.api("events", [late | {key: scheduled[key] for key in ("resource", "related")}])
    until(lambda: messages)
    missed = messages.pop()
    assert missed.startswith("MISSED: the nightly run has not started") and missed.endswith(id)
    served.api(f"flow_runs/{id}/set_state", {"state": {"type": "CANCELLED"}})
    [message] = until(lambda: messages)
    assert message.startswith("MISSED: a nightly run was cancelled")


def test_the_forms_run_keeps_its_name_stops_at_a_pause_goes_on_from_there_and_alerts_nobody(served):
    model, answered = served.model, iter(range(10))
    model.script, asked = lambda _: None if next(answered, None) is not None else asyncio.sleep(600), len(model.bodies)
    typed = {"benchmark": "sums.yaml ", "model": None, "more": {"concurrency": 1}}
    id = served.start_run("eval", name="my try", parameters={"options": typed})
    until(lambda: len(model.bodies) == asked + 11)
    paused = {"type": "PAUSED", "name": "Suspended", "state_details": {"pause_reschedule": True}}
    served.api(f"flow_runs/{id}/set_state", {"state": paused, "force": True})
    until(lambda: not model.in_flight)
    until(lambda: not psutil.pid_exists(int(served.api(f"flow_runs/{id}", method="GET")["infrastructure_pid"])))
    model.script = lambda _: None
    served.api(f"flow_runs/{id}/resume")
    assert served.state_of("eval", id)["name"] in ("Regressed", "Measured")  # the latter where it runs alone
    calls = Store(served.out).run("latest").summary().calls
    assert (calls.reused, calls.candidate, len(model.bodies) - asked) == (10, 30, 41 + calls.confirm)
    assert served.api(f"flow_runs/{id}", method="GET")["name"] == "my try"
    assert not any("Traceback" in log["message"] for log in served.api("logs/filter", {"limit": 200}))


@pytest.mark.browser
def test_in_a_browser_the_form_starts_a_run_whose_verdict_leads_to_a_broken_case_and_back(served, chromium):
    assert served.evcore("run", "sums.yaml", "--model", "ollama/sums-100", "--name", "web").returncode == 0
    ui = served.addresses["prefect"]
    page = chromium.new_page()
    page.set_default_timeout(90_000)
    page.goto(f"{ui}/deployments/deployment/{served.deployment('eval')['id']}/run")
    page.get_by_role("tab", name="Choose").click()
    typed = {"Run Name": "Try-It", "Benchmark": "sums.yaml ", "Model": "ollama/sums-0\n", "Baseline": "latest"}
    for label, text in (typed | {"Name (Optional)": "web"}).items():
        page.get_by_label(label).first.fill(text)
    with page.expect_response("**/create_flow_run") as submitted:
        page.get_by_role("button", name="Submit").click()
    id = submitted.value.json()["id"]
    assert served.state_of("eval", id)["name"] == "Regressed"
    broken = next(Store(served.out).runs()).summary().broken[0]  # an earlier test may have swapped the weights
    page.goto(f"{ui}/runs/flow-run/{id}?tab=Artifacts")
    page.get_by_text("web: regressed").click()
    page.get_by_role("link", name=broken.id, exact=True).click()
    page.get_by_text(broken.after_text).first.wait_for()
    page.get_by_role("link", name="Prefect run").click()
    page.get_by_text("Try-It").first.wait_for()
    assert page.url.startswith(ui) and id in page.url


def test_a_stop_alerts_of_the_run_that_it_cuts_off_and_a_restart_keeps_runs_and_edits(served):
    nightly = served.deployment("nightly")
    at_five = {"schedule": {"cron": "0 5 1 1 *", "timezone": "Europe/Oslo"}}
    served.api(f"deployments/{nightly['id']}/schedules/{nightly['schedules'][0]['id']}", at_five, "PATCH")
    served.api(f"deployments/{served.deployment('watch')['id']}/pause_deployment")
    for name in ("evaluate a change", "watch is failing"):
        served.api(f"automations/{served.automation(name)['id']}", {"enabled": False}, "PATCH")
    before = served.settings()
    served.model.delay, asked = 600, len(served.model.bodies)
    id = served.start_run("nightly")
    until(lambda: len(served.model.bodies) > asked)
    family = psutil.Process(served.process.pid).children(recursive=True)
    served.process.send_signal(signal.SIGINT)
    served.process.communicate(timeout=120)
    assert served.process.returncode == 0
    [message] = served.messages
    assert message.startswith("CRASHED: a run of nightly") and message.endswith(id)
    until(lambda: not any(map(is_alive, family)))
    served.start()
    assert served.state_of("nightly", id)["type"] == "CRASHED"
    assert served.ended("eval", parent_flow_run_id={"any_": [id]})
    assert (served.settings(), served.open_tasks(), served.messages) == (before, [], [message])
    family = psutil.Process(served.process.pid).children(recursive=True)
    served.process.kill()
    until(lambda: not any(map(is_alive, family)))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
