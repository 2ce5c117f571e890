"""The addresses of evcore's pages. No GET changes a result or calls a model."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from evcore.errors import EvcoreError, InputError, from_os_error
from evcore.reporting.links import Links
from evcore.reporting.pages.case_list import CaseList
from evcore.reporting.pages.grid import grid_page
from evcore.reporting.pages.history import history_page
from evcore.reporting.pages.html import render
from evcore.reporting.pages.overview import ListedRun, RunIndex, benchmark_page, home_page
from evcore.reporting.pages.run import run_page
from evcore.running.ruler import rescored_names
from evcore.running.starts import start_of
from evcore.services.prefect.connect import served_ui
from evcore.services.web.actions import action_routes
from evcore.services.web.commands import run_command
from evcore.services.web.results import case_list, side_by_side, stored_summary
from evcore.store.run import Run
from evcore.store.store import Store

_FILES = (".html", ".js", ".json", ".jsonl", ".csv", ".xml", ".md")
_MOST_AT_ONCE = 2_000
_MOST_SIDE_BY_SIDE = 24


def pages_app(store: Store, index: RunIndex) -> Starlette:
    pages = Pages(store, index)
    of_a_result: dict[str, Callable[[Request], Response]] = {
        "": pages.run,
        "index.html": pages.run,
        "cases": pages.cases,
        "{name}": pages.file,
    }
    folders = ("/runs/{run}/", "/runs/{run}/compared/{baseline}/")
    routes = [
        Route("/", pages.home),
        Route("/benchmark", pages.benchmark),
        Route("/case", pages.history),
        Route("/compare", pages.compare, methods=["GET", "POST"]),
        Route("/grid", pages.grid),
        Route("/cases", pages.cases_side_by_side),
        Route("/flow-runs/{id}", pages.flow_run),
        *action_routes(store),
        Route("/evidently-{version}.js", pages.viewer),
        *(Route(folder + path, endpoint) for folder in folders for path, endpoint in of_a_result.items()),
    ]
    return Starlette(routes=routes, exception_handlers=dict.fromkeys((EvcoreError, OSError, HTTPException), _refusal))


class Pages:
    def __init__(self, store: Store, index: RunIndex) -> None:
        self._store, self._index = store, index

    def home(self, _: Request) -> Response:
        registered = Store(self._store.root).catalog.benchmarks.all()
        return HTMLResponse(home_page(self._index.runs(), registered, served_ui(self._store.root)))

    def benchmark(self, request: Request) -> Response:
        name, pinned = request.query_params.get("name", ""), Store(self._store.root).catalog.baselines.all().values()
        return HTMLResponse(benchmark_page(name, self._runs_of(name), pinned, _count(request, "start")))

    def history(self, request: Request) -> Response:
        name, case_id = request.query_params.get("benchmark", ""), request.query_params.get("id", "")
        return HTMLResponse(history_page(self._store, name, case_id, self._runs_of(name), _count(request, "start")))

    def run(self, request: Request) -> Response:
        run, folder = self._result(request)
        return HTMLResponse(run_page(stored_summary(run, folder), run, folder, Links(), offered=self._offered(run)))

    def cases(self, request: Request) -> Response:
        run, folder = self._result(request)
        return _found(request, case_list(self._store, run, folder))

    def file(self, request: Request) -> Response:
        return _file(self._result(request)[1] / request.path_params["name"])

    def viewer(self, request: Request) -> Response:
        """The reports of 0.1.0 look for it two folders up."""
        return _file(self._store.root / f"evidently-{request.path_params['version']}.js")

    def grid(self, request: Request) -> Response:
        runs = self._ticked(request)
        return HTMLResponse(grid_page([stored_summary(run, run.folder) for run in runs], runs))

    def cases_side_by_side(self, request: Request) -> Response:
        return _found(request, side_by_side(self._store, self._ticked(request)))

    def compare(self, request: Request) -> Response:
        """Of two ticked runs, the older is the baseline."""
        named = [self._run(name) for name in request.query_params.getlist("baseline")]
        runs = [*named, *sorted(self._ticked(request), key=lambda run: run.id)]
        if len(runs) != 2:
            raise HTTPException(400, "A comparison takes two runs.")
        baseline, run = runs
        if run.manifest.baseline == baseline.id:
            return RedirectResponse(Links().run(run.id), 303)
        unprobed = any(ruler.judge and not ruler.probed for ruler in run.manifest.rulers.values())
        if request.method != "POST" and (unprobed or rescored_names(baseline.manifest, run.manifest)):
            text = f"Run {baseline.id} has to be measured as {run.id} was. Where there is a judge, that calls it."
            return _message("These runs need to be measured alike", text, button="Measure and compare")
        run_command(self._store.root, "compare", baseline.id, run.id)
        return RedirectResponse(f"{Links().run(run.id)}compared/{quote(baseline.id)}/", 303)

    def flow_run(self, request: Request) -> Response:
        if not (ui := served_ui(self._store.root)):
            raise HTTPException(503, "Prefect's UI is not running on this folder. `evcore serve` starts it.")
        return RedirectResponse(f"{ui}/runs/flow-run/{quote(request.path_params['id'])}")

    def _offered(self, run: Run) -> dict[str, object]:
        store = Store(self._store.root)
        pinned = store.catalog.baselines.get(run.manifest.benchmark)
        history = self._run(pinned).manifest.accepted if pinned and self._has(pinned) else []
        sources = {case_id: each.run_id for each in history for case_id in each.cases}
        return {
            "run": run.id,
            "rerun": start_of(store, run.id) is not None,
            "accept": pinned not in (None, run.id),
            "accepted": [case_id for case_id, source in sources.items() if source == run.id],
        }

    def _runs_of(self, benchmark: str) -> list[ListedRun]:
        if not (runs := self._index.runs(benchmark)):
            raise HTTPException(404, f"There is no run of the benchmark '{benchmark}' in this folder.")
        return runs

    def _has(self, run_id: str) -> bool:
        return run_id.replace("-", "").isalnum() and bool(Run.at(self._store.folder_of(run_id)))

    def _run(self, name: str) -> Run:
        if self._has(name):
            return Run(self._store.folder_of(name))
        try:
            return self._store.run(name)
        except InputError as error:
            raise HTTPException(404, f"{error} It may have been pruned.") from error

    def _result(self, request: Request) -> tuple[Run, Path]:
        """The run, and the folder of its own result or of a later comparison."""
        run, baseline = self._run(request.path_params["run"]), request.path_params.get("baseline")
        return run, run.folder / "compared" / self._run(baseline).id if baseline else run.folder

    def _ticked(self, request: Request) -> list[Run]:
        if not 0 < len(names := dict.fromkeys(request.query_params.getlist("run"))) <= _MOST_SIDE_BY_SIDE:
            raise HTTPException(400, f"Choose up to {_MOST_SIDE_BY_SIDE} runs on a benchmark's page.")
        return [self._run(name) for name in names]


def _found(request: Request, cases: CaseList) -> Response:
    query = request.query_params
    found: object
    if "id" in query:
        found = cases.cases([query["id"]])
    else:
        span = _count(request, "start"), min(_count(request, "count"), _MOST_AT_ONCE)
        found = cases.find(query.get("search", ""), query.get("slice", ""), *span, query.get("group", ""))
    return Response(msgspec.json.encode(found), media_type="application/json")


def _count(request: Request, name: str) -> int:
    if not (text := request.query_params.get(name, "0")).isdecimal() or len(text) > 9:
        raise HTTPException(400, f"`{name}` must be a whole number.")
    return int(text)


def _file(path: Path) -> Response:
    if path.suffix not in _FILES or not path.is_file():
        raise HTTPException(404, f"There is no file {path.name} here.")
    return FileResponse(path, media_type="text/plain" if path.suffix == ".md" else None)


def _message(title: str, text: str, status: int = 200, button: str = "") -> Response:
    return HTMLResponse(render("message.html", links=Links(), title=title, text=text, button=button), status)


def _refusal(request: Request, error: Exception) -> Response:
    """A page for a browser's window, and the bare sentence for a page's script."""
    if isinstance(error, HTTPException):
        status, text = error.status_code, error.detail
    else:
        status = 400 if isinstance(error, InputError) else 500
        text = str(from_os_error(error) if isinstance(error, OSError) else error)
    if "text/html" not in request.headers.get("accept", ""):
        return Response(text, status, media_type="text/plain")
    return _message("This cannot be shown", text, status)
