"""Times evcore side by side with its peers, as whole processes, and prints a table. Run nothing else meanwhile."""

import argparse
import itertools
import json
import sys
import threading
import time
import venv
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import httpx
import workloads
from simulator import MODEL
from timing import EVCORE, HERE, listening, print_header, print_row, scratch_folder, simulator, timed

PEERS = {"pydantic-evals": "with_pydantic_evals.py", "Inspect AI": "with_inspect.py"}
SHORT_REPLY = 12
CRITERIA = ["It gives a number.", "It names the goods.", "It is one sentence.", "It makes no apology."]
EMPTY_FLOW = """
from prefect import flow, task
tasks = [task(lambda: None, name=f"task-{number}") for number in range(6)]
flow(lambda: [each() for each in tasks] and None, name="empty")()
"""
THROUGH_PYTHON = """
import json, sys, evcore
cases, url, model, out = sys.argv[1:]
print(json.dumps(evcore.evaluate(dataset=cases, model=model, base_url=url, out=out).summary))
"""
folders = (f"out-{number}" for number in itertools.count())


def evcore(cases, urls, model=f"openai/{MODEL}", *flags, env=None, **settings):
    Path("speed.yaml").write_text(json.dumps({"dataset": cases, "model": model, "base_url": urls} | settings))
    return whole(timed(*EVCORE, "run", "speed.yaml", "--out", next(folders), "--json", *flags, env=env))


def whole(timing):
    summary = json.loads(timing.printed)
    assert (summary["verdict"], summary["errors"]) == ("measured", 0), summary["headline"]
    (score,) = summary["scores"].values()
    return timing._replace(printed=json.dumps({"score": score["mean"], "lost": 0, "summary": summary}))


def peer(name, cases, url, model=MODEL, *max_tokens):
    return timed(peers_python(), HERE / "peers" / PEERS[name], cases, url, model, *max_tokens)


@cache
def peers_python():
    python = options.peers / "bin" / "python"
    if not python.exists():
        venv.create(options.peers, with_pip=True)
    timed(python, "-m", "pip", "install", "-r", HERE / "peers" / "requirements.txt")
    return python


def medians(*contenders, rounds=None):
    """They take turns, so that a change in the machine's load hits all alike."""
    turns = [[run() for run in contenders] for _ in range(rounds or options.rounds)]
    return [sorted(timings)[len(timings) // 2] for timings in zip(*turns, strict=True)]


def described(timing):
    found = json.loads(timing.printed or "{}")
    memory = f", {timing.megabytes:.0f} MB" if timing.seconds > 5 else ""
    score = f", score {found['score']:.3f}, {found['lost']} lost" if found else ""
    return f"{timing.seconds:.2f} s{memory}{score}"


def compare(workload, ours, name, theirs, target=None):
    ratio = theirs.seconds / ours.seconds
    verdict = f"{target}x: {'met' if ratio >= target else 'missed'}" if target else ""
    print_row(workload, described(ours), f"{name}: {described(theirs)}", f"{ratio:.2f}x", verdict)


@contextmanager
def prefect_running():
    with listening(sys.executable, "-m", "prefect", "server", "start", "--no-ui", page="/api/health") as url:
        time.sleep(3)  # its services start after it answers
        yield {"PREFECT_API_URL": f"{url}/api"}


def load_model(model):
    request = {"model": model, "prompt": "Hi", "stream": False, "options": {"num_predict": 1}}
    httpx.post(f"{options.ollama}/api/generate", json=request, timeout=300, trust_env=False).raise_for_status()


def prefix():
    """32 questions on four documents, on a real Ollama."""
    cases, url, model = workloads.documents(), options.ollama, options.model
    load_model(model)
    ours = evcore(cases, url, f"ollama/{model}", "--max-tokens", SHORT_REPLY, scorers=["basic::subset_of"])
    for name in PEERS:
        compare(f"32 questions on four documents, {model}", ours, name, peer(name, cases, url, model, SHORT_REPLY), 2.5)


def rubric():
    """Four criteria for each of eight answers about a document, on a real Ollama."""

    def judged(name, paragraphs):
        Path("prompts", name).mkdir(parents=True)
        Path("prompts", name, "v1.md").write_text("\n\n".join(paragraphs))
        scorer = {"id": "llm-as-judge::rubric", "prompt": name, "criteria": CRITERIA}
        judge = {"judge": f"ollama/{options.model}", "judge_base_url": options.ollama}
        Path("rubric.yaml").write_text(json.dumps({"dataset": answers, "scorers": [scorer]} | judge))
        timing = timed(*EVCORE, "score", answers, "--benchmark", "rubric.yaml", "--out", next(folders), "--json")
        return whole(timing)

    answers = workloads.answered_documents(8)
    opening, *rest = (HERE.parent.parent / "prompts/judge-rubric/v1.md").read_text().split("\n\n")
    load_model(options.model)
    ours = judged("as-shipped", [opening, *rest])
    plain = judged("criterion-first", [opening, *sorted(rest, key=lambda paragraph: paragraph != "{criterion}")])
    compare(f"8 answers and 4 criteria, {options.model}", ours, "the criterion first", plain)


def replicas():
    """One server against two equal ones, and two of which one is killed."""
    cases, flags = workloads.sums(4000), ("--seconds", 0.2, "--slots", 8)
    with simulator(*flags) as first, simulator(*flags) as second, prefect_running() as env:
        one, two = (evcore(cases, urls, env=env) for urls in (first.url, [first.url, second.url]))
        compare("4,000 cases, two replicas of 8 slots", two, "one replica", one, 1.9)
        threading.Timer(15, second.kill).start()
        compare("The same, one killed after 15 s", evcore(cases, [first.url, second.url], env=env), "one replica", one)


def large():
    """50,000 cases on an instant server."""
    cases = workloads.sums(50_000)
    with simulator() as server:
        ours, theirs = medians(lambda: evcore(cases, server.url), lambda: peer("pydantic-evals", cases, server.url))
    compare("50,000 cases, instant server", ours, "pydantic-evals", theirs, 4)


def strained():
    """2,000 cases on 32 slots without a queue, at 200 ms a reply, with 10% of the calls failing."""
    cases = workloads.sums(2000)
    with simulator("--seconds", 0.2, "--slots", 32, "--no-queue", "--faults", 0.1) as server, prefect_running() as env:
        served, alone, theirs = medians(
            lambda: evcore(cases, server.url, env=env),
            lambda: evcore(cases, server.url),
            lambda: peer("Inspect AI", cases, server.url),
        )
    compare("2,000 cases, strained server, Prefect running", served, "Inspect AI", theirs, 2.2)
    compare("2,000 cases, strained server, no Prefect server", alone, "Inspect AI", theirs, 2.2)


def python():
    """Ten cases through evcore.evaluate."""
    cases, script = workloads.sums(10), (sys.executable, "-c", THROUGH_PYTHON)
    with simulator() as server:
        ours, theirs = medians(
            lambda: whole(timed(*script, cases, server.url, f"openai/{MODEL}", next(folders))),
            lambda: peer("pydantic-evals", cases, server.url),
            rounds=3 * options.rounds,
        )
    compare("10 cases through `evcore.evaluate`", ours, "pydantic-evals", theirs, 1.25)


def small():
    """Ten cases through `evcore run`, against an empty flow of six tasks."""

    def against_empty_flow(label, env):
        ours, empty = medians(
            lambda: evcore(cases, server.url, env=env), lambda: timed(sys.executable, "-c", EMPTY_FLOW, env=env)
        )
        compare(f"10 cases, {label}", ours, "an empty flow", empty._replace(printed=""))

    cases = workloads.sums(10)
    with simulator() as server:
        against_empty_flow("no Prefect server", None)
        with prefect_running() as env:
            against_empty_flow("Prefect running", env)


def huge():
    """500,000 cases on an instant server."""
    with simulator() as server:
        print_row("500,000 cases, instant server", described(evcore(workloads.sums(500_000), server.url)), "", "", "")


def busy():
    """A minute of work at 200 ms a reply, with 2% of the replies 20 times slower."""
    for slots, queue in itertools.product((1, 8, 64), (False, True)):
        with simulator("--seconds", 0.2, "--slow", 0.02, "--slots", slots, *["--no-queue"] * (not queue)) as server:
            ours = evcore(workloads.sums(round(60 * slots / 0.276)), server.url)
            work = httpx.get(f"{server.url}/work", trust_env=False).json()
        latency = json.loads(ours.printed)["summary"]["descriptors"]["latency_ms"] / 1000
        each = work["seconds"] / slots
        found = (
            f"{each / (work['last'] - work['first']):.0%} busy from the first call to the last, "
            f"{each / ours.seconds:.0%} over the whole process; "
            f"latency {latency * work['calls'] / work['seconds'] - 1:+.0%} against the true mean"
        )
        print_row(f"{slots} slots, {'a' if queue else 'no'} queue", found, "", "", "")


TARGETS = {part.__name__: part for part in (prefix, rubric, replicas, large, strained, python)}
PARTS = TARGETS | {part.__name__: part for part in (small, huge, busy)}

if __name__ == "__main__":
    listing = "\n".join(f"  {name:10}{part.__doc__}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"parts:\n{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=list(TARGETS), help=f"by default {', '.join(TARGETS)}")
    parser.add_argument("--ollama", metavar="URL", help="a real Ollama that nothing else uses")
    parser.add_argument("--model", default="smollm2:360m-q8_0", help="its model (default: %(default)s)")
    parser.add_argument("--peers", type=Path, default=HERE / ".venv", help="the peers' environment, made if missing")
    parser.add_argument("--rounds", type=int, default=3, help="the runs of which the median is taken (default: 3)")
    options = parser.parse_args()
    options.peers = options.peers.absolute()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()}")
    if {"prefix", "rubric"} & set(options.parts) and not options.ollama:
        parser.error("prefix and rubric need --ollama")
    with scratch_folder():
        with simulator() as server:  # the first run on a machine makes Prefect's database
            evcore(workloads.sums(1), server.url)
        print_header("Workload", "evcore", "Against", "Times as fast", "Target")
        for name in options.parts:
            PARTS[name]()
