"""A benchmark's candidates on their way through the six stages."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress

from msgspec.structs import replace

from evcore.benchmark import Benchmark
from evcore.errors import UnreachableError
from evcore.manifest import Calls, Finding
from evcore.operations.asking_again import ask_again
from evcore.operations.early_stopping import ask_until_certain
from evcore.plan.plan import Plan, make_plans
from evcore.plan.settings import Settings
from evcore.running.context import Context
from evcore.running.jobs import Spread, here
from evcore.running.starts import keep_start
from evcore.stages.judge import judge
from evcore.stages.ledger import ledger
from evcore.stages.register_dataset import dataset_key, register_dataset
from evcore.stages.report import report
from evcore.stages.run_candidate import Answering
from evcore.stages.score import score
from evcore.store.baselines import objection
from evcore.store.catalog import Dataset
from evcore.summary import Summary

Spreading = Callable[[str | None, Benchmark], AbstractContextManager[Spread]]

_WORST_EXIT_FIRST = (1, 3, 4, 0)


class Evaluation(ExitStack):
    """It has a method for each stage, and closes what they opened when it is left."""

    def __init__(self, settings: Settings, spreading: Spreading | None = None, dashboard: bool = False) -> None:
        super().__init__()
        self._settings = settings
        self.plans = make_plans(settings)
        """One for each candidate."""
        for plan in self.plans:
            plan.dashboard = dashboard
        self._spreading = spreading(settings.dask, self.plans[0].benchmark) if spreading else nullcontext(here)
        self._candidates: dict[str, Answering] = {}
        self._done: list[Context] = []

    def run(self) -> Summary:
        """All that flows/eval.py does, without Prefect."""
        dataset = self.register_dataset()
        for plan in self.plans:
            self.ledger(self.report(self.judge(self.score(self.run_candidate(plan, dataset)))))
        return self.summary

    def register_dataset(self) -> Dataset:
        return register_dataset(self.plans[0], rivals=self.plans[1:])

    def dataset_key(self) -> str | None:
        return dataset_key(self.plans[0], self.plans[1:])

    def run_candidate(self, plan: Plan, dataset: Dataset) -> Context:
        if not self._candidates:
            self._prepare(dataset)
        answering = self._candidates[plan.name]
        context = answering.begin(self._refer(plan))
        self.callback(context.run.release)
        keep_start(self._settings, context.run.id)
        context.rivals = list(self._done) if plan.name == self.plans[-1].name else ()
        if not context.is_finished:
            if plan.benchmark.early_stop:
                ask_until_certain(context, answering)
            else:
                answering.ask(context.run)
            answering.count_calls(context.run)
            answering.vouch(context.run)
        return context

    def score(self, context: Context) -> Context:
        if not context.is_finished:
            score(context)
        return context

    def judge(self, context: Context) -> Context:
        """Then the cases that moved are asked, scored and judged again."""
        answering = self._candidates[context.plan.name]
        if not context.is_finished:
            judge(context)
            ask_again(context, answering)
        answering.close()
        return context

    def report(self, context: Context) -> Context:
        if not context.is_finished:
            report(context)
        return context

    def ledger(self, context: Context) -> Context:
        ledger(context)
        self._done.append(context)
        return context

    @property
    def summary(self) -> Summary:
        """That of the candidate whose verdict is the worst, the reference aside. It carries the ranking."""
        deciding = [done for done in self._done if not done.plan.reference] or self._done
        summaries = [(summary, done) for done in deciding if (summary := done.run.summary())]
        worst, context = min(reversed(summaries), key=lambda found: _WORST_EXIT_FIRST.index(found[0].exit_code))
        if context.shown_again:
            worst.calls, worst.shown_again = Calls(reused=worst.cases * worst.repeats), True
            worst.notes.append(f"There was nothing to resume. This is the run of {worst.created}, shown again.")
        return replace(worst, ranking=summaries[-1][0].ranking)

    def _prepare(self, dataset: Dataset) -> None:
        """A mistake in a later candidate is refused before the first one is paid for."""
        spread = self.enter_context(self._spreading)
        self._candidates = {plan.name: Answering(plan, dataset, spread, self._settings) for plan in self.plans}
        connections = [self.enter_context(answering.connection) for answering in self._candidates.values()]
        for connection in connections[1:]:
            with suppress(UnreachableError):
                connection.check()

    def _refer(self, plan: Plan) -> list[Finding]:
        """Make the reference candidate's run the baseline, where there is no other."""
        if plan.baseline or not (self._done and self._done[0].plan.reference):
            return []
        reference = self._done[0].run
        if reason := objection(reference):
            text = f"There is nothing to compare with: the reference, run {reference.id}, is no baseline because"
            return [Finding("void", f"{text} {reason}.")]
        plan.baseline = reference.id
        return []
