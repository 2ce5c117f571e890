"""evcore scorers, models and providers: what this install and its server offer."""

import argparse
from typing import Any

from evcore.benchmark import Sampling, ScorerSpec
from evcore.cli.arguments import Commands, add_command, settings_from, store_from
from evcore.cli.output import show_listing
from evcore.errors import InputError, suggest
from evcore.plan.environment import secret
from evcore.reporting.text import line


def add_commands(commands: Commands) -> None:
    add_command(commands, "scorers", scorers, {"benchmark": "A benchmark whose own judges and scorers to add."})
    about = "ollama, openai or llamastack. By default the one whose address is in the environment, else ollama."
    parser = add_command(commands, "models", models, {"base_url": "The server, with or without /v1."})
    parser.add_argument("provider", nargs="?", help=about)
    add_command(commands, "providers", providers)


def scorers(args: argparse.Namespace) -> None:
    """List the scorers, judges and descriptors; with --benchmark, its own too."""
    rows = _built_in() + _registered(args) + (_defined_by_benchmark(args) if args.benchmark else [])
    show_listing(args, rows, "id kind provider description")


def models(args: argparse.Namespace) -> None:
    """List the models that a server offers."""
    from evcore.backends.concurrency import wait_for
    from evcore.backends.providers import SERVERS
    from evcore.plan.addresses import locate

    if args.provider and args.provider not in SERVERS:
        raise InputError(f"No provider '{args.provider}' with models to list. {suggest(args.provider, SERVERS)}")
    settings = settings_from(args)
    source = locate(f"{args.provider}/*" if args.provider else "*", "candidate", settings, Sampling(), None)
    variable = source.key_variable
    server = SERVERS[source.provider](source, variable and secret(variable))
    try:
        offered = wait_for(server.models())
    finally:
        wait_for(server.aclose())
    rows = [{"model": f"{source.provider}/{name}"} | facts for name, facts in sorted(offered.items())]
    columns = " ".join(dict.fromkeys(key for row in rows for key in row if row[key]))
    short = [row | {"digest": row.get("digest", "")[:12]} for row in rows]
    show_listing(args, rows if args.json else short, columns, f"{server.root} offers no models.")


def providers(args: argparse.Namespace) -> None:
    """List this install's backends, dataset sources and providers of scorers."""
    from evcore.backends.providers import SERVERS
    from evcore.datasets.cases import READERS

    backends = {name: server.description for name, server in SERVERS.items()}
    backends |= {"python": "A function, as python/module:function", "http": "An application, as a benchmark's `app`"}
    sources = {"file": ", ".join(READERS), "url": "The same over http(s)", "name": "A registered dataset"}
    ids: dict[str, list[str]] = {}
    for row in _built_in():
        ids.setdefault(row["provider"], []).append(row["id"].rpartition("::")[2])
    scoring = {provider: ", ".join(names) for provider, names in ids.items()}
    scoring |= {"python": "A function, as module:function", "evidently": "A descriptor, as evidently::ClassName"}
    kinds = {"backend": backends, "dataset": sources, "scoring": scoring}
    rows = [{"kind": kind, "name": name, "description": kinds[kind][name]} for kind in kinds for name in kinds[kind]]
    show_listing(args, rows, "kind name description")


def _built_in() -> list[dict[str, Any]]:
    from evcore.scoring.options import common, option_parameters
    from evcore.scoring.registry import registered

    shared = {"scorer": [*option_parameters(common)], "judge": [*option_parameters(common), "model"], "descriptor": []}
    return [
        {
            "id": id,
            "provider": id.rpartition("::")[0] or "evcore",
            "description": entry.description,
            "options": [*option_parameters(entry.function), *shared[kind]],
            "kind": kind,
        }
        for kind, entries in registered().items()
        for id, entry in sorted(entries.items())
    ]


def _registered(args: argparse.Namespace) -> list[dict[str, Any]]:
    """Through `evcore api`."""
    specs = map(ScorerSpec.model_validate_json, store_from(args).catalog.scorers.all().values())
    return [_defined(spec, "api", "judge" if spec.is_judge else "scorer") for spec in specs]


def _defined(spec: ScorerSpec, provider: str, kind: str) -> dict[str, Any]:
    options = "".join(f"; {name}: {line(str(value), 60)}" for name, value in spec.options.items())
    facts = {"id": spec.label, "provider": provider, "description": spec.id + options}
    return facts | {"options": list(spec.options), "kind": kind}


def _defined_by_benchmark(args: argparse.Namespace) -> list[dict[str, Any]]:
    """Read from the file alone, so that a listing runs none of the user's code."""
    from evcore.plan.plan import find_benchmark

    benchmark, rows = find_benchmark(args.benchmark, store_from(args)), []
    kinds = {row["id"]: row["kind"] for row in _built_in()}
    for kind, specs in {"scorer": benchmark.scorers, "descriptor": benchmark.descriptors}.items():
        for spec in (spec for spec in specs if spec.name or spec.options or spec.id not in kinds):
            rows.append(_defined(spec, benchmark.name, kinds.get(spec.id, kind)))
    return rows
