"""evcore runs and evcore trace: what is stored, down to a single step."""

import argparse
from itertools import islice
from typing import TYPE_CHECKING, Any

import msgspec

from evcore.cases import Row
from evcore.cli.arguments import Commands, add_command, add_group, number_in, options_from, store_from
from evcore.cli.cases import add_history
from evcore.cli.output import labelled_lines, show_listing, show_result, stream_json, warn
from evcore.errors import StoreError
from evcore.project.files import as_json
from evcore.reporting.text import line, number
from evcore.summary import score_name

if TYPE_CHECKING:
    from evcore.store.run import Run

_SHOWN = 20
_KEEP, _DAYS = 10, 30


def add_commands(commands: Commands) -> None:
    group = add_group(commands, "runs", "List, show and prune runs.", list_runs)
    for parser in (add_command(group, "show", show, ["limit"]), add_command(group, "status", status)):
        parser.add_argument("run", nargs="?", default="latest", metavar="RUN", help="The latest by default.")
    add_history(group)
    parser = add_command(group, "prune", prune)
    parser.epilog = f"With neither limit, it is --keep {_KEEP} --older-than {_DAYS}."
    parser.add_argument("--keep", type=number_in(0), metavar="N", help="Keep the newest N runs of each benchmark.")
    parser.add_argument("--older-than", type=number_in(0, 36500), metavar="DAYS", help="Keep all younger runs.")
    parser.add_argument("--dry-run", action="store_true", help="Only say what would go.")
    parser = add_command(commands, "trace", trace)
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("case", metavar="CASE")


def list_runs(args: argparse.Namespace) -> None:
    """List all runs, the newest first."""
    from evcore.store.run import Run

    store, rows = store_from(args), []
    for run_id in store.run_ids():
        try:
            facts = _facts(Run(store.folder_of(run_id)))
            rows.append(facts if args.json else _worded(facts))
        except (StoreError, OSError) as error:
            warn(error)
            rows.append({"run_id": run_id, "status": "damaged", "error": str(error)})
    show_listing(args, rows, "run_id benchmark candidate cases status verdict score", f"No runs in {store.root}.")


def status(args: argparse.Namespace) -> None:
    """Say how far a run is, or how it ended."""
    facts = _facts(store_from(args).run(args.run))
    show_result(args, facts, _status_lines(facts))


def show(args: argparse.Namespace) -> None:
    """Show a run's summary and its first rows, with their scores and rationales; with --json, all rows."""
    from rich.console import Console

    from evcore.reporting.rows import row_record
    from evcore.reporting.terminal import print_summary

    run, limit = store_from(args).run(args.run), options_from(args).limit
    facts, summary = _facts(run), run.summary()
    if args.json:
        records = (row_record(row, list(run.manifest.rulers)) for row in islice(run.rows(), limit))
        stream_json(facts | {"scores": {}} | msgspec.to_builtins(summary or {}), "rows", records)
        return
    if summary:
        print_summary(summary, Console(), every_figure=True)
    else:
        print(_status_lines(facts))
    rows = run.rows()
    for row in islice(rows, limit or _SHOWN):
        repeat = f", repeat {row.repeat + 1}" * (run.manifest.repeats > 1)
        print(f"\ncase {line(row.case.id)}{repeat}\n{labelled_lines(_row_fields(row), '  ', 400)}")
    if next(rows, None):
        print(f"\nThese are the first {limit or _SHOWN:,} rows. Raise --limit, or use --json.")


def prune(args: argparse.Namespace) -> None:
    """Remove old runs to free space. Baselines, runs in progress, the ledger and the dashboard stay."""
    from rich.filesize import decimal

    from evcore.store import pruning

    given = args.keep is not None or args.older_than is not None
    keep, days = (args.keep or 0, args.older_than or 0) if given else (_KEEP, _DAYS)
    pruned = pruning.prune(store_from(args), keep, days, args.dry_run)
    for error in pruned.damaged:
        warn(error)
    verb = "Would remove" if args.dry_run else "Removed"
    lines = [f"{verb} {run_id}" for run_id in pruned.removed]
    lines += [f"{verb} {name}: the remains of a run" for name in pruned.leftovers]
    lines += [f"Kept {run_id}: {reason}" for run_id, reason in pruned.spared.items()]
    total = len(pruned.removed) + pruned.kept
    lines.append(f"{verb} {len(pruned.removed):,} of {total:,} runs, freeing {decimal(pruned.freed_bytes)}.")
    if not given:
        lines.append(f"The newest {keep} of each benchmark and the last {days} days stay; see --keep and --older-than.")
    show_result(args, msgspec.structs.asdict(pruned) | {"dry_run": args.dry_run}, "\n".join(lines))


def trace(args: argparse.Namespace) -> None:
    """Print one case's steps and scores as a tree."""
    from rich.console import Console

    from evcore.reporting.spans import trace_tree

    run = store_from(args).run(args.run)
    rows = run.asked(args.case)
    if args.json:
        print(as_json({"run_id": run.id, "rows": rows}))
    else:
        Console().print(trace_tree(rows))


def _facts(run: "Run") -> dict[str, Any]:
    manifest, summary, status = run.manifest, run.summary(), run.status
    rows = manifest.cases * manifest.repeats
    return {
        "run_id": run.id,
        "benchmark": manifest.benchmark,
        "candidate": manifest.candidate,
        "created": manifest.created,
        "status": "accepted" if manifest.accepted else status if status in ("finished", "interrupted") else "running",
        "stage": manifest.stage,
        "cases": manifest.cases,
        "answered": rows - summary.errors - summary.calls_saved if summary else run.count_answers(),
        "total": rows,
        "verdict": summary and summary.verdict,
        "headline": summary and summary.headline,
        "means": {name: score.mean for name, score in summary.scores.items()} if summary else {},
        "untrusted": {name: each.distrust for name, each in summary.scores.items() if each.distrust} if summary else {},
    }


def _worded(facts: dict[str, Any]) -> dict[str, Any]:
    progress = f" ({facts['stage']}, {facts['answered']:,} of {facts['total']:,} answered)"
    shown = {score_name(name, facts["untrusted"].get(name)): mean for name, mean in facts["means"].items()}
    means = ", ".join(f"{name} {number(mean)}" for name, mean in shown.items())
    return facts | {"status": facts["status"] + progress * (facts["stage"] != "finished"), "score": means}


def _status_lines(facts: dict[str, Any]) -> str:
    worded = _worded(facts)
    shown = ("run_id", "benchmark", "candidate", "created", "cases", "status", "verdict", "headline", "score")
    advice = "Repeat its command with --resume." if facts["status"] == "interrupted" else None
    return labelled_lines({key: worded[key] for key in shown} | {"next": advice})


def _row_fields(row: Row) -> dict[str, object]:
    case, answer = row.case, row.answer
    fields: dict[str, object] = {"input": case.input, "expected": " or ".join(case.golds), "output": answer.text}
    fields |= {"tools": ", ".join(call.name for call in answer.tool_calls), "error": answer.error, "label": row.label}
    for name, score in row.scores.items():
        value = f"{score.value:g}" if score.value is not None else "unscored" if score.applies else "does not apply"
        fields[f"score {name}"] = f"{value} {score.reason}"
    return fields
