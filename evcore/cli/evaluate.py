"""run, score, rescore and compare: the commands that end in a verdict."""

import argparse
import gc
import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, redirect_stdout
from importlib import import_module
from pathlib import Path

import evcore
from evcore.cli.arguments import Commands, add_command, options_from
from evcore.cli.output import show_summary
from evcore.plan.settings import Options, Settings, load_settings, options_of
from evcore.project import folders
from evcore.project.flows import load_flow, refuse_old_flows
from evcore.summary import Summary


def add_commands(commands: Commands) -> None:
    def flags(command: str, argument: str = "") -> dict[str, str | None]:
        named = {name: None for name in options_of(command) if name != argument}
        return named | ({"benchmark": "The benchmark whose scorers and gate to use."} if "benchmark" in named else {})

    parser = add_command(commands, "run", run, flags("run", "benchmark"))
    parser.add_argument("benchmark", nargs="?", metavar="BENCHMARK", help=Options.model_fields["benchmark"].description)
    add_command(commands, "score", score, flags("score", "dataset")).add_argument("dataset", metavar="FILE")
    add_command(commands, "rescore", rescore, flags("rescore")).add_argument("run", metavar="RUN")
    parser = add_command(commands, "compare", compare)
    parser.add_argument("before", metavar="BASELINE_RUN")
    parser.add_argument("after", metavar="RUN")


def run(args: argparse.Namespace) -> int:
    """Evaluate a benchmark or a dataset."""
    from evcore.running.starts import with_subject

    options = with_subject(options_from(args))
    settings = load_settings(options)
    if options.dataset and "://" in options.dataset and set("?@") & set(options.dataset):
        # Prefect stores a flow's parameters, and such an address may hold a token.
        os.environ["EVCORE_DATASET"], options.dataset = options.dataset, None
    refuse_old_flows(path := Path(args.flow_file or folders.find("flows/eval.py")))
    with redirect_stdout(sys.stderr), _resumable(args):
        summary = _run_flow(path, options, settings)
    gc.freeze()  # collecting all of Prefect at exit would take half a second
    return show_summary(summary, args)


def score(args: argparse.Namespace) -> int:
    """Score a file's `generated_answer` column, and store that as a run."""
    return _call(evcore.score, args)


def rescore(args: argparse.Namespace) -> int:
    """Score a run's answers again, as a new run, without asking the candidate."""
    return _call(evcore.rescore, args, args.run)


def compare(args: argparse.Namespace) -> int:
    """Compare two stored runs, case by case."""
    return _call(evcore.compare, args, args.before, args.after)


def _call(function: "Callable[..., evcore.Result]", args: argparse.Namespace, *runs: str) -> int:
    with redirect_stdout(sys.stderr):
        result = function(*runs, **options_from(args).model_dump(exclude_defaults=True))
    return show_summary(result.typed_summary, args)


def _run_flow(path: Path, options: Options, settings: Settings) -> Summary:
    """The server and Evidently load in processes of their own, while this one loads the rest."""
    from evcore.reporting.evidently import process as evidently_process
    from evcore.services.prefect.connect import prefect_server
    from evcore.store.store import Store

    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    with (
        prefect_server(Store(settings.out).create().root, settings.prefect_api_url) as server,
        closing(evidently_process),
    ):
        # On two cores it would hold up the server, and can load during the calls instead, unless those are replayed.
        if not server or settings.mock or (os.cpu_count() or 1) > 2:
            evidently_process.start()
        from evcore.plan.plan import make_plans
        from evcore.running.resuming import note_start
        from evcore.scoring.measures import Measures

        plan = make_plans(settings)[0]  # bad input is refused at once, and becomes no Prefect parameter
        Measures(plan.benchmark)
        note_start(plan)
        flow = load_flow(path, "evaluate")
        from evcore.services.prefect.calls import call_flow

        evidently_process.start()
        if server and plan.source and plan.source.is_model:
            import_module("evcore.backends.providers")  # there is time for it while the server comes up
        return call_flow(flow, options, server)


@contextmanager
def _resumable(args: argparse.Namespace) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        program = ["python", sys.argv[0]] if args.flow_file else ["evcore", "run"]
        command = shlex.join([*program, *(word for word in args.arguments[1:] if word != "--resume"), "--resume"])
        print(f"\nStopped. What was stored is kept. Go on with:\n  {command}", file=sys.stderr)
        raise
