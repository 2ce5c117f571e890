"""Several candidates in order, with ties where the cases cannot tell them apart."""

from collections.abc import Sequence
from math import comb, inf

import numpy as np

from evcore.benchmark import Benchmark
from evcore.summary import Rank, Summary
from evcore.verdict.pairing import Pairing
from evcore.verdict.table import Table

Entry = tuple[Summary, Table]


def rank(entries: Sequence[Entry], benchmark: Benchmark) -> list[Rank]:
    """By the first score that gates. A rank is one more than the number of candidates that are significantly better."""
    name = next(
        iter([*(benchmark.gate.compare or ()), *(name for summary, _ in entries for name in summary.scores)]), ""
    )
    alpha = benchmark.gate.alpha / max(1, comb(len(entries), 2))
    ranks = []
    for entry in entries:
        summary = entry[0]
        place = 1 + sum(_is_behind(entry, other, name, alpha) for other in entries if other is not entry)
        ranks.append(Rank(place, summary.candidate, summary.run_id, summary.verdict, name, _mean(summary, name)))
    return sorted(ranks, key=lambda found: (found.rank, inf if found.mean is None else -found.mean))


def _mean(summary: Summary, name: str) -> float | None:
    return summary.scores[name].mean if name in summary.scores else None


def _is_behind(entry: Entry, rival: Entry, name: str, alpha: float) -> bool:
    """An incomplete run is behind every complete one, so that errors on the hard cases win nothing."""
    own, other = (run.verdict != "incomplete" and _mean(run, name) is not None for run, _ in (entry, rival))
    if not (own and other):
        return other
    # By id alone: candidates share their dataset, though each may read other columns of it.
    partners = np.array([rival[1].positions.get(case_id, -1) for case_id in entry[1].ids], dtype=np.intp)
    pairs = Pairing(entry[1], rival[1], partners, added=0).score(name, entry[0].scores[name].scale)
    return pairs.sample(pairs.measured).chance_of_loss()[1] <= alpha / 2
