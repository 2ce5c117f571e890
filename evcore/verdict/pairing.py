"""Two runs side by side, case by case."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evcore.cases import CHECKS
from evcore.summary import Difference
from evcore.verdict.decision import Evidence
from evcore.verdict.stats import Sample
from evcore.verdict.table import Booleans, Positions, Table, Values, case_means


@dataclass(frozen=True)
class Pairing:
    table: Table
    baseline: Table
    partners: Positions
    """Each case's position in the baseline, or -1 where it was added or edited."""
    added: int

    @classmethod
    def of(cls, table: Table, baseline: Table) -> Self:
        found = [baseline.positions.get(case_id, -1) for case_id in table.ids]
        same = [
            at if at >= 0 and baseline.hashes[at] == own else -1 for at, own in zip(found, table.hashes, strict=True)
        ]
        return cls(table, baseline, np.array(same, dtype=np.intp), found.count(-1))

    @property
    def paired(self) -> Booleans:
        return self.partners >= 0

    @property
    def edited(self) -> int:
        return int((~self.paired).sum()) - self.added

    def aligned(self, by_case: Values) -> Values:
        """The baseline's figure for each of this run's cases, or NaN."""
        return np.append(by_case, np.nan)[self.partners]

    def shortfalls(self, name: str, position: int) -> dict[str, float]:
        """The checks or fields of this run's case that fell short in the baseline."""
        return self.baseline.shortfalls.get(name, {}).get(int(self.partners[position]), {})

    def known_failures(self, position: int) -> set[str]:
        """The case's checks that never held in the baseline. One that only wobbled there can still break."""
        if not (failed := self.shortfalls(CHECKS, position)):
            return set()
        answers = np.isfinite(self.baseline.scores[CHECKS][self.partners[position]]).sum()
        return {check for check, times in failed.items() if times >= answers}

    def score(self, name: str, scale: tuple[float, float]) -> "Pairs":
        old, new = self.baseline.scores.get(name, np.full((len(self.baseline.ids), 1), np.nan)), self.table.scores[name]
        before, after = self.aligned(case_means(old)), case_means(new)
        changes = changes_between(before, after, scale[1] - scale[0])
        even = self.aligned(np.isfinite(old).sum(axis=1)) == np.isfinite(new).sum(axis=1)
        return Pairs(self, before, after, changes, scale[1] - scale[0], bool((even | np.isnan(changes)).all()))


@dataclass(frozen=True)
class Pairs:
    """One score of each case in both runs, with NaN where either has none."""

    pairing: Pairing
    before: Values
    after: Values
    changes: Values
    """As shares of the scale."""
    span: float
    same_repeats: bool

    @property
    def measured(self) -> Positions:
        return np.flatnonzero(~np.isnan(self.changes))

    def sample(self, positions: Positions, largest: int = 1) -> Sample:
        return Sample.of(self.changes[positions], self.pairing.table.clusters_of(positions), largest)

    def evidence(self, cases: int, peeked: bool) -> Evidence:
        """`cases` counts those that early stopping left out too."""
        table, measured = self.pairing.table, self.measured
        whole = self.sample(measured) if len(table.ids) >= cases else None
        none_worse = not (self.changes < 0).any()
        if not peeked:
            return Evidence(whole, none_worse=none_worse, symmetric=self.same_repeats)
        # The size of a bet must not depend on the draw, so the baseline, which is whole, sets the largest cluster.
        clusters = self.pairing.baseline.clusters
        largest = 1 if clusters is None else int(np.bincount(clusters).max())
        drawn = self.sample(np.setdiff1d(measured, table.critical, assume_unique=True), largest)
        spent = max(0, -np.nansum(self.changes[table.critical])) / max(1, cases - len(table.critical))
        return Evidence(whole, drawn, float(spent), none_worse, self.same_repeats)

    def difference(self, positions: Positions, alpha: float, regressed: bool = False) -> Difference:
        positions = positions[~np.isnan(self.changes[positions])]
        changes = self.changes[positions]
        if not changes.size:
            return Difference(None, None, None, worse=0, better=0, pairs=0)
        sample = self.sample(positions)
        # Like the test behind an alarm, its interval allows for unseen gains only of a size that was seen.
        low, high = sample.interval((-1, float(abs(changes).max()) if regressed else 1), alpha)
        return Difference(
            delta=float(changes.mean()) * self.span,
            low=low * self.span,
            high=high * self.span,
            worse=int((changes < 0).sum()),
            better=int((changes > 0).sum()),
            pairs=len(changes),
            before=float(self.before[positions].mean()),
            after=float(self.after[positions].mean()),
            p_value=min(1.0, 2 * sample.chance_of_loss()[0], 2 * (-sample).chance_of_loss()[0]),
        )


def changes_between(before: Values, after: Values, span: float) -> Values:
    """As shares of the scale. Rounding keeps the order in which repeats were added from looking like a change."""
    changes: Values = np.round((after - before) / span, 12).clip(-1, 1)
    return changes
