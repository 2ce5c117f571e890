"""What changed against the baseline, case by case, as the summary gives it."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from evcore.manifest import Manifest
from evcore.summary import Change, Comparison
from evcore.text.changes import describe_changes
from evcore.verdict import wording
from evcore.verdict.coverage import removed_cases
from evcore.verdict.gate import Assessment
from evcore.verdict.pairing import Pairing
from evcore.verdict.thresholds import failing_cases

_MAX_CHANGES = 50
_MAX_FLAKY = 500


def changes_of(assessment: Assessment) -> list[Change]:
    """The losses, then the flaky cases, then the gains. The confirmed and the large ones stand at the ends."""

    def place(entry: tuple[float, Change]) -> tuple[float, float]:
        size, change = entry
        return (0, 0) if change.flaky else (np.sign(size) * (1 + change.confirmed), size)

    found = (entry for name in assessment.pairs for entry in _changes_in(name, assessment))
    return [change for _, change in sorted(found, key=place)]


def _changes_in(name: str, assessment: Assessment) -> Iterator[tuple[float, Change]]:
    """Each with its size. A case's checks may have moved where their score has not."""
    table, pairs = assessment.table, assessment.pairs[name]
    own = (move for move in assessment.moves.all if move.score == name and not np.isnan(pairs.changes[move.position]))
    moves = {move.position: move for move in sorted(own, key=lambda move: (move.confirmed, bool(move.lasting)))}
    turned_flaky = set(assessment.turned_flaky(name))
    for at in sorted({*np.flatnonzero(abs(pairs.changes) > 0).tolist(), *moves}):
        change = Change(table.ids[at], name, float(pairs.before[at]), float(pairs.after[at]))
        size = pairs.changes[at]
        if move := moves.get(at):
            change.confirmed, change.flaky, size = move.confirmed, not move.lasting, move.change
            change.flaky &= at not in turned_flaky
        if size < 0:
            change.cause, change.parts = table.causes.get(at), assessment.fallen_parts(name, at)
        yield float(size), change


def comparison_of(assessment: Assessment, pairing: Pairing, baseline: Manifest, changes: list[Change]) -> Comparison:
    lasting = [change for change in changes if not change.flaky]
    turned = (assessment.table.ids[at] for name in assessment.outcomes for at in assessment.turned_flaky(name))
    flaky = list(dict.fromkeys([*turned, *(change.id for change in changes if change.flaky)]))
    causes = {change.id: change.cause for change in changes if change.cause}  # once a case, in however many scores
    return Comparison(
        baseline=baseline.id,
        changed=describe_changes(baseline.fingerprint, assessment.manifest.fingerprint),
        scores=assessment.differences,
        paired=int(pairing.paired.sum()),
        added=pairing.added,
        removed=removed_cases(assessment.manifest, pairing),
        edited=pairing.edited,
        broken=[change for change in lasting if change.is_loss][:_MAX_CHANGES],
        mended=[change for change in reversed(lasting) if not change.is_loss][:_MAX_CHANGES],
        flaky=flaky[:_MAX_FLAKY],
        flaky_count=len(flaky),
        causes=dict(Counter(causes.values()).most_common()),
        usage=assessment.shifts,
        moved=list(_moved(assessment)),
    )


def _moved(assessment: Assessment) -> Iterator[str]:
    for worst in assessment.fallen_slices[:1]:
        # With both, it already stands in the regression's own sentence. With neither, it is no news.
        if worst.stands_out != (assessment.outcomes[worst.score] == "regressed"):
            yield wording.fallen_slice(worst)
    yield from (wording.shift(name, shift) for name, shift in assessment.shifts.items() if shift.significant)


def broken_cases(assessment: Assessment, changes: list[Change]) -> list[str]:
    """Those that got worse or fail on their own. Without a baseline, all that fail a score."""
    table = assessment.table
    found = [change.id for change in changes if change.is_loss and not change.flaky] + assessment.critical_failures
    found += [failed.id for _, failed in assessment.failed_checks if failed.status not in ("known", "flaky")]
    for name, values in table.scores.items() if assessment.pairing is None else ():
        failing = failing_cases(values, name, assessment.manifest, assessment.gate)
        found += [table.ids[at] for at in np.flatnonzero(failing)]
    return list(dict.fromkeys(found))
