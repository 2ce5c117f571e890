"""evcore rerun, evcore label, and one case over the runs."""

import argparse
import sys
from contextlib import redirect_stdout

from evcore.cli.arguments import Commands, add_command, number_in, options_from, store_from
from evcore.cli.output import labelled_lines, show_result, show_summary
from evcore.errors import InputError
from evcore.reporting.text import line, number

_SHOWN = 20


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "rerun", rerun)
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("case", metavar="CASE", nargs="*")
    parser = add_command(commands, "label", label)
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("case", metavar="CASE")
    parser.add_argument("verdict", type=str.lower, choices=("right", "wrong", "clear"))
    parser.add_argument("--repeat", type=number_in(1), metavar="N", help="Which answer, where the case has several.")


def add_history(group: Commands) -> None:
    flags = {"benchmark": "Only this benchmark's runs.", "limit": f"The newest so many; {_SHOWN} by default."}
    add_command(group, "case", history, flags).add_argument("case", metavar="ID")


def rerun(args: argparse.Namespace) -> int:
    """Ask these cases, or a run's broken ones, with that run's options and today's files."""
    from evcore.operations import rerun as operation

    args.out = (store := store_from(args)).root
    with redirect_stdout(sys.stderr):
        summary = operation.rerun(store, args.run, args.case)
    return show_summary(summary, args)


def label(args: argparse.Namespace) -> None:
    """Say that an answer is right or wrong. That overrides its scores wherever it comes again."""
    from evcore.operations import label as operation

    store = store_from(args)
    found = operation.label(store, args.run, args.case, args.verdict, args.repeat)
    if found is None:
        show_result(args, {"case": args.case, "label": None}, f"That answer to {args.case} has no label now.")
        return
    result = {"case": args.case, "label": found.verdict, "run_id": found.run_id, "output": found.answer.text}
    text = f"This answer to {args.case} now counts as {found.verdict}: {line(found.answer.text, 200)}"
    was = store.run(found.run_id).manifest
    is_pinned = was.baseline in (None, store.catalog.baselines.get(was.benchmark))
    command = f"evcore rescore {was.id}" + ("" if is_pinned else f" --baseline {was.baseline}")
    show_result(args, result, f"{text}\nFor the run's verdict with it: {command}")


def history(args: argparse.Namespace) -> None:
    """Show one case over the runs, the newest first, with each answer and what had changed."""
    from evcore.reporting.history import occasions_of
    from evcore.reporting.rows import row_record

    store, options = store_from(args), options_from(args)
    ours = (run for run in store.runs() if options.benchmark in (None, run.manifest.benchmark))

    if not (found := occasions_of(args.case, ours, options.limit or _SHOWN)):
        raise InputError(
            f"No run in {store.root} has asked a case '{args.case}'. `evcore runs show` lists a run's cases."
        )
    entries, blocks = [], [labelled_lines({"input": found[0].rows[0].case.input}, limit=400)]
    for occasion in found:
        manifest, rows, changed = occasion.run.manifest, occasion.rows, occasion.changed
        further = tries.rows_of(args.case) if (tries := occasion.run.again) else []
        names = list(manifest.rulers)
        entry: dict[str, object] = {"run_id": manifest.id, "benchmark": manifest.benchmark}
        entry |= {"candidate": manifest.candidate, "created": manifest.created, "changed": changed}
        entry |= row_record(rows[0], names) | {"repeats": [row_record(row, names) for row in rows[1:]]}
        entries.append(entry | {"asked_again": [row_record(row, names) for row in further]})
        fields = {"changed": "; ".join(changed), "output": rows[0].answer.text, "error": rows[0].answer.error}
        for name in names:
            own, again = (
                [number(row.scores[name].value) for row in some if name in row.scores] for some in (rows, further)
            )
            fields[f"score {name}"] = " ".join(own) + f", and asked again {' '.join(again)}" * bool(again)
        heading = line(f"{manifest.id}  {manifest.benchmark} on {manifest.candidate}")
        blocks.append(f"{heading}\n{labelled_lines(fields | {'label': rows[0].label}, '  ', 400)}")
    show_result(args, entries, "\n\n".join(blocks))
