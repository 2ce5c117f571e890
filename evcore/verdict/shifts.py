"""What moved beside the scores: latency, tokens, cost, refusals and the like, compared case by case."""

from collections.abc import Iterator

import numpy as np

from evcore.benchmark import Benchmark, Prices
from evcore.summary import Check, Shift
from evcore.verdict.pairing import Pairing
from evcore.verdict.stats import Sample
from evcore.verdict.table import Table, Values, case_means
from evcore.verdict.thresholds import INFERRED_ERROR, ROUNDING
from evcore.verdict.wording import SHARES

_QUANTILES = {"latency_median_ms": 0.5, "latency_p95_ms": 0.95}
# Enough pairs make any drift significant, such as that of a busier server. So a move must also be this large.
_LEAST_RATIO = 1.25
_LEAST_MS = 20
_LEAST_SHARE = 0.02


def usage(table: Table, prices: Prices | None) -> dict[str, Values]:
    read, written = table.usage["prompt_tokens"], table.usage["completion_tokens"]
    cost = {"cost": (read * prices.input + written * prices.output) / 1e6} if prices else {}
    return {"latency_ms": table.usage["latency_ms"], "tokens": read + written} | cost


def shifts(pairing: Pairing, benchmark: Benchmark, is_noisy: bool) -> dict[str, Shift]:
    """`is_noisy` says that the candidate words its answers anew each time, so that a changed text is no news."""
    tables, found = (pairing.baseline, pairing.table), dict[str, Shift]()
    old, new = (table.usage | usage(table, benchmark.prices) for table in tables)
    level = benchmark.gate.alpha / 5  # several figures are looked at
    least_ratio = _LEAST_RATIO * _slack(pairing)
    for name in ("latency_ms", "tokens", "cost", "characters", "refusals", "cut_offs", "invalid_json"):
        if name not in old or name not in new:
            continue
        before, after = pairing.aligned(case_means(old[name])), case_means(new[name])
        if not (both := ~np.isnan(before + after)).any():
            continue
        before, after = before[both], after[both]
        shift = found[name] = Shift(float(before.mean()), float(after.mean()))
        if name == "latency_ms":
            found |= {key: _quantile(before, after, share, least_ratio, level) for key, share in _QUANTILES.items()}
        elif name in SHARES:
            shift.significant = abs(shift.after - shift.before) >= _LEAST_SHARE and _differs(before, after, level)
        else:
            shift.significant = _ratio(shift) >= _LEAST_RATIO and _differs(before, after, level)
    if "invalid_json" in found and found["invalid_json"].before > 0.5 and not pairing.table.expects_json:
        del found["invalid_json"]  # the answers are prose
    if "text" in old and "text" in new:
        changes = new["text"][:, 0] - pairing.aligned(old["text"][:, 0])
        if (changed := changes[~np.isnan(changes)] != 0).size:
            is_news = not is_noisy and changed.sum() >= max(5, changed.size / 10)
            found["text_changed"] = Shift(0, float(changed.mean()), bool(is_news))
    return found


def check_rises(found: dict[str, Shift], pairing: Pairing, benchmark: Benchmark) -> Iterator[Check]:
    for name, rise in benchmark.gate.relative.items():
        for bound, limit in rise.bounds.items():
            check = Check(name, bound, limit, None, "unmeasured")
            if shift := found.get(name):
                highest = shift.before * limit if bound == "max_ratio" else shift.before + limit
                slack = _slack(pairing) if name.startswith("latency") else 1
                check.status = "fail" if shift.after > highest * slack + ROUNDING else "pass"
                ratio = shift.after / shift.before if shift.before else None
                check.value = ratio if bound == "max_ratio" else shift.after - shift.before
            yield check


def _slack(pairing: Pairing) -> float:
    return 1 + INFERRED_ERROR * (pairing.table.latency_inferred or pairing.baseline.latency_inferred)


def _quantile(before: Values, after: Values, share: float, least_ratio: float, level: float) -> Shift:
    """It has moved where more cases crossed the point between the two one way than the other."""
    shift = Shift(float(np.quantile(before, share)), float(np.quantile(after, share)))
    if _ratio(shift) >= least_ratio and abs(shift.after - shift.before) >= _LEAST_MS:
        between = min(shift.before, shift.after) * least_ratio**0.5
        shift.significant = _differs(1.0 * (before > between), 1.0 * (after > between), level)
    return shift


def _ratio(shift: Shift) -> float:
    low, high = sorted((shift.before, shift.after))
    return high / low if low else np.inf if high else 1


def _differs(before: Values, after: Values, level: float) -> bool:
    """The sign test, either way."""
    signs = Sample.of(np.sign(after - before))
    return min(signs.chance_of_loss()[1], (-signs).chance_of_loss()[1]) <= level
