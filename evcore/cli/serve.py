"""serve: the command that keeps everything up."""

import argparse
import sys
from contextlib import suppress

from evcore.cli.arguments import Commands, add_command, number_in, settings_from
from evcore.project.files import as_json


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "serve", serve)
    parser.add_argument(
        "--port", type=number_in(0, 65535), default=4200, metavar="N", help="Prefect's port; 4200 by default."
    )
    parser.add_argument(
        "--dashboard-port", type=number_in(0, 65535), default=8000, metavar="N", help="Evidently's; 8000 by default."
    )


def serve(args: argparse.Namespace) -> None:
    """Start Prefect with its UI, a worker, the nightly and watch deployments, and the dashboard."""
    from evcore.services import supervisor

    def ready(found: dict[str, str | bool]) -> None:
        alerts = "on" if found["alerts"] else "off (set EVCORE_WEBHOOK_URL)"
        places = [f"{name.title():11}{found[name]}" for name in ("pages", "prefect", "dashboard")]
        text = "\n".join([*places, f"Alerts     {alerts}"])
        print(as_json(found) if args.json else text, flush=True)
        print("Ctrl-C stops it.", file=sys.stderr)

    print("Starting...", file=sys.stderr)
    with suppress(KeyboardInterrupt):
        supervisor.serve(settings_from(args), args.port, args.dashboard_port, ready)
