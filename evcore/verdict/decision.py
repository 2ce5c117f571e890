"""Whether one score passes, has regressed, or cannot be told yet."""

from dataclasses import dataclass, replace
from math import ceil, exp, log

from evcore.summary import Outcome
from evcore.verdict.stats import Sample, boundary

# The share of the false alarms that early stopping may spend on its looks. The rest is for the test at the end.
_LOOKS = 0.9
# A look stops only for a loss beyond this share of the tolerance, so that a real loss well within it rarely ends a run.
_MARGIN = 0.4


@dataclass(frozen=True)
class Evidence:
    """Paired differences, as shares of the score's scale."""

    whole: Sample | None
    """Those of all cases. None where the run stopped early."""
    drawn: Sample | None = None
    """Those of the cases that early stopping drew at random. None where it was off."""
    spent: float = 0
    """What the critical cases lost, per case that can be drawn."""
    none_worse: bool = False
    symmetric: bool = True
    """Whether each case has as many repeats in both runs, so that equal models gain just as they lose."""


@dataclass(frozen=True)
class Rule:
    tolerance: float
    alpha: float
    scores: int = 1
    """How many gate. Any one can raise an alarm, so they share alpha. All must pass, so each pass has its own."""

    def decide(self, evidence: Evidence) -> Outcome:
        if self._passes(evidence):
            return "pass"
        return "regressed" if self.is_worse(evidence) else "inconclusive"

    def more_cases(self, evidence: Evidence, cases: int, changed: int) -> int | None:
        """About how many more would settle it, if they behaved like these: at least enough for one more change."""
        whole, drawn = evidence.whole, evidence.drawn
        if whole is None:
            return None

        def is_open(growth: float) -> bool:
            grown = replace(evidence, whole=whole.grown(exp(growth)), drawn=drawn and drawn.grown(exp(growth)))
            return self.decide(grown) == "inconclusive"

        more = ceil(cases * max(1 / changed, exp(boundary(is_open, 0, 16, steps=16)) - 1))
        step: int = 10 ** max(0, len(str(more)) - 2)
        return ceil(more / step) * step

    def _passes(self, evidence: Evidence) -> bool:
        whole, drawn = evidence.whole, evidence.drawn
        if whole:
            return evidence.none_worse or whole.exceeds(-self.tolerance, -1, self.alpha)
        limit = evidence.spent - self.tolerance
        return drawn is not None and drawn.evidence_above(limit, -1) >= log(2 / self.alpha)

    def is_worse(self, evidence: Evidence) -> bool:
        whole, drawn, alpha = evidence.whole, evidence.drawn, self.alpha / self.scores
        if drawn:
            # A loss that looks smaller than the tolerance may yet pass, however certain it is.
            if whole is None and drawn.excess(-self.tolerance) @ drawn.counts > 0:
                return False
            if (-drawn).evidence_above(_MARGIN * self.tolerance, -1) >= -log(_LOOKS * alpha):
                return True
            alpha *= 1 - _LOOKS
        if whole is None:
            return False
        # The mid-p is at least half the exact p, so this errs about half as often as alpha, and never more often.
        return whole.chance_of_loss()[1] <= alpha / 2 if evidence.symmetric else (-whole).exceeds(0, -1, alpha)
