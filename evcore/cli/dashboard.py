"""evcore ui and evcore push: the local dashboard, and a team's."""

import argparse
import os
import sys

import msgspec

from evcore.cli.arguments import Commands, add_command, number_in, settings_from, store_from
from evcore.cli.output import show_result, warn
from evcore.errors import InputError, StoreError


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "ui", ui)
    parser.add_argument("--port", type=number_in(1, 65535), default=8000, metavar="N", help="8000 by default.")
    add_command(commands, "push", push).add_argument("--url", help="The Evidently server; EVIDENTLY_URL by default.")


def ui(args: argparse.Namespace) -> None:
    """Serve evcore's pages and the Evidently dashboard on this machine, until Ctrl-C."""
    from evcore.reporting.links import Links, remember_address
    from evcore.services.web import LOOPBACK
    from evcore.services.web.dashboard import dashboard_command
    from evcore.services.web.ports import listen

    listen(LOOPBACK, args.port).close()
    command = dashboard_command(store_from(args).create().root, args.port)
    url = f"http://{LOOPBACK}:{args.port}"
    remember_address(store_from(args).root, url)
    pages = Links(url).home()
    show_result(args, {"url": url, "pages": pages}, f"Pages      {pages}\nDashboard  {url}\nCtrl-C stops it.")
    sys.stdout.flush()
    os.dup2(2, 1)  # the server's log is no result
    os.execv(command[0], command)  # this process becomes the server, so that no signal can leave one behind


def push(args: argparse.Namespace) -> None:
    """Send an Evidently server whatever it lacks of all finished runs."""
    if not (url := args.url or settings_from(args).evidently_url):
        raise InputError("Name the Evidently server with --url or EVIDENTLY_URL.")
    from evcore.stages.ledger import push_runs

    store = store_from(args)
    damaged: list[StoreError] = []
    runs = [run for run in store.runs(damaged) if run.status == "finished"]
    for error in damaged:
        warn(error)
    if not runs:
        raise InputError(f"There is no finished run in {store.root} to push.")
    sent = msgspec.structs.asdict(push_runs(store, runs[::-1], url))
    counts = ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in sent.items())
    show_result(args, sent, f"Pushed: {counts}." if any(sent.values()) else "The server has everything already.")
