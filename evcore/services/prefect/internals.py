"""All that evcore takes from Prefect beyond its public interfaces. Check each when the bound on Prefect moves.

Each function imports its own part, so that a flow does not load the server.
"""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

from prefect import State
from starlette.types import ASGIApp

REFUSED = "Deployment concurrency limit reached*"
"""Only its message tells a run that was refused from one that somebody cancelled."""
_CALLED_BY_A_RUN = ("/admin", "/artifacts", "/csrf-token", "/events", "/flow_runs", "/flows", "/logs", "/task_runs")


def server_app(temporary: bool) -> ASGIApp:
    """`prefect server start` can neither take an open socket nor stand behind evcore's guard."""
    from prefect.server.api import server
    from prefect.server.api.collections import KNOWN_VIEWS

    KNOWN_VIEWS.update(dict.fromkeys(KNOWN_VIEWS, ""))  # no setting makes it read its own copies instead of GitHub's
    # FastAPI prepares each router that a request passes on its way, which for all of them is a sixth of the start.
    routers: Any = sorted(server.API_ROUTERS, key=lambda router: router.prefix not in _CALLED_BY_A_RUN)
    server.API_ROUTERS = routers
    return server.create_app(ephemeral=temporary)


def migrate_database() -> None:
    """`prefect server database upgrade` would load the server a second time, which takes seconds."""
    from prefect.server.database import provide_database_interface

    async def migrate() -> None:
        database = provide_database_interface()
        await database.create_db()
        await (await database.engine()).dispose()

    asyncio.run(migrate())


def send_queued(seconds: float) -> None:
    """Prefect sends a task's states and logs in the background, and has no public way to wait for them."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all(seconds / 2, at_exit=False)
    EventsWorker.drain_all(seconds / 2, at_exit=False)


def drop_verdict_tracebacks() -> None:
    """A worker logs a traceback for any failed state, even a verdict. Real exceptions have an entry of their own."""
    logging.getLogger("prefect.flow_runs").addFilter(
        lambda record: record.msg != "Engine execution exited with unexpected exception"
    )


def pause_check() -> Callable[[], State[Any] | None]:
    """Prefect learns of a pause at once, but looks at it only between tasks. This tells it to any thread."""
    from prefect.context import FlowRunContext

    context = FlowRunContext.get()
    return context.flow_run_suspension_request.get_state if context else lambda: None
