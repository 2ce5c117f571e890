"""The eval flow: register_dataset -> run_candidate -> score -> judge -> report -> ledger."""

import sys

if __name__ == "__main__":
    # The command starts a Prefect server first, and imports this file while that comes up.
    from evcore.cli import main

    sys.exit(main(["run", *sys.argv[1:]], flow_file=__file__))

from typing import Any

from prefect import State, flow

from evcore.errors import EvcoreError
from evcore.pipeline import answering, concluding, history, judging, register, scoring
from evcore.pipeline.plan import Plan, make_plans
from evcore.pipeline.runs import RunRef
from evcore.services.states import final_state
from evcore.services.tasks import stage
from evcore.settings import Options, load_settings
from evcore.store.catalog import Dataset


@stage(retries=2, cache_on=register.dataset_key)
def register_dataset(plan: Plan) -> Dataset:
    return register.register_dataset(plan)


@stage(retries=2)  # never cached: a regression test must ask afresh
def run_candidate(plan: Plan, dataset: Dataset, reference: RunRef | None) -> RunRef:
    return answering.run_candidate(plan, dataset, reference)


@stage(retries=1, cache_on=scoring.scoring_key)
def score(run: RunRef) -> RunRef:
    return scoring.score_run(run)


@stage(retries=2)  # cached reply by reply, where the judge has a digest
def judge(run: RunRef) -> RunRef:
    return judging.judge_run(run)


@stage(retries=1)
def report(run: RunRef, rivals: list[RunRef]) -> RunRef:
    return concluding.report_run(run, rivals)


@stage(retries=2)
def ledger(run: RunRef) -> RunRef:
    return history.record_run(run)


@flow(name="eval")
def evaluate(options: Options = Options()) -> State[Any]:  # noqa: B008
    """Run a benchmark's candidates, and say whether they got worse, on which cases, and what changed."""
    runs: list[RunRef] = []
    try:
        plans = make_plans(load_settings(options))
        dataset = register_dataset(plans[0])
        for plan in plans:
            run = run_candidate(plan, dataset, reference=runs[0] if runs and plans[0].reference else None)
            runs.append(ledger(report(judge(score(run)), rivals=list(runs))))
    except EvcoreError as error:
        return final_state(error)
    return final_state(concluding.deciding(runs))
