"""What is done in a worker's process."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from evcore.benchmark import Columns
from evcore.cases import Case
from evcore.errors import InputError
from evcore.operations.evaluate import Evaluation
from evcore.operations.score import given_answers
from evcore.plan.settings import Options, load_settings
from evcore.project import folders
from evcore.project.flows import load_flow
from evcore.running.context import Context
from evcore.services.llama_stack.protocol import Json
from evcore.services.llama_stack.results import results_of
from evcore.services.llama_stack.rows import as_cases
from evcore.services.prefect.connect import use_server
from evcore.stages.judge import Judging
from evcore.stages.score import score
from evcore.store.catalog import Dataset
from evcore.store.run import Run
from evcore.store.store import Store, timestamp


def run_job(options: Options, prefect: str | None) -> None:
    """An ordinary run. Where one of its id was begun before, it goes on with that."""
    settings = load_settings(options)
    run = Run(Store(settings.out).folder_of(str(options._run_id)))
    if run.folder.exists():
        run.claim()
    try:
        if prefect:
            _run_as_flow(options, prefect)
        else:
            with Evaluation(settings) as evaluation:
                evaluation.run()
    finally:
        run.release()


def evaluate_rows(options: Options, rows: list[Json]) -> Json:
    with _aside(options, as_cases(rows)), Evaluation(load_settings(options)) as evaluation:
        return _measured(evaluation.run_candidate(evaluation.plans[0], evaluation.register_dataset()))


def score_rows(options: Options, rows: list[Json] | Dataset) -> Json:
    cases = Store(Path(str(options.out))).catalog.cases(rows) if isinstance(rows, Dataset) else as_cases(rows)
    with _aside(options, cases):
        context = given_answers(load_settings(options))
        if not context.run.count_answers():
            context.run.release()
            raise InputError("No row has a `generated_answer`.")
        return _measured(context)


def _run_as_flow(options: Options, prefect: str) -> None:
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    use_server(prefect)
    from evcore.services.prefect.calls import call_flow

    options.benchmark = options._defined.name if options._defined else None  # for the name of the flow run
    call_flow(load_flow(folders.find("flows/eval.py"), "evaluate"), options, None)


@contextmanager
def _aside(options: Options, cases: Iterable[Case]) -> Iterator[None]:
    """In a store of its own: scripts score row by row, and that is no history of a benchmark."""
    assert options._defined is not None
    with tempfile.TemporaryDirectory() as folder:
        Store(Path(folder)).create().catalog.add_dataset("input_rows", "The rows", cases, timestamp())
        options.out, options.dataset = Path(folder), "input_rows@v1"
        options._defined.columns, options._defined.limit = Columns(), None
        yield


def _measured(context: Context) -> Json:
    """No verdict follows, so no judge is probed and no page is written."""
    try:
        score(context)
        with Judging(context) as judging:
            judging.grade(context.run)
        return results_of(context.run)
    finally:
        context.run.release()
