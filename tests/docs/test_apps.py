"""The worked example of docs/apps.md, command by command."""

import re
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
import yaml

from evcore.operations.evaluate import Evaluation
from evcore.project.folders import TEMPLATE
from tests.support.processes import free_port, until

PAGE = (TEMPLATE / "docs/apps.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def help_desk(port, *flags):
    with subprocess.Popen([sys.executable, "app.py", str(port), *flags]) as app:
        try:
            until(lambda: is_open(port))
            yield
        finally:
            app.kill()


@pytest.fixture
def shell(cli, monkeypatch):
    """Without Prefect's server, whose start would be most of the time. tests/cli/test_run.py has the whole process."""

    def run_stages(flow, options, settings):
        with Evaluation(settings) as evaluation:
            return evaluation.run()

    monkeypatch.setattr("evcore.cli.evaluate._run_flow", run_stages)
    return lambda line: cli(*shlex.split(line.removeprefix("evcore ")))


def test_a_broken_retriever_is_caught_with_its_cases_named(folder, shell):
    shutil.copytree(TEMPLATE / "docs/examples/rag", folder, dirs_exist_ok=True)
    benchmark, workflow = blocks("yaml")
    assert benchmark == (folder / "rag.yaml").read_text()
    assert (benchmark + workflow).count("\n") <= 25
    gate = yaml.safe_load(workflow)["jobs"]["evaluate"]["steps"][-1]["run"]
    port = free_port()
    (folder / "rag.yaml").write_text(benchmark.replace("8123", str(port)))
    with help_desk(port):
        assert [shell(line).code for line in blocks("sh")[0].splitlines()] == [0, 0]
    shutil.rmtree("out")
    with help_desk(port, "--broken"):
        gated = shell(gate)
    assert (gated.code, "REGRESSED" in gated.out) == (1, True)
    assert "frame-warranty" in gated.out


def test_the_function_example_runs(folder, evaluate):
    shutil.copy(TEMPLATE / "docs/examples/rag/questions.csv", folder)
    (folder / "helpdesk.py").write_text(blocks("python")[0])
    summary = evaluate(dataset="questions.csv", model="python/helpdesk:answer", scorers=["retrieval_recall"])
    assert summary.scores["retrieval_recall"].mean == 1 / 12
