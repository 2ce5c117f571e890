"""A real scheduler and real workers on loopback, each in an empty folder of its own."""

import asyncio
import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
from aiohttp import web

from evcore.benchmark import Benchmark
from evcore.errors import EvcoreError, InputError, UnreachableError
from evcore.operations.evaluate import Evaluation
from evcore.plan.settings import Options, load_settings
from evcore.services.dask import spreading
from evcore.services.dask.shards import Delivery
from tests.support.model_server import ModelServer, write_sums
from tests.support.results import rows_of

cluster = pytest.importorskip("evcore.services.dask.cluster")

OWN_CODE = """
def answer(question):
    return str(sum(int(word.strip("?")) for word in question.split()[2::2]))

def short(case, answer):
    return len(answer.text) < 9
"""

pytestmark = pytest.mark.slow


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


class Dask:
    def __init__(self, root):
        self.root, self.processes, self.workers, self.client = root, [], [], None
        self.installed = root / "installed"
        self.installed.mkdir()
        (self.installed / "own_code.py").write_text(OWN_CODE)

    def start(self):
        from distributed import Client

        file = self.root / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port=0", f"--scheduler-file={file}")
        self.address = json.loads(until(lambda: file.exists() and file.read_text()))["address"]
        self.client = Client(self.address, set_as_default=False, timeout=120)
        return self

    def scale(self, count, **variables):
        for worker in self.workers[count:]:
            worker.kill()
            worker.wait()
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < count:
            self.workers.append(self._start("worker", self.address, "--no-nanny", "--nthreads=1", **variables))
        until(lambda: len(self.client.nthreads()) == count)
        return self

    def stop(self):
        if self.client:
            self.client.close(timeout=5)
        for process in self.processes:
            process.kill()
            process.wait()

    def _start(self, *arguments, **variables):
        empty = self.root / f"empty-{len(self.processes)}"
        empty.mkdir()
        loopback = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        path = os.pathsep.join(map(str, (self.installed, Path(__file__).parents[2])))
        environment = {"PYTHONPATH": path, "DO_NOT_TRACK": "1", "TMPDIR": str(self.root)}
        command = [sys.executable, "-m", "dask", *arguments, *loopback]
        self.processes.append(
            subprocess.Popen(command, cwd=empty, env=environment | variables, stderr=subprocess.DEVNULL)
        )
        return self.processes[-1]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    dask = Dask(tmp_path_factory.mktemp("dask"))
    try:
        yield dask.start()
    finally:
        dask.stop()


@pytest.fixture
def dask(shared):
    return shared.scale(2)


@pytest.fixture
def spread(folder, server, dask):
    """Like `evaluate`, on the cluster and into a DIR of its own."""

    def spread(benchmark=None, **options):
        defaults = {} if benchmark else {"dataset": "sums.csv", "model": "ollama/sums-80"}
        given = {"benchmark": benchmark, "base_url": server.url, "out": "spread"} | defaults | options
        with Evaluation(load_settings(Options(**given | {"dask": dask.address})), spreading.spread_over) as evaluation:
            return evaluation.run()

    return spread


def benchmark(text):
    Path("bench.yaml").write_text(f"dataset: sums.csv\nmodel: ollama/sums-80\n{text}")
    return "bench.yaml"


def timeless(value):
    if isinstance(value, dict):
        return {key: timeless(part) for key, part in value.items() if not key.endswith(("_ms", "_ns"))}
    return [timeless(part) for part in value] if isinstance(value, list) else value


def rows(summary):
    return timeless(rows_of(summary))


def test_two_workers_give_the_same_rows_as_one_process(evaluate, spread, dask):
    judged = benchmark("agent: {prompt: agent@v2}\njudge: ollama/judge\nrepeats: 2")
    before = dask.client.run(lambda dask_worker: dask_worker.state.executed_count)
    alone, together = evaluate(judged), spread(judged)
    assert len(rows(alone)) == 80
    assert rows(together) == rows(alone)
    assert together.calls.candidate == alone.calls.candidate == 80
    after = dask.client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert all(after[worker] > before[worker] for worker in before)
    assert not list(dask.root.glob("empty-*/*"))


@pytest.mark.parametrize("ceiling", [1, 5])
def test_the_ceiling_holds_for_the_whole_cluster(spread, server, ceiling):
    server.delay = 0.01 * ceiling
    summary = spread(concurrency=ceiling, judge="ollama/judge")
    assert min(ceiling, 2) <= server.peak <= ceiling
    assert (summary.calls.candidate, summary.calls.judge) == (40, 40)


def test_workers_ask_all_replicas(spread, server):
    with closing(ModelServer().start()) as replica:
        server.delay = replica.delay = 0.01
        summary = spread(base_url=[server.url, replica.url])
    assert (summary.errors, len(server.bodies) + len(replica.bodies)) == (0, 40)
    assert server.bodies and replica.bodies


def test_remembered_judge_replies_are_reused(spread, server):
    first = spread(judge="ollama/judge", limit=30)
    second = spread(judge="ollama/judge")
    probes = first.calls.probe + second.calls.probe
    assert (second.calls.judge, second.calls.reused, len(server.asked("judge")) - probes) == (10, 30, 40)
    assert rows(second)[:30] == rows(first)


def test_an_outage_keeps_what_was_paid_for_and_resume_asks_the_rest(evaluate, spread, server):
    async def refuse_after_five(body):
        if len(server.bodies) > 5:
            await asyncio.sleep(0.2)
            return web.json_response({"error": "no more"}, status=401)
        return None

    server.script = refuse_after_five
    broken = spread(concurrency=1)
    assert (broken.verdict, broken.calls.candidate) == ("incomplete", 5)
    server.script = lambda body: None
    resumed = spread(concurrency=1, resume=True)
    assert resumed.calls.reused == 5
    assert rows(resumed) == rows(evaluate())


def test_early_stopping_stops_at_the_same_case(evaluate, spread, folder):
    write_sums(folder / "sums.csv", 600)
    failing = benchmark("gate: {thresholds: {match: {min_mean: 0.99}}}")
    alone, together = evaluate(failing, early_stop=True), spread(failing, early_stop=True)
    assert 0 < len(rows(together)) < 600
    assert rows(together) == rows(alone)


def test_a_backends_notes_reach_the_summary(spread, server):
    def no_temperature(body):
        error = {"message": "Unsupported value: 'temperature' does not support 0", "param": "temperature"}
        return web.json_response({"error": error}, status=400) if "temperature" in body else None

    server.script = no_temperature
    assert any("temperature" in note for note in spread(model="openai/sums-80").notes)


def test_a_key_stays_on_the_flows_machine(spread, server, monkeypatch):
    monkeypatch.setenv("EVCORE_API_KEY", "sk-secret")
    with pytest.raises(InputError, match=r"On the Dask worker tcp://.*EVCORE_API_KEY is not set"):
        spread()
    assert not server.bodies


def test_a_worker_that_finds_another_model_is_refused(spread, server):
    async def tags(request):
        listing = server._listings()["/api/tags"]
        server.weights = "b"
        return web.json_response(listing)

    server.pages["/api/tags"] = tags
    with pytest.raises(InputError, match="has another digest there"):
        spread()


def test_a_snapshot_that_only_workers_met_makes_the_run_incomplete(spread, server):
    def script(body):
        server.about = {"model": "other"} if "plus 50020" in str(body) else {}

    server.only_v1, server.script = True, script
    summary = spread(model="openai/sums-80")
    assert (summary.verdict, "snapshot: sums-80 -> other" in summary.headline) == ("incomplete", True)


def test_the_flow_asks_the_server_itself_where_latency_is_bounded(spread, server, monkeypatch):
    monkeypatch.setattr(cluster, "pack", lambda connection: pytest.fail("a worker was to make calls"))
    shards = []
    monkeypatch.setattr(cluster, "Shard", lambda *parts, real=cluster.Shard: shards.append(parts) or real(*parts))
    assert spread(benchmark("gate: {thresholds: {latency_ms: {max_mean: 9000}}}")).verdict == "pass"
    assert shards, "the scoring still goes to the workers"


def test_own_code_runs_on_workers_only_where_it_is_the_same(spread, folder):
    (folder / "own_code.py").write_text(OWN_CODE)
    summary = spread(model="python/own_code:answer", scorers=["match", "own_code:short"])
    assert {score for row in rows(summary) for score in row["scores"].values()} == {1}
    (folder / "own_code.py").write_text(OWN_CODE.replace("9", "2"))
    with pytest.raises(InputError, match="'own_code:short' differs"):
        spread(scorers=["own_code:short"])
    (folder / "not_there.py").write_text(OWN_CODE)
    with pytest.raises(InputError, match=r"On the Dask worker .* Cannot import 'not_there'"):
        spread(scorers=["not_there:short"])


def test_an_agents_own_tool_travels_with_its_code(spread, server, folder):
    (folder / "only_here.py").write_text("def double(number: int):\n    return 2 * number\n")
    server.script = lambda body: "Done." if "42" in body["messages"][-1]["content"] else "TOOL double: 21"
    summary = spread(benchmark("agent: {prompt: agent@v2, tools: ['only_here:double']}"), limit=2)
    assert [call["result"] for row in rows(summary) for call in row["tool_calls"]] == ["42", "42"]


def test_ctrl_c_stops_the_workers_calls_too(spread, server, dask, request):
    stopped = threading.Event()

    async def interrupt(body):
        if len(server.bodies) == 2 and not stopped.is_set():
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            await asyncio.to_thread(stopped.wait, 120)

    server.script = interrupt
    request.addfinalizer(stopped.set)
    with pytest.raises(KeyboardInterrupt):
        spread(concurrency=1)
    until(lambda: any(dask.client.run(lambda dask_worker: "cancelled" in str(dask_worker.state.executing)).values()))
    stopped.set()
    until(lambda: not any(dask.client.run(lambda dask_worker: len(dask_worker.active_threads)).values()))
    assert len(server.bodies) <= 3


def test_a_killed_worker_costs_only_its_shard(evaluate, spread, server, dask, folder):
    answered = itertools.count(1)

    def kill_midway(body):
        if next(answered) == 30:  # shards then have 32 cases at most
            dask.workers[0].send_signal(signal.SIGKILL)

    write_sums(folder / "sums.csv", 120)
    server.script, server.delay = kill_midway, 0.01
    survived = spread(concurrency=4)
    assert dask.workers[0].poll() == -signal.SIGKILL
    assert len(server.bodies) <= 120 + 32
    assert server.peak <= 4
    assert rows(survived) == rows(evaluate())


def test_a_run_outlives_the_loss_of_all_workers(spread, server, dask):
    async def replace_workers(body):
        if len(server.bodies) == 3:
            await asyncio.to_thread(lambda: dask.scale(0).scale(1))

    server.script = replace_workers
    summary = spread(concurrency=1)
    assert (summary.cases, summary.errors) == (40, 0)


def test_shards_are_task_runs_where_workers_have_the_flows_server(eval_flow, folder, server, shared):
    from prefect.client.orchestration import get_client
    from prefect.settings import get_current_settings

    shared.scale(0).scale(1, PREFECT_API_URL=get_current_settings().api.url, PREFECT_HOME=str(shared.root / "home"))
    options = Options(dataset="sums.csv", model="ollama/sums-80", base_url=server.url, dask=shared.address)
    state = eval_flow(options, return_state=True)
    assert len(rows(state.result())) == 40
    with get_client(sync_client=True) as client:

        def shards():
            ours = (run for run in client.read_task_runs() if run.flow_run_id == state.state_details.flow_run_id)
            return [run for run in ours if run.name.startswith("shard") and run.state.is_completed()]

        assert until(lambda: len(shards()) >= 2)


def test_a_scheduler_without_workers_says_so(shared):
    with pytest.raises(EvcoreError, match=r"no worker .* `dask worker tcp://"):
        cluster.Cluster(shared.scale(0).address, Benchmark(name="b", patience=0))


def test_an_absent_scheduler_says_so(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(UnreachableError, match="Cannot reach a Dask scheduler"):
            cluster.Cluster(f"127.0.0.1:{closed.getsockname()[1]}", Benchmark(name="b"))
    with pytest.raises(InputError, match="no Dask scheduler's address"):
        cluster.Cluster("ftp://127.0.0.1:1", Benchmark(name="b"))


def test_a_missing_extra_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "prefect_dask", None)
    with (
        pytest.raises(InputError, match=r"prefect-dask.*`dask` extra"),
        spreading.spread_over("x", Benchmark(name="b")),
    ):
        pass


@pytest.mark.parametrize(
    ("seconds", "to_first", "size", "length"),
    [(0.1, 0.01, 1000, 400), (50, 0.5, 1000, 10), (40, 20, 1000, 300), (0.1, 0.01, 8_000_000, 50)],
    ids=["fast", "slow and serial", "slow and parallel", "long answers"],
)
def test_the_next_shards_length(seconds, to_first, size, length):
    assert cluster._next_length(100, size, Delivery(seconds=seconds, seconds_to_first=to_first)) == length
