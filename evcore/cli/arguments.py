"""Declaring commands, and turning their flags into settings."""

import argparse
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeAlias

from pydantic import ValidationError

from evcore.settings import Options, Settings, explain, load_settings

if TYPE_CHECKING:
    from evcore.store.store import Store

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

_METAVARS = {
    "dataset": "FILE|URL|NAME",
    "model": "PROVIDER/NAME",
    "judge": "PROVIDER/NAME",
    "base_url": "URL",
    "judge_base_url": "URL",
    "baseline": "RUN|FILE",
    "benchmark": "NAME|FILE",
    "dask": "ADDRESS",
    "timeout": "SECONDS",
    "out": "DIR",
}


def add_command(
    commands: Commands, name: str, command: Callable[[argparse.Namespace], int | None], flags: Iterable[str] = ()
) -> argparse.ArgumentParser:
    """Its docstring is its help. It takes --out, --json, and the flags, which are fields of Options."""
    parser = commands.add_parser(name, help=command.__doc__, description=command.__doc__, allow_abbrev=False)
    parser.set_defaults(command=command)
    for field in dict.fromkeys([*flags, "out"]):
        about = Options.model_fields[field]
        if field == "scorers":
            parser.add_argument("--scorer", dest=field, action="append", metavar="ID", help=about.description)
        elif about.annotation is bool:
            parser.add_argument(_flag(field), action="store_true", help=about.description)
        else:
            parser.add_argument(_flag(field), metavar=_METAVARS.get(field, "N"), help=about.description)
    parser.add_argument("--json", action="store_true", help="Print JSON on stdout, and all else on stderr.")
    return parser


def add_group(commands: Commands, name: str, about: str) -> Commands:
    parser = commands.add_parser(name, help=about, description=about)
    return parser.add_subparsers(title="commands", metavar="COMMAND", required=True)


def options_from(args: argparse.Namespace) -> Options:
    given = {name: value for name, value in vars(args).items() if name in Options.model_fields and value is not None}
    try:
        return Options(**given)
    except ValidationError as error:
        raise explain(error, _flag) from error


def settings_from(args: argparse.Namespace) -> Settings:
    return load_settings(options_from(args))


def store_from(args: argparse.Namespace) -> "Store":
    from evcore.store.store import Store

    return Store(settings_from(args).out)


def _flag(field: str) -> str:
    return f"--{field.replace('_', '-')}"
