"""Listening."""

from collections.abc import Callable

import uvicorn
from filelock import FileLock, Timeout

from evcore.backends.http import is_loopback
from evcore.errors import InputError
from evcore.plan.environment import secret
from evcore.plan.settings import Settings
from evcore.services.llama_stack.app import Api
from evcore.services.llama_stack.transport import TOKEN, protected
from evcore.services.web.ports import listen
from evcore.store.store import Store


def serve(settings: Settings, host: str, port: int, ready: Callable[[str], None]) -> None:
    if not (token := secret(TOKEN)) and not is_loopback(host):
        raise InputError(f"Other machines could call {host}. Set {TOKEN}, and give it to clients as their api_key.")
    with listen(host, port, "--port or --host") as listening:
        port = listening.getsockname()[1]
        address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        app, root = protected(Api(settings, port).app(), address, token), Store(settings.out).root
        (root / "api").mkdir(exist_ok=True)
        try:
            with FileLock(root / "api" / "serve.lock", blocking=False):  # each would go on with the other's jobs
                ready(address)
                config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1)
                uvicorn.Server(config).run([listening])
        except Timeout:
            raise InputError(f"`evcore api` is already running on {root}. Stop it, or choose another --out.") from None
