"""All that `evcore serve` keeps up: the Prefect server, the deployments, the alerts, a worker and the dashboard."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NoReturn

import httpx
from filelock import FileLock, Timeout

from evcore.errors import InputError
from evcore.plan.addresses import web_address
from evcore.plan.environment import secret
from evcore.plan.settings import Settings
from evcore.processes.child import Child
from evcore.project.files import write_text
from evcore.reporting.links import Links, public_links, remember_address
from evcore.services.prefect.connect import OwnServer, home, use_server
from evcore.services.web import LOOPBACK
from evcore.services.web.dashboard import dashboard_command
from evcore.services.web.ports import listen
from evcore.store.store import Store


def serve(
    settings: Settings, port: int, dashboard_port: int, ready: Callable[[dict[str, str | bool]], None]
) -> NoReturn:
    """Until it is interrupted, or one of its processes stops."""
    if webhook := secret("EVCORE_WEBHOOK_URL"):
        web_address(webhook, "EVCORE_WEBHOOK_URL")
    out = Store(settings.out).create().root
    folder = home(out)
    with ExitStack() as stack:
        _claim(folder, stack)
        with listen(LOOPBACK, dashboard_port, "--dashboard-port") as reserved:
            dashboard_port = reserved.getsockname()[1]
            remember_address(out, dashboard := f"http://{LOOPBACK}:{dashboard_port}")
            server = None if settings.prefect_api_url else _start_server(out, port, stack)
        children: list[Child | OwnServer] = [server] if server else []
        children.append(stack.enter_context(Child("dashboard", dashboard_command(out, dashboard_port), folder, {})))
        use_server(server.url if server else str(settings.prefect_api_url))

        from evcore.services.prefect.attendant import attend

        if server:
            server.wait_until_ready()
        # A team's server also sends alerts while evcore's pages, which would lead on to it, are down.
        attendant = stack.enter_context(attend(folder, webhook, public_links(out).flow_run("") if server else None))
        worker = {
            "EVCORE_OUT": str(out),
            "PREFECT_WORKER_QUERY_SECONDS": os.environ.get("PREFECT_WORKER_QUERY_SECONDS", "3"),
        }
        children.append(stack.enter_context(Child("worker", attendant.worker_command, folder, worker)))
        _wait_for(dashboard, children)
        write_text(folder / "ui.url", attendant.ui)
        if server:
            write_text(folder / "serve.url", server.url)
        stack.callback(_forget_addresses, folder)
        ready(
            {
                "pages": Links(dashboard).home(),
                "prefect": attendant.ui,
                "dashboard": dashboard,
                "alerts": attendant.alerts,
            }
        )
        while True:
            attendant.do_what_is_due()
            _pause(children)


def _claim(folder: Path, stack: ExitStack) -> None:
    folder.mkdir(exist_ok=True)
    try:
        stack.enter_context(FileLock(folder / "serve.lock", timeout=1))
    except Timeout:
        raise InputError(f"`evcore serve` is already running on {folder.parent}.") from None
    _forget_addresses(folder)  # of one that was killed


def _forget_addresses(folder: Path) -> None:
    for path in folder.glob("*.url"):
        path.unlink()


def _start_server(out: Path, port: int, stack: ExitStack) -> OwnServer:
    os.environ["PREFECT_HOME"] = str(home(out))
    with listen(LOOPBACK, port) as listening:
        server = OwnServer(out, listening, temporary=False)
    stack.callback(server.stop)
    return server


def _wait_for(url: str, children: list[Child | OwnServer]) -> None:
    with httpx.Client(trust_env=False, timeout=1) as client:
        while True:
            try:
                client.get(url)
                return
            except httpx.TransportError:
                _pause(children)


def _pause(children: list[Child | OwnServer]) -> None:
    time.sleep(0.3)
    for child in children:
        child.check()
