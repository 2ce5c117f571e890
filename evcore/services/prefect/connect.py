"""Finding the Prefect server that a command is to use, or starting one. Importing this loads no Prefect."""

import gc
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from evcore.errors import UnreachableError
from evcore.processes.worker import LOST, Line, Worker
from evcore.services.web import LOOPBACK

_ANY_SERVER = {
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    # Relative, because a `?` or `%` in the folder's name would be read as part of the URL.
    "PREFECT_SERVER_DATABASE_CONNECTION_URL": "sqlite+aiosqlite:///prefect.db",
    "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
    "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": "",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "0.2",
}
_TEMPORARY = {
    "PREFECT_SERVER_UI_ENABLED": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",  # it would load every plugin to find nothing to do
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",  # automations are left to `evcore serve`
    "PREFECT_SERVER_LOGGING_LEVEL": "ERROR",
}
_LASTING = {
    "PREFECT_SERVER_UI_API_URL": "/api",
    "PREFECT_SERVER_UI_STATIC_DIRECTORY": "ui",  # by default it is unpacked into site-packages, which may be read-only
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    # Kept in memory, a running night's lease would be lost in a restart, and its slot taken for good.
    "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": "prefect.server.concurrency.lease_storage.filesystem",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": "P366D",
}


def home(out: Path) -> Path:
    return out / "prefect"


def served_ui(out: Path) -> str | None:
    """The Prefect UI of the `evcore serve` that is running on this DIR."""
    return _while_served(home(out) / "ui.url")


def served_api(out: Path) -> str | None:
    return _while_served(home(out) / "serve.url")


def _while_served(path: Path) -> str | None:
    """`evcore serve` holds the lock for as long as it lives."""
    if not path.exists():
        return None
    try:
        with FileLock(path.with_name("serve.lock"), blocking=False):
            return None
    except Timeout:
        return path.read_text()


def use_server(url: str) -> None:
    """Point Prefect at a server. To be called before Prefect is imported."""
    os.environ["PREFECT_API_URL"] = url
    for name in ("NO_PROXY", "no_proxy"):  # HTTP_PROXY would apply to loopback too
        os.environ[name] = ",".join(filter(None, (os.environ.get(name), LOOPBACK, "localhost")))


def check_server() -> None:
    import httpx
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True, httpx_settings={"timeout": httpx.Timeout(5)}) as client:
        if error := client.api_healthcheck():
            address = client.api_url.copy_with(userinfo=b"")
            raise UnreachableError(f"Cannot reach Prefect at {address} ({error}). Start it, or unset PREFECT_API_URL.")


class OwnServer(Worker):
    """A server on DIR's database. All that it has acknowledged is stored, so it needs no time to wind down."""

    def __init__(self, out: Path, listening: socket.socket, temporary: bool) -> None:
        home(out).mkdir(parents=True, exist_ok=True)
        self.url = f"http://{LOOPBACK}:{listening.getsockname()[1]}/api"
        self.log = home(out) / "server.log"
        work = partial(_serve, home(out).resolve(), listening.fileno(), temporary)
        super().__init__(work, "server", home(out), [listening.fileno()])

    def wait_until_ready(self) -> None:
        try:
            self.receive()
        except LOST:
            raise UnreachableError(f"The local Prefect server did not start: {self.stop(patience=5)}") from None

    def check(self) -> None:
        self._child.check()


def _serve(folder: Path, listening: int, temporary: bool, line: Line) -> None:
    def ready() -> None:
        gc.freeze()
        gc.enable()
        line.send("ready")

    for name in [name for name in os.environ if temporary and name.startswith("PREFECT_")]:
        del os.environ[name]
    defaults = _TEMPORARY if temporary else _LASTING
    os.environ.update(defaults | dict(os.environ) | _ANY_SERVER, PREFECT_HOME=str(folder))
    os.chdir(folder)  # away from the project's .env and prefect.toml, too
    gc.disable()  # loading Prefect makes many objects and no garbage
    from evcore.services.prefect import server_process

    server_process.run(listening, temporary, ready)


@contextmanager
def prefect_server(out: Path, named: str | None) -> Iterator[OwnServer | None]:
    """The named server, else the one that `evcore serve` runs for DIR, else a temporary one, which is yielded."""
    if not named:
        os.environ["PREFECT_HOME"] = str(home(out))
    if running := named or served_api(out):
        use_server(running)
        yield None
        return
    with socket.create_server((LOOPBACK, 0)) as listening:
        server = OwnServer(out, listening, temporary=True)
    try:
        use_server(server.url)
        yield server
    finally:
        server.stop()
