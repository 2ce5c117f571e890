"""Times evcore against its peers as whole processes, and prints the figures of docs/performance.md.

    python tests/perf/peers.py SIMULATOR PEERS_FOLDER PEERS_PYTHON [small] [strained] [large] [huge] [busy]

SIMULATOR is a simulated model server's script, PEERS_FOLDER holds with_inspect.py and with_pydantic_evals.py, and
PEERS_PYTHON has those tools installed. Run nothing else meanwhile.
"""

import itertools
import json
import os
import runpy
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

SIMULATOR, PEERS, PEERS_PYTHON = (Path(argument).absolute() for argument in sys.argv[1:4])
EMPTY_FLOW = """
from prefect import flow, task
tasks = [task(lambda: None, name=f"task-{number}") for number in range(6)]
flow(lambda: [each() for each in tasks] and None, name="empty")()
"""
folders = itertools.count()


def timed(*command, env=None):
    """Seconds, the peak of the summed memory (PSS) of the whole process tree in MB, and what it printed."""
    with tempfile.TemporaryFile("w+") as out:
        started, peak = time.perf_counter(), 0
        process = subprocess.Popen(
            list(map(str, command)), env=os.environ | (env or {}), stdout=out, stderr=subprocess.DEVNULL
        )
        root = psutil.Process(process.pid)
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
                break
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_full_info().pss for each in (root, *root.children(True))))
        seconds = time.perf_counter() - started
        out.seek(0)
        return seconds, peak / 1e6, out.read()


def evcore(dataset, url, *flags, env=None, provider="openai"):
    arguments = [
        "--dataset",
        dataset,
        "--model",
        f"{provider}/sim-80",
        "--base-url",
        url,
        "--out",
        f"out-{next(folders)}",
    ]
    seconds, memory, printed = timed(sys.executable, "-m", "evcore", "run", *arguments, "--json", *flags, env=env)
    summary = json.loads(printed)
    assert (summary["verdict"], summary["errors"]) == ("measured", 0), summary["headline"]
    return seconds, memory, summary


def peer(name, dataset, url):
    seconds, memory, printed = timed(PEERS_PYTHON, PEERS / f"with_{name}.py", dataset, url, 64)
    assert printed
    return seconds, memory


def sums(count):
    with Path(name := f"sums-{count}.csv").open("w") as file:
        subprocess.run([sys.executable, SIMULATOR, "dataset", str(count)], stdout=file, check=True)
    return name


@contextmanager
def running(*command, env=None):
    with subprocess.Popen(list(map(str, command)), env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def simulator(*flags):
    with running(sys.executable, SIMULATOR, "serve", *flags) as process:
        yield process.stdout.readline().strip()


@contextmanager
def prefect_server():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with running(sys.executable, "-m", "prefect", "server", "start", "--port", port, "--no-ui"):
        for _ in range(300):
            with suppress(httpx.HTTPError):
                httpx.get(f"http://127.0.0.1:{port}/api/health", trust_env=False)
                break
            time.sleep(0.2)
        time.sleep(3)
        yield {"PREFECT_API_URL": f"http://127.0.0.1:{port}/api"}


def small():
    def compare(label, env):
        rounds = [
            (evcore(dataset, url, env=env)[0], timed(sys.executable, "-c", EMPTY_FLOW, env=env)[0]) for _ in range(6)
        ]
        ours, empty = map(statistics.median, zip(*rounds[1:], strict=True))
        print(f"10 cases, {label}: {ours:.1f} s, empty flow {empty:.1f} s, {ours / empty:.2f}x its time")

    dataset = sums(10)
    with simulator() as url:
        compare("no Prefect server", None)
        with prefect_server() as env:
            compare("Prefect running", env)


def strained():
    dataset = sums(2000)
    with simulator("--delay-ms", 200, "--slots", 32, "--queue", 0, "--faults", 0.1) as url:
        with prefect_server() as env:
            ours = statistics.median(evcore(dataset, url, env=env)[0] for _ in range(3))
        theirs = peer("inspect", dataset, url)[0]
    print(f"strained: {ours:.1f} s, none lost; Inspect AI {theirs:.1f} s; {theirs / ours:.2f}x as fast")


def large():
    for count in (10_000, 50_000):
        dataset = sums(count)
        with simulator() as url:
            ours, memory = sorted(evcore(dataset, url)[:2] for _ in range(3))[1]
            theirs, their_memory = peer("pydantic_evals", dataset, url)
        other = f"pydantic-evals {theirs:.1f} s, {their_memory:.0f} MB"
        print(f"{count:,} cases: {ours:.1f} s, {memory:.0f} MB; {other}; {theirs / ours:.2f}x as fast")


def huge():
    with simulator() as url:
        seconds, memory, _ = evcore(sums(500_000), url)
    print(f"500,000 cases: {seconds:.0f} s, {memory:.0f} MB")


def busy():
    """A minute of work at 200 ms a reply, 2% of them 20 times slower. Busy is from the first call to the last."""
    for slots, queue in itertools.product((1, 8, 64), (0, 10_000)):
        with simulator("--delay-ms", 200, "--slow", 0.02, "--slots", slots, "--queue", queue) as url:
            whole, _, summary = evcore(sums(round(60 * slots / 0.276)), url)
        spans = [json.loads(line) for line in Path(summary["files"]["spans"]).read_text().splitlines()]
        rows = [json.loads(line) for line in Path(summary["files"]["rows"]).read_text().splitlines()]
        work = sum(4 if is_slow(row["input"]) else 0.2 for row in rows)
        calling = (
            max(span["end_time_unix_nano"] for span in spans) - min(span["start_time_unix_nano"] for span in spans)
        ) / 1e9
        print(
            f"{slots} slots, queue {queue}: {work / slots / calling:.0%} busy, "
            f"{work / slots / whole:.0%} of the whole process; "
            f"latency {summary['descriptors']['latency_ms']:.0f} ms for {1000 * work / len(rows):.0f} ms of work"
        )


def is_slow(question):
    return simulated["chance"]("slow", [{"role": "user", "content": question}]) < 0.02


if __name__ == "__main__":
    simulated = runpy.run_path(str(SIMULATOR))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(PREFECT_HOME=folder, DO_NOT_TRACK="1", PREFECT_SERVER_ANALYTICS_ENABLED="false")
        for part in (small, strained, large, huge, busy):
            if part.__name__ in sys.argv[4:] or not sys.argv[4:]:
                part()
