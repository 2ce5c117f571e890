"""The verdict of a whole run. Early stopping asks the same question after each round."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from evcore.benchmark import Benchmark
from evcore.errors import suggest
from evcore.manifest import Manifest
from evcore.summary import Verdict
from evcore.verdict.decision import Outcome, Rule
from evcore.verdict.pairing import Pairing
from evcore.verdict.table import Table
from evcore.verdict.thresholds import check_thresholds, failed_critical_cases, gaps, is_too_many
from evcore.verdict.wording import counted, listed


class Findings:
    def __init__(self, manifest: Manifest, table: Table, benchmark: Benchmark, baseline: Table | None) -> None:
        self.manifest, self.table, self.benchmark = manifest, table, benchmark
        gate, rulers = benchmark.gate, manifest.rulers
        compared = [name for name in rulers if gate.compare is None or name in gate.compare]
        thresholded = [name for name in rulers if name in gate.thresholds]
        self._vital = ([*dict.fromkeys(compared + thresholded)] or [*rulers]) if table.critical else []
        self._compared = compared if baseline else []
        self.gating = {*self._compared, *thresholded, *self._vital}
        """The scores that bear on the verdict."""

        self.checks = list(check_thresholds(manifest, table, benchmark))
        self.critical_failures = failed_critical_cases(self._trusted(self._vital), manifest, table, gate)
        self.pairing = Pairing.of(table, baseline) if baseline else None
        self.pairs = {name: self.pairing.score(name, rulers[name].scale) for name in rulers} if self.pairing else {}
        self.evidence = {
            name: self.pairs[name].evidence(manifest.cases, benchmark.early_stop or self.sampled)
            for name in self._trusted(self._compared)
            if self.pairs[name].measured.size
        }
        self.rule = Rule(gate.tolerance, gate.alpha, len(self.evidence))
        self.outcomes: dict[str, Outcome] = {name: self.rule.decide(found) for name, found in self.evidence.items()}

    @property
    def sampled(self) -> bool:
        return len(self.table.ids) < self.manifest.cases

    @cached_property
    def verdict(self) -> Verdict:
        statuses = {check.status for check in self.checks}
        if self.manifest.failures:
            return "fail"
        if self.voided:
            return "incomplete"
        if self.critical_failures or "fail" in statuses:
            return "fail"
        if "regressed" in self.outcomes.values():
            return "regressed"
        if self.missing or "unmeasured" in statuses:
            return "incomplete"
        if "inconclusive" in self.outcomes.values():
            return "inconclusive"
        return "pass" if self.checks or self.gating else "measured"

    @cached_property
    def voided(self) -> list[str]:
        """Why the scores say nothing about the candidate, for better or worse."""
        borrowed = f"{counted(self.table.nearest, 'row')} replayed the recording of another request (--nearest)."
        return self.manifest.problems + [borrowed] * bool(self.table.nearest)

    @cached_property
    def missing(self) -> list[str]:
        """What was not measured and should have been."""
        return [*self._missing_rows(), *self._distrusted_judges(), *self._missing_pairs()]

    def _trusted(self, names: list[str]) -> list[str]:
        return [name for name in names if not self.manifest.rulers[name].distrust]

    def _missing_rows(self) -> Iterator[str]:
        table, gate = self.table, self.benchmark.gate
        if self.sampled and self.manifest.stopped_after is None:
            yield f"Only {len(table.ids):,} of {counted(self.manifest.cases, 'case')} were asked."
        lacking = {name: gaps(name, table, self.benchmark) for name in (*table.scores, *gate.thresholds)}
        missing = np.any([table.errors, *lacking.values()], axis=0)
        if is_too_many(missing, gate):
            if errors := int(table.errors.sum()):
                yield f"{errors:,} of {counted(missing.size, 'row')} ended in an error."
            for name, rows in lacking.items():
                if (rows & ~table.errors).any():
                    yield f"{name} is incomplete: {(~rows).sum():,} of {rows.size:,} scored."
        elif unseen := [table.ids[at] for at in table.critical if missing[at].any()]:
            yield f"{counted(len(unseen), 'critical case')} could not be measured: {listed(unseen)}."

    def _distrusted_judges(self) -> Iterator[str]:
        for name, ruler in self.manifest.rulers.items():
            if ruler.distrust and name in self.gating:
                yield f"{name} may not gate the run: {ruler.distrust.rstrip('.')}."

    def _missing_pairs(self) -> Iterator[str]:
        if not self.pairing:
            return
        for name in self.benchmark.gate.compare or ():
            if name not in self.pairs:
                yield f"There is no score {name} to compare. {suggest(name, self.pairs)}"
        paired = self.pairing.paired
        if self._compared and 2 * paired.sum() < paired.size:
            few = f"Only {paired.sum():,} of {paired.size:,} cases" if paired.any() else "No case"
            yield f"{few} could be compared: the rest were added or edited since the baseline. Set a new one."
            return
        for name in self._trusted(self._compared):
            unknown = np.isnan(self.pairs[name].before[paired])
            if is_too_many(unknown, self.benchmark.gate):
                yield f"The baseline has no {name} score for {unknown.sum():,} of {counted(unknown.size, 'case')}."
            elif name not in self.evidence:
                yield f"No case has a {name} score in both runs."
