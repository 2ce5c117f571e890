"""evcore baseline: the run that each benchmark is held to."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict

from evcore.cli.arguments import Commands, add_command, add_group, settings_from, store_from
from evcore.cli.output import show_listing, show_result, warn
from evcore.errors import InputError, StoreError, suggest

if TYPE_CHECKING:
    from evcore.store.store import Store


def add_commands(commands: Commands) -> None:
    group = add_group(commands, "baseline", "List, pin, change, export and unpin baselines.", list_baselines)
    parser = add_command(group, "set", pin)
    parser.add_argument("run", metavar="RUN|FILE")
    parser.add_argument("--force", action="store_true", help="Pin it even though it guards fewer cases.")
    parser = add_command(group, "accept", accept)
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("case", metavar="CASE", nargs="+")
    add_command(group, "history", history).add_argument("name", metavar="BENCHMARK")
    parser = add_command(group, "export", export)
    parser.add_argument("name", metavar="RUN|BENCHMARK")
    parser.add_argument("file", metavar="FILE", type=Path)
    add_command(group, "unset", unpin).add_argument("name", metavar="BENCHMARK")


def list_baselines(args: argparse.Namespace) -> None:
    """List each benchmark's pinned baseline."""
    from evcore.store.run import Run

    store, rows = store_from(args), []
    for benchmark, run_id in store.catalog.baselines.all().items():
        facts: dict[str, Any]
        try:
            manifest = Run(store.folder_of(run_id)).manifest
            facts = {"candidate": manifest.candidate, "cases": manifest.cases, "created": manifest.created}
        except (StoreError, OSError) as error:
            warn(error)
            facts = {"candidate": "(cannot be read)", "error": str(error)}
        rows.append({"benchmark": benchmark, "run_id": run_id} | facts)
    advice = "No baselines yet. Pin one with `evcore baseline set RUN`."
    show_listing(args, rows, "benchmark run_id candidate cases", advice)


def pin(args: argparse.Namespace) -> None:
    """Pin a run, or an exported file, as the baseline of its benchmark."""
    from evcore.store.baselines import narrower, open_baseline

    store = store_from(args)
    run = open_baseline(store, args.run)
    benchmark, pins = run.manifest.benchmark, store.create().catalog.baselines
    previous = pins.get(benchmark)
    if previous and not args.force and (reason := narrower(run, store, previous)):
        raise InputError(f"Run {run.id} would guard less than the baseline: {reason}. Give --force to pin it anyway.")
    pins.set(benchmark, run.id)
    text = f"The baseline of {benchmark} is run {run.id}, with {run.manifest.cases:,} cases."
    text += f" It was {previous}." * (previous not in (None, run.id))
    show_result(args, {"benchmark": benchmark, "run_id": run.id, "previous": previous}, text)


def accept(args: argparse.Namespace) -> None:
    """Take a run's answers to these cases into the pinned baseline. All its other cases stay."""
    from evcore.operations import accept as operation
    from evcore.verdict.wording import listed

    with redirect_stdout(sys.stderr):
        manifest = operation.accept(args.run, args.case, settings_from(args)).manifest
    last = manifest.accepted[-1]
    result = {"benchmark": manifest.benchmark, "run_id": manifest.id, "previous": last.replaced, "cases": last.cases}
    text = f"The baseline of {manifest.benchmark} now has run {last.run_id}'s answers to {listed(last.cases)}."
    show_result(args, result, f"{text} To undo that: evcore baseline set {last.replaced}")


def history(args: argparse.Namespace) -> None:
    """List what was accepted into a benchmark's baseline: when, from which run, and for which cases."""
    store = store_from(args)
    manifest = store.run(_pinned(_benchmark_name(args.name, store) or args.name, store)).manifest
    rows = [asdict(one) | ({} if args.json else {"cases": ", ".join(one.cases)}) for one in manifest.accepted]
    show_listing(args, rows, "created run_id cases replaced", f"The baseline is run {manifest.id}, as it was made.")


def export(args: argparse.Namespace) -> None:
    """Write a run, or a benchmark's pinned one, to a file that can be committed."""
    from evcore.store.baselines import export_baseline, open_baseline

    store = store_from(args)
    benchmark = _benchmark_name(args.name, store)
    run = open_baseline(store, _pinned(benchmark, store) if benchmark else store.run(args.name).id)
    export_baseline(run, args.file)
    result = {"benchmark": run.manifest.benchmark, "run_id": run.id, "file": str(args.file.absolute())}
    show_result(args, result, f"Wrote run {run.id} to {args.file}. Gate on it with --baseline {args.file}.")


def unpin(args: argparse.Namespace) -> None:
    """Unpin a benchmark's baseline. The run stays."""
    store = store_from(args)
    benchmark = _benchmark_name(args.name, store) or args.name
    run_id = _pinned(benchmark, store)
    store.catalog.baselines.remove(benchmark)
    show_result(
        args, {"benchmark": benchmark, "previous": run_id}, f"{benchmark} has no baseline now. It was {run_id}."
    )


def _benchmark_name(name: str, store: "Store") -> str | None:
    """A baseline goes by the name inside its benchmark's file, which need not be the file's."""
    if store.catalog.baselines.get(name):
        return name
    from evcore.plan.plan import find_benchmark, known_benchmarks, names_a_file

    return find_benchmark(name, store).name if names_a_file(name) or name in known_benchmarks(store) else None


def _pinned(benchmark: str, store: "Store") -> str:
    if benchmark not in (pins := store.catalog.baselines.all()):
        raise InputError(f"No baseline is pinned for '{benchmark}'. {suggest(benchmark, pins)}")
    return pins[benchmark]
