"""evcore benchmarks: the files in data/benchmarks/, and others by their registered path."""

import argparse
import shlex
import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evcore.benchmark import Benchmark
from evcore.cli.arguments import Commands, add_command, add_group, store_from
from evcore.cli.output import labelled_lines, show_listing, show_result, warn
from evcore.errors import InputError, suggest
from evcore.plan.settings import Settings
from evcore.project import folders
from evcore.project.files import as_json

if TYPE_CHECKING:
    from evcore.store.store import Store


def add_commands(commands: Commands) -> None:
    group = add_group(commands, "benchmarks", "List, register, show and remove benchmarks.", list_benchmarks)
    add_command(group, "register", register).add_argument("file", metavar="FILE", type=Path)
    add_command(group, "show", show).add_argument("name", metavar="NAME|FILE")
    add_command(group, "remove", remove).add_argument("name", metavar="NAME")
    add_command(group, "schema", schema)


def list_benchmarks(args: argparse.Namespace) -> None:
    """List the benchmarks that `evcore run` knows by name."""
    from evcore.plan.benchmarks import load_benchmark
    from evcore.plan.plan import known_benchmarks

    store, rows = store_from(args), []
    for name, path in sorted(known_benchmarks(store).items()):
        try:
            rows.append(_facts(name, path, load_benchmark(path), store))
        except InputError as error:
            warn(error)
            rows.append({"name": name, "file": str(path), "description": "(cannot be read)", "error": str(error)})
    show_listing(args, rows, "name baseline description", "No benchmarks.")


def register(args: argparse.Namespace) -> None:
    """Check a benchmark file, and know it by its name from now on. Later edits are seen."""
    from evcore.plan.benchmarks import load_benchmark

    store, path = store_from(args), args.file.absolute()
    benchmark = load_benchmark(path)
    taken = store.catalog.benchmarks.get(benchmark.name)
    if taken and Path(taken).exists() and not path.samefile(taken):
        raise InputError(f"'{benchmark.name}' is already registered as {taken}. Remove it, or set another `name:`.")
    with redirect_stdout(sys.stderr):
        _check(benchmark, store)
    store.create().catalog.benchmarks.set(benchmark.name, str(path))
    text = f"Registered {benchmark.name}. Run it with `evcore run {shlex.quote(benchmark.name)}`."
    show_result(args, _facts(benchmark.name, path, benchmark, store), text)


def show(args: argparse.Namespace) -> None:
    """Show a benchmark's file, baseline and settings."""
    import yaml

    from evcore.plan.plan import Plan, find_benchmark, known_benchmarks

    store = store_from(args)
    benchmark = find_benchmark(args.name, store)
    facts = _facts(args.name, known_benchmarks(store).get(args.name) or folders.find(args.name), benchmark, store)
    settings = Plan(benchmark=benchmark).stored()["benchmark"]  # without the secrets in headers and addresses
    own = _only(benchmark.model_dump(exclude_unset=True), settings) | {"dataset": facts["dataset"]}
    head = labelled_lines({key: facts[key] for key in ("file", "baseline")})
    text = f"{head}\n\n{yaml.safe_dump(own, sort_keys=False, allow_unicode=True, default_flow_style=None).rstrip()}"
    show_result(args, facts | {"settings": settings}, text)


def remove(args: argparse.Namespace) -> None:
    """Forget a registered benchmark. Its file, runs and baseline stay."""
    from evcore.plan.plan import known_benchmarks

    store = store_from(args)
    if args.name not in (registered := store.catalog.benchmarks.all()):
        path = known_benchmarks(store).get(args.name)
        hint = f"It is known because the file {path} exists." if path else suggest(args.name, registered)
        raise InputError(f"No registered benchmark '{args.name}'. {hint}")
    store.catalog.benchmarks.remove(args.name)
    show_result(args, {"removed": args.name}, f"Removed the benchmark {args.name}. Its file, runs and baseline stay.")


def schema(_: argparse.Namespace) -> None:
    """Print the JSON Schema of benchmark files."""
    from evcore.plan.benchmarks import benchmark_schema

    print(as_json(benchmark_schema()))


def _facts(name: str, path: Path, benchmark: Benchmark, store: "Store") -> dict[str, Any]:
    """`name` finds the file. Runs and the baseline go by the name inside it, which may differ."""
    from evcore.datasets.download import public_url
    from evcore.plan.plan import with_default_scorers

    dataset = benchmark.dataset
    return {
        "name": name,
        "benchmark": benchmark.name,
        "file": str(path),
        "description": benchmark.description,
        "dataset": public_url(dataset) if dataset and "://" in dataset else dataset,
        "scorers": [spec.label for spec in with_default_scorers(benchmark).scorers],
        "baseline": store.catalog.baselines.get(benchmark.name),
    }


def _only(shape: Any, value: Any) -> Any:
    """The parts of `value` that `shape` has too."""
    if isinstance(shape, dict) and isinstance(value, dict):
        return {key: _only(inner, value.get(key, inner)) for key, inner in shape.items()}
    return list(map(_only, shape, value)) if isinstance(shape, list) and isinstance(value, list) else value


def _check(benchmark: Benchmark, store: "Store") -> None:
    """All that can be checked without a server or a download."""
    from evcore.datasets.cases import read_cases
    from evcore.plan.columns import placed_columns, with_paths
    from evcore.plan.plan import Plan, with_settings
    from evcore.scoring.fitting import fitted
    from evcore.scoring.measures import Measures
    from evcore.stages.register_dataset import is_registered, is_url
    from evcore.stages.run_candidate import load_candidate

    benchmark = with_settings(benchmark, Settings.model_construct())
    Measures(benchmark)
    load_candidate(Plan(benchmark=benchmark))
    if (source := benchmark.dataset) and not is_url(source):
        if (path := folders.find(source)).is_file():
            cases = partial(read_cases, path, benchmark.columns, placed=placed_columns(benchmark))
            Measures(fitted(benchmark, cases())).check(with_paths(cases(), benchmark), source)
        elif not is_registered(store, source):
            raise InputError(f"The benchmark's dataset '{source}' is neither a file nor a registered name.")
