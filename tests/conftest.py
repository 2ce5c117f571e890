import json
import logging
import os
import runpy
import shutil
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

import evcore  # noqa: F401  turns telemetry off before a test imports a library
from evcore.cli import main
from evcore.operations.evaluate import Evaluation
from evcore.plan.settings import Options, load_settings
from tests.support.model_server import ModelServer, write_sums

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts its background jobs with Ctrl-C ignored
logging.getLogger("httpx").setLevel(logging.WARNING)  # Evidently's server logs all else to a stream that pytest closes

ROOT = Path(__file__).parent.parent
USERS_VARIABLES = (
    "EVCORE_",
    "OLLAMA_",
    "OPENAI_",
    "LLAMA_",
    "CANDIDATE_",
    "JUDGE_",
    "EVIDENTLY_",
    "GITHUB_",
    "PREFECT_API",
)


@pytest.fixture(scope="session")
def public_data():
    """Published datasets with known labels. They are not part of the repository."""
    if not (folder := os.environ.get("PUBLIC_DATA")):
        pytest.skip("PUBLIC_DATA names no folder of public data")
    return Path(folder)


@pytest.fixture
def server():
    server = ModelServer().start()
    yield server
    server.close()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty current folder with sums.csv (40 cases) in it, and none of the user's settings."""
    for name in [name for name in os.environ if name.startswith(USERS_VARIABLES)]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    write_sums(tmp_path / "sums.csv", 40)
    yield tmp_path
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in str(vars(module).get("__file__") if hasattr(module, "__dict__") else ""):
            del sys.modules[name]


@pytest.fixture
def evaluate(folder, server):
    """The six stages without Prefect, and without Evidently unless asked, against `server`. Returns the summary."""

    def evaluate(benchmark=None, evidently=False, **options):
        defaults = {} if benchmark else {"dataset": "sums.csv", "model": "ollama/sums-80"}
        if benchmark and "\n" in benchmark:
            Path("bench.yaml").write_text(benchmark)
            benchmark = "bench.yaml"
        settings = load_settings(Options(benchmark=benchmark, **{"base_url": server.url} | defaults | options))
        with Evaluation(settings, dashboard=evidently) as evaluation:
            return evaluation.run()

    return evaluate


@pytest.fixture
def cli(folder, capsys):
    """Any command but `run` and the servers, in this process."""

    def cli(*arguments):
        capsys.readouterr()
        handler = signal.getsignal(signal.SIGTERM)
        code = main([str(argument) for argument in arguments])
        signal.signal(signal.SIGTERM, handler)
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err, json=json.loads(out) if "--json" in arguments else None)

    return cli


@pytest.fixture(scope="session")
def harness():
    """One Prefect test server for all flow tests, since starting it takes seconds."""
    from prefect.testing.utilities import prefect_test_harness

    with prefect_test_harness(server_startup_timeout=120):
        yield


@pytest.fixture(scope="session")
def eval_flow(harness):
    return runpy.run_path(str(ROOT / "flows" / "eval.py"))["evaluate"]


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert program, "the browser tests need Chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
