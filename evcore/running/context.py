"""A run under way, with all that its stages need."""

from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from evcore.manifest import Finding
from evcore.plan.plan import Plan
from evcore.running.baseline import Baseline, lost_pin
from evcore.running.jobs import Spread, here
from evcore.scoring.measures import Measures
from evcore.store.run import Run
from evcore.store.store import Store
from evcore.verdict.gate import Assessment
from evcore.verdict.table import Table, tabulate


class Context:
    def __init__(self, plan: Plan, run: Run, measures: Measures, spread: Spread = here) -> None:
        self.plan, self.run, self.measures, self.spread = plan, run, measures, spread
        self.store = Store(plan.out)
        self.shown_again = self.is_finished
        """Whether --resume found it finished."""
        self.rivals: Sequence[Context] = ()
        """The benchmark's earlier candidates, which this one is ranked with."""

    @property
    def is_finished(self) -> bool:
        return self.run.manifest.stage == "finished"

    @cached_property
    def baseline(self) -> Baseline | None:
        run_id = self.run.manifest.baseline
        return Baseline(self.store, run_id, self.run, self.measures.columns) if run_id else None

    @property
    def sent(self) -> list[str]:
        return self.baseline.sent if self.baseline else []

    @cached_property
    def table(self) -> Table:
        """It is read once, so only after the run has been scored and judged."""
        return self.table_of(self.run)

    @cached_property
    def baseline_table(self) -> Table | None:
        return self.table_of(self.baseline.run) if self.baseline else None

    def table_of(self, run: Run) -> Table:
        return tabulate(run.rows(), run.manifest, self.plan.benchmark, self.sent, diagnose=bool(self.baseline))

    def assessment(self, asked_again: bool = False) -> Assessment:
        """With `asked_again`, as it will stand if no more is asked."""
        manifest, again = self.run.manifest, self.run.again
        manifest = replace(
            manifest, asked_again=asked_again or manifest.asked_again, findings=[*manifest.findings, *self._on_baseline]
        )
        tries = self.table_of(again) if again and manifest.asked_again else None
        return Assessment(manifest, self.table, self.plan.benchmark, self.baseline_table, tries)

    @cached_property
    def _on_baseline(self) -> list[Finding]:
        """Like the table, it is read only once the scores are known."""
        return list(self.baseline.findings() if self.baseline else lost_pin(self.store, self.run))
