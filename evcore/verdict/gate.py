"""The verdict of a whole run. Early stopping and asking again put the same question after each round."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from evcore.benchmark import Benchmark
from evcore.cases import CHECKS
from evcore.manifest import Finding, Manifest
from evcore.summary import Check, Difference, FailedCheck, Outcome, Shift, Verdict
from evcore.verdict import suite, wording
from evcore.verdict.coverage import missing_pairs, missing_rows
from evcore.verdict.decision import Rule
from evcore.verdict.moves import Move, Moves, check_moves, score_moves
from evcore.verdict.pairing import Pairing, Pairs
from evcore.verdict.shifts import check_rises, shifts
from evcore.verdict.table import Table
from evcore.verdict.thresholds import check_thresholds, failed_critical_cases, gating, pass_mark
from evcore.verdict.wording import counted, listed

VERDICTS: dict[str, Verdict] = {
    "fail": "fail",
    "void": "incomplete",
    "regressed": "regressed",
    "incomplete": "incomplete",
    "inconclusive": "inconclusive",
}
"""Of the findings that keep a run from passing."""
_GRAVEST_FIRST = ("void", "fail", "regressed", "incomplete", "inconclusive", "left out", "note")


class Assessment:
    def __init__(
        self, manifest: Manifest, table: Table, benchmark: Benchmark, baseline: Table | None, again: Table | None = None
    ) -> None:
        """`again` holds the answers that came from asking again."""
        self.manifest, self.table, self.benchmark, self._again = manifest, table, benchmark, again
        self.gate, rulers = benchmark.gate, manifest.rulers
        self.gating = gating(manifest, self.gate, compared=bool(baseline), critical=bool(table.critical))
        self._trusted = [name for name in self.gating if not rulers[name].distrust]
        self.pairing = Pairing.of(table, baseline) if baseline else None
        self.is_suite = self.gate.scope == "suite" and manifest.asked_again
        self.pairs = {name: self.pairing.score(name, self._reach(name)) for name in rulers} if self.pairing else {}
        named = self.pairs if self.gate.compare is None else self.gate.compare
        self._compared = {name: self.pairs[name] for name in self._trusted if name in named and self.pairing}
        self.evidence = {
            name: pairs.evidence(manifest.cases, benchmark.early_stop or self.sampled)
            for name, pairs in self._compared.items()
            if pairs.measured.size
        }
        self.rule = Rule(self.gate.tolerance, self.gate.alpha, len(self.evidence))
        self.general: dict[str, Outcome] = {name: self.rule.decide(found) for name, found in self.evidence.items()}

    @property
    def sampled(self) -> bool:
        return len(self.table.ids) < self.manifest.cases

    @cached_property
    def verdict(self) -> Verdict:
        effects = (VERDICTS[finding.effect] for finding in self.findings if finding.effect in VERDICTS)
        return next(effects, "pass" if self.checks or self.gating else "measured")

    @cached_property
    def findings(self) -> list[Finding]:
        """The one that decides the verdict comes first."""
        # Void scores take away a failure that was measured, but not one that is known without them.
        known = [finding for finding in self.manifest.findings if finding.effect == "fail"]
        others = [finding for finding in (*self.manifest.findings, *self._found()) if finding not in known]
        return known + sorted(others, key=lambda finding: _GRAVEST_FIRST.index(finding.effect))

    @property
    def wanted(self) -> dict[str, int]:
        """The cases to ask again next, and how often each should have been by then."""
        is_sure = "confirmed" in self._losses.values() or any(fallen.confirmed for fallen in self.fallen_slices)
        is_sure |= any(move.check and move.confirmed for move in self.moves.all)
        moved = self.moves.wanted(is_red=is_sure or "regressed" in self.outcomes.values())
        lacking = (case_id for _, ids in self._second_looks.values() for case_id in ids if not is_sure)
        return {self.table.ids[at]: tries for at, tries in moved.items()} or dict.fromkeys(lacking, 1)

    @cached_property
    def moves(self) -> Moves:
        """Where the cases are only a sample, no score's move is followed, but checks are tests all the same."""
        moves = list(check_moves(self.table, self.pairing, self._again)) if CHECKS in self._trusted else []
        followed = {name: self.pairs[name].measured.size for name in self.evidence if self.is_suite}
        moves += (move for name in followed for move in self._score_moves(name, self._again))
        return Moves(moves, followed, self.gate)

    def moves_of(self, name: str) -> list[Move]:
        return [move for move in self.moves.all if move.score == name and not move.check]

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        """A run that stopped early is a sample of its own cases, and the rule that stopped it stands."""
        outcomes = dict(self.general)
        for name, loss in self._losses.items():
            second, lacking = self._second_looks.get(name, (None, []))
            rule = Rule(self.gate.tolerance, 2 * self.gate.alpha)
            is_lost = loss == "confirmed" or lacking or (second and suite.is_worse(second, rule))
            outcomes[name] = "regressed" if is_lost else "pass"
        return outcomes | {fallen.score: "regressed" for fallen in self.fallen_slices if fallen.confirmed}

    @cached_property
    def _losses(self) -> dict[str, str | None]:
        names = list(self.evidence) if self.is_suite and not self.sampled else []
        return {name: suite.loss_of(self.pairs[name], self.moves_of(name), self.gate, len(names)) for name in names}

    @cached_property
    def _second_looks(self) -> dict[str, tuple[Pairs, list[str]]]:
        suspected = [name for name, loss in self._losses.items() if loss == "suspected"]
        return {name: suite.second_look(self.pairs[name], name, self._again) for name in suspected}

    @cached_property
    def fallen_slices(self) -> list[suite.FallenSlice]:
        """The worst first. Only where cases were asked again can one be confirmed."""
        found: list[suite.FallenSlice] = []
        for name in self.evidence if any(self.table.slices.values()) else ():
            moves = self.moves_of(name) if self.is_suite else list(self._score_moves(name, again=None))
            found += suite.fallen_slices(name, self.pairs[name], moves, self.gate)
        return sorted(found, key=lambda one: (not one.confirmed, not one.stands_out, -(one.lost**2) / one.cases))

    @cached_property
    def shifts(self) -> dict[str, Shift]:
        is_noisy = float(self.manifest.fingerprint.get("temperature", 0)) > 0
        is_noisy |= any(not move.lasting for move in self.moves.all)
        return shifts(self.pairing, self.benchmark, is_noisy) if self.pairing else {}

    @cached_property
    def checks(self) -> list[Check]:
        rises = check_rises(self.shifts, self.pairing, self.benchmark) if self.pairing and self.gate.relative else ()
        return [*check_thresholds(self.manifest, self.table, self.benchmark), *rises]

    @cached_property
    def critical_failures(self) -> list[str]:
        return failed_critical_cases(self._trusted, self.manifest, self.table, self.gate)

    @cached_property
    def failed_checks(self) -> list[tuple[int, FailedCheck]]:
        """With their cases' positions. Where nothing can be asked again, the stored answer is all there is."""
        found = []
        for move in (move for move in self.moves.all if move.check):
            had_held = self.pairing and not np.isnan(self.pairs[CHECKS].before[move.position])
            failed = FailedCheck(self.table.ids[move.position], str(move.check), "broken" if had_held else "failing")
            if not move.lasting:
                failed.status = "flaky"
            elif self.manifest.asked_again and not move.confirmed:
                failed.status = "unconfirmed"
            found.append((move.position, failed))
        for at, failing in self.table.shortfalls.get(CHECKS, {}).items():
            known = self.pairing.known_failures(at) if self.pairing else ()
            found += [(at, FailedCheck(self.table.ids[at], check, "known")) for check in failing if check in known]
        return found

    @cached_property
    def differences(self) -> dict[str, Difference]:
        return {name: self._difference(name) for name in self.pairs}

    def broken(self, name: str | None = None) -> list[str]:
        """What to call the cases whose loss is confirmed, in this score or any."""
        lost = (move for move in self.moves.all if move.confirmed and move.is_loss and name in (None, move.score))
        return [self.table.name(at) for at in dict.fromkeys(move.position for move in lost)]

    def turned_flaky(self, name: str) -> list[int]:
        """Where a score regressed because many cases now fail by chance, those cases are the loss."""
        is_so = self._losses.get(name) == "suspected" and self.outcomes[name] == "regressed"
        return [move.position for move in self.moves_of(name) if is_so and move.is_loss and not move.lasting]

    def _reach(self, name: str) -> tuple[float, float]:
        """A baseline ties with itself, so a case that loses to it has fallen as far as it can at half the scale."""
        ruler = self.manifest.rulers[name]
        return (ruler.scale[0], sum(ruler.scale) / 2) if ruler.relative and self.is_suite else ruler.scale

    def _score_moves(self, name: str, again: Table | None) -> Iterator[Move]:
        mark = pass_mark(name, self.manifest, self.gate)
        return score_moves(name, self.pairs[name], again, mark, self.gate.tolerance)

    def _difference(self, name: str) -> Difference:
        pairs, outcome = self.pairs[name], self.outcomes.get(name)
        found = pairs.difference(pairs.measured, self.gate.alpha, regressed=self.general.get(name) == "regressed")
        found.verdict, found.general = outcome, self.general.get(name)
        found.tolerance = self.gate.tolerance * pairs.span
        found.broken = sum(move.confirmed and move.is_loss for move in self.moves_of(name))
        if found.general == "inconclusive" and not self.is_suite:
            found.more_cases = self.rule.more_cases(self.evidence[name], found.pairs, found.worse + found.better)
        if outcome == "pass" and not found.worse and found.low and found.low < 0:
            found.could_miss = -found.low
        return found

    def _found(self) -> Iterator[Finding]:
        table = self.table
        if table.nearest:
            rows = counted(table.nearest, "row")
            yield Finding("void", f"{rows} replayed the recording of another request (--nearest).")
        if failed := self.critical_failures:
            yield Finding("fail", f"{counted(len(failed), 'critical case')} failed: {listed(failed)}.")
        yield from (Finding("fail", wording.failed_check(check)) for check in self.checks if check.status == "fail")
        yield from self._of_own_checks()
        yield from self._of_scores()
        missing = list(missing_rows(self.manifest, table, self.benchmark))
        for name in self.gating:
            if distrust := self.manifest.rulers[name].distrust:
                missing.append(Finding("incomplete", f"{name} may not gate the run: {distrust.rstrip('.')}."))
        missing += missing_pairs(self.manifest, self.pairing, self._compared, self.gate) if self.pairing else ()
        yield from missing
        unknown = sorted({check.name for check in self.checks if check.status == "unmeasured"})
        if unknown and not any(finding.effect == "incomplete" for finding in missing):
            yield Finding("incomplete", f"The thresholds on {listed(unknown)} could not be checked on all cases.")

    def _of_own_checks(self) -> Iterator[Finding]:
        def named(*statuses: str) -> list[str]:
            return [f"{self.table.name(at)} ({one.check})" for at, one in self.failed_checks if one.status in statuses]

        if failing := named("failing"):
            yield Finding("fail", f"{counted(len(failing), 'check')} failed: {listed(failing)}.")
        if broken := named("broken"):
            yield Finding("regressed", f"{counted(len(broken), 'check')} broke: {listed(broken)}.")
        if known := named("known"):
            yield Finding("left out", f"{counted(len(known), 'check')} failed as in the baseline: {listed(known)}.")
        if flaky := named("flaky"):
            yield Finding("note", f"{counted(len(flaky), 'check')} failed only by chance: {listed(flaky)}.")

    def _of_scores(self) -> Iterator[Finding]:
        not_passing = [name for name, outcome in self.outcomes.items() if outcome != "pass"]
        for name in sorted(not_passing, key=lambda name: np.nanmean(self.pairs[name].changes)):
            if self.outcomes[name] == "inconclusive":
                yield Finding("inconclusive", wording.open_question(name, self.differences[name]))
                continue
            lost = np.flatnonzero(self.pairs[name].changes < 0).tolist()
            causes = Counter(self.table.causes[at] for at in lost if at in self.table.causes)
            parts = Counter(part for at in lost for part in self.fallen_parts(name, at) if name != CHECKS)
            sentences = [wording.regression(name, self.differences[name], causes), wording.fallen_parts(parts)]
            sentences += [
                wording.fallen_slice(one) for one in self.fallen_slices if one.score == name and one.stands_out
            ][:1]
            sentences += [wording.stayed_broken(self.broken(name))]
            sentences += [wording.turned_flaky([self.table.name(at) for at in self.turned_flaky(name)])]
            yield Finding("regressed", " ".join(filter(None, sentences)))

    def fallen_parts(self, name: str, position: int) -> list[str]:
        before = self.pairing.shortfalls(name, position) if self.pairing else {}
        return [part for part in self.table.shortfalls[name].get(position, {}) if part not in before]
