"""The `evcore` command. Each module adds its commands, and imports what is slow only when one of them runs."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from evcore.cli.output import report_failure
from evcore.errors import EvcoreError, from_os_error

_MODULES = (
    "init",
    "evaluate",
    "baseline",
    "runs",
    "judge",
    "datasets",
    "benchmarks",
    "prompts",
    "offers",
    "dashboard",
    "serve",
)


def main(arguments: Sequence[str] | None = None, flow_file: str | None = None) -> int:
    gc.set_threshold(100_000, 50, 100)  # imports and rows make many objects, and hardly any garbage
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    args = build_parser().parse_args(arguments, argparse.Namespace(arguments=arguments, flow_file=flow_file))
    signal.signal(signal.SIGTERM, _terminate)
    try:
        return int(args.command(args) or 0)
    except BrokenPipeError:  # as in `evcore runs list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (EvcoreError, OSError) as error:
        return report_failure(error if isinstance(error, EvcoreError) else from_os_error(error), args)
    except KeyboardInterrupt as interrupt:
        return 128 + (signal.SIGTERM if interrupt.args else signal.SIGINT)


def build_parser() -> argparse.ArgumentParser:
    description = "Did it get worse, on which cases, and what changed?"
    parser = argparse.ArgumentParser(prog="evcore", description=description)
    parser.set_defaults(out=None, json=False)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in _MODULES:
        import_module(f"{__name__}.{module}").add_commands(commands)
    return parser


def _terminate(*_: object) -> None:
    raise KeyboardInterrupt("SIGTERM")
