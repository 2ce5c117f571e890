"""One server for a folder: evcore's pages, and beside them Evidently's dashboard."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.routing import Mount, Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from evcore.errors import EvcoreError
from evcore.plan.environment import secret
from evcore.reporting.evidently.workspace import project_id
from evcore.reporting.links import PAGES, Links, public_links
from evcore.reporting.pages.overview import RunIndex
from evcore.services.web import LOOPBACK
from evcore.services.web.guard import guarded
from evcore.services.web.pages import pages_app
from evcore.store.store import Store


def site(store: Store, address: str) -> ASGIApp:
    index = RunIndex(store)
    # It takes seconds to load, and the pages need not wait for that.
    loading = ThreadPoolExecutor(1).submit(_load_evidently, store)

    async def dashboard(scope: Scope, receive: Receive, send: Send) -> None:
        app = await asyncio.wrap_future(loading)
        query = Request(scope).query_params if scope["path"] == "/api/datasets" else None
        if query and query.get("origin") == "tracing":
            await run_in_threadpool(_fill_traces, store, index, address, query.get("project_id"))
        await app(scope, receive, send)

    routes = [Route(PAGES, RedirectResponse(Links().home())), Mount(PAGES, pages_app(store, index))]
    return guarded(Router(routes, redirect_slashes=False, default=dashboard), public_links(store.root).address)


def _load_evidently(store: Store) -> ASGIApp:
    from evcore.reporting.evidently.private import dashboard_app

    return dashboard_app(store.workspace)


def _fill_traces(store: Store, index: RunIndex, address: str, project: str | None) -> None:
    """When the Traces tab is opened, it gets each candidate's last run. All runs would double the folder's size."""
    from evcore.reporting.evidently.push import push_traces

    runs = [run for run in reversed(index.runs()) if run.headline and not run.accepted]
    benchmarks = {name for name in {run.benchmark for run in runs} if project_id(name) == project}
    latest = {run.candidate: run.run_id for run in runs if run.benchmark in benchmarks}
    with suppress(EvcoreError, OSError):  # the tab still shows what it has
        push_traces(address, store.root, [store.run(run_id) for run_id in latest.values()], secret("EVIDENTLY_SECRET"))


if __name__ == "__main__":
    out, port = Path(sys.argv[1]), int(sys.argv[2])
    app = site(Store(out), f"http://{LOOPBACK}:{port}")
    uvicorn.run(app, host=LOOPBACK, port=port, log_level="warning", timeout_graceful_shutdown=1)
