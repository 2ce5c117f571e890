"""What a run must meet on its own: bounds on scores and descriptors, and its critical cases."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from msgspec.structs import replace

from evcore.benchmark import Benchmark, Gate
from evcore.cases import CHECKS
from evcore.manifest import Manifest
from evcore.summary import Check
from evcore.verdict.table import Booleans, Table, Values, case_means, measured_mean

# These hold where no reply expects JSON or calls a tool. Any other descriptor must apply to some row.
_CONDITIONAL = {"json_valid", "tool_success"}
# Every reply has these, so a gap is a failed measurement.
_UNIVERSAL = {"latency_ms", "tokens"}
# Keeps a mean that equals its limit, such as that of 0.1, 0.2 and 0.3, from failing by a rounding error.
ROUNDING = 1e-9
INFERRED_ERROR = 1 / 3
"""How far a latency that was only inferred may be off. Within that it fails no bound."""


def gaps(name: str, table: Table, benchmark: Benchmark) -> Booleans:
    """The rows that lack a score or descriptor which they should have, errors included."""
    if name in table.scores:
        return np.isnan(table.scores[name]) & ~table.inapplicable[name]
    kind, unknown = _kind(name, benchmark), np.isnan(table.descriptors[name])
    return unknown if kind in _UNIVERSAL or (unknown.all() and kind not in _CONDITIONAL) else ~table.described[name]


def _kind(descriptor: str, benchmark: Benchmark) -> str:
    return next((spec.id for spec in benchmark.descriptors if spec.label == descriptor), descriptor)


def is_too_many(missing: Booleans, gate: Gate) -> bool:
    return bool(missing.sum() > gate.allow_missing * missing.size + ROUNDING)


def gating(manifest: Manifest, gate: Gate, compared: bool, critical: bool = False) -> list[str]:
    """The scores that bear on the verdict of a run that is `compared` with a baseline, or has `critical` cases."""
    held = {*gate.thresholds, CHECKS}
    if compared or critical:
        held.update(manifest.rulers if gate.compare is None else gate.compare)
    names = [name for name in manifest.rulers if name in held]
    return names or (list(manifest.rulers) if critical else [])


def pass_mark(name: str, manifest: Manifest, gate: Gate) -> float:
    """The lowest value that passes: the score's `min_row`, or else its own mark."""
    threshold, ruler = gate.thresholds.get(name), manifest.rulers[name]
    if threshold and threshold.min_row is not None:
        return threshold.min_row - ROUNDING
    return sum(ruler.scale) / 2 + ROUNDING if ruler.pass_mark is None else ruler.pass_mark


def passing(values: Values, name: str, manifest: Manifest, gate: Gate) -> Booleans:
    return values >= pass_mark(name, manifest, gate)


def failing_cases(values: Values, name: str, manifest: Manifest, gate: Gate) -> Booleans:
    """Whether each has a measured repeat that does not pass."""
    return np.asarray((values < pass_mark(name, manifest, gate)).any(axis=1))


def check_thresholds(manifest: Manifest, table: Table, benchmark: Benchmark) -> Iterator[Check]:
    for name, threshold in benchmark.gate.thresholds.items():
        ruler = manifest.rulers.get(name)
        values = table.scores[name] if ruler else table.descriptors[name]
        missing = gaps(name, table, benchmark)
        for bound, limit in threshold.bounds.items():
            check = Check(name, bound, limit, None, "unmeasured")
            status = _measure(check, values, ruler.scale if ruler else (-np.inf, np.inf), manifest.cases)
            if table.latency_inferred and _kind(name, benchmark) == "latency_ms" and status == "fail":
                lenient = 1 + INFERRED_ERROR if bound.startswith("max") else 1 - INFERRED_ERROR
                widened = replace(check, limit=limit * lenient)
                status = _measure(widened, values, (-np.inf, np.inf), manifest.cases)
                check.failed_rows = widened.failed_rows
            in_doubt = status == "pass" and is_too_many(missing, benchmark.gate)
            if not (in_doubt or (ruler and ruler.distrust)):
                check.status = status
            yield check


def _measure(
    check: Check, values: Values, scale: tuple[float, float], cases: int
) -> Literal["pass", "fail", "unmeasured"]:
    """Fills in the check's figures. Cases that early stopping left out could lie anywhere on the scale."""
    sign = 1 if check.bound.startswith("min") else -1
    unseen = cases - len(values)
    if check.bound.endswith("mean"):
        means = case_means(values)
        check.value = measured_mean(means)
        count = np.isfinite(means).sum() + unseen
        outcomes = [(np.nansum(means) + unseen * end) / count for end in scale] if unseen > 0 else [check.value]
    else:
        known = values[~np.isnan(values)]
        check.value = sign * float((sign * known).min()) if known.size else None
        check.failed_rows = int((sign * (known - check.limit) < -ROUNDING).sum())
        outcomes = [check.value, *scale] if unseen > 0 and not check.failed_rows else [check.value]
    holds = [outcome is None or sign * (outcome - check.limit) >= -ROUNDING for outcome in outcomes]
    return "pass" if all(holds) else "unmeasured" if any(holds) else "fail"


def failed_critical_cases(names: list[str], manifest: Manifest, table: Table, gate: Gate) -> list[str]:
    """Those that fail any of these scores in any repeat."""
    failed = np.zeros(len(table.critical), dtype=bool)
    for name in names:
        failed |= failing_cases(table.scores[name][table.critical], name, manifest, gate)
    return [table.ids[table.critical[at]] for at in np.flatnonzero(failed)]
