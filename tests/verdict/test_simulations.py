"""The error rates in docs/verdict.md. `pytest -s` prints them.

Trials call the rule that `assess` and `Monitor` call, without building rows. The last test shows that they agree.
"""

from collections import Counter
from functools import cache

import numpy as np
import pytest

from evcore.benchmark import Benchmark
from evcore.verdict.decision import Evidence, Rule
from evcore.verdict.early import Monitor, rounds
from evcore.verdict.stats import Sample

TRIALS = 1000
CHANGES = np.array([-1.0, 0.0, 1.0])
both_ways = pytest.mark.parametrize("early", [False, True], ids=["whole", "early"])


def round_sizes(cases, early):
    return [len(part) for part in rounds(range(cases), [None] * cases)] if early else [cases]


@cache
def decided(counts, scores, is_last, early):
    """Many trials pass through the same tallies."""
    one = Sample(CHANGES, np.array(counts))
    evidence = Evidence(one if is_last else None, one if early else None, none_worse=not counts[0])
    return Rule(tolerance=0.05, alpha=0.05, scores=scores).decide(evidence)


def play(tallies, early):
    """The verdict and the cases used, from the losses, ties and gains so far by round and score."""
    for look, counts in enumerate(tallies.tolist(), 1):
        outcomes = {decided(tuple(row), len(counts), look == len(tallies), early) for row in counts}
        verdict = next(outcome for outcome in ("regressed", "inconclusive", "pass") if outcome in outcomes)
        if verdict != "inconclusive":
            break
    return verdict, sum(counts[0])


def simulate(cases, breaks, mends, early, scores=1, seed=2027):
    sizes = np.array(round_sizes(cases, early))[:, None]
    drawn = np.random.default_rng(seed).multinomial(
        sizes, [breaks, 1 - breaks - mends, mends], size=(TRIALS, len(sizes), scores)
    )
    verdicts, used = zip(*(play(trial, early) for trial in drawn.cumsum(axis=1, dtype=float)), strict=True)
    shares = Counter({verdict: count / TRIALS for verdict, count in sorted(Counter(verdicts).items())})
    print(f"\n{cases=} {breaks=} {mends=} {scores=} {early=}: {dict(shares)}, median {np.median(used):.0f} cases")
    return shares, np.median(used)


@both_ways
@pytest.mark.parametrize(("cases", "scores"), [(200, 1), (200, 5), (2000, 1)])
@pytest.mark.parametrize("flips", [0.06, 0.3])
def test_equal_models_rarely_regress(flips, cases, scores, early):
    shares, _ = simulate(cases, flips / 2, flips / 2, early, scores)
    assert shares["regressed"] <= 0.05


@both_ways
@pytest.mark.parametrize("cases", [200, 2000])
@pytest.mark.parametrize(("breaks", "mends"), [(0.05, 0), (0.08, 0.03), (0.2, 0.15)])
def test_a_loss_of_the_tolerance_rarely_passes(breaks, mends, cases, early):
    shares, _ = simulate(cases, breaks, mends, early)
    assert shares["pass"] <= 0.05


@both_ways
def test_a_ten_point_drop_is_caught(early):
    shares, used = simulate(2000, 0.13, 0.03, early)
    assert shares["regressed"] >= 0.99
    assert used <= (150 if early else 2000)


@both_ways
def test_200_cases_usually_decide(early):
    assert simulate(200, 0.03, 0.03, early)[0]["pass"] >= 0.7
    assert simulate(200, 0.13, 0.03, early)[0]["regressed"] >= (0.75 if early else 0.95)


@both_ways
def test_a_small_real_loss_passes(early):
    shares, _ = simulate(2000, 0.04, 0.02, early)
    assert shares["pass"] >= (0.95 if early else 0.99)


@pytest.mark.parametrize(
    "draw",
    [
        pytest.param(lambda random: (random.integers(1, 6, (2, 40, 1)), None), id="judge"),
        pytest.param(lambda random: (1 + 4 * random.beta(5, 1, (2, 15, 1)), None), id="skewed"),
        pytest.param(
            lambda random: (random.integers(1, 6, (2, 20, 1)).repeat(5, 1), np.arange(100) // 5), id="clusters"
        ),
    ],
)
def test_equal_models_rarely_regress_on_graded_scores(draw):
    random, alarms = np.random.default_rng(5), 0
    for _ in range(TRIALS):
        (before, after), clusters = draw(random)
        alarms += Rule(0.05, 0.05).decide(Evidence(Sample.of((after - before).ravel() / 4, clusters))) == "regressed"
    assert alarms <= 0.05 * TRIALS


@both_ways
def test_the_simulated_rule_is_the_one_that_runs_use(run, early):
    random, seen = np.random.default_rng(5), set()
    benchmark, sizes = Benchmark(early_stop=early), round_sizes(300, early)
    for breaks, mends in [(0.01, 0.01), (0.13, 0.03), (0.16, 0.13)] * 8:
        changes = random.choice(CHANGES, 300, p=[breaks, 1 - breaks - mends, mends])
        baseline, current = run((changes < 1).astype(float).tolist()), run((changes > -1).astype(float).tolist())
        monitor, done = Monitor(benchmark, current.manifest, baseline.table(benchmark), []), 0
        for size in sizes:
            done += size
            if monitor.should_stop(current.rows(range(done - size, done))):
                current.manifest.stopped_after = done
                break
        summary = current.assess(baseline, range(done), early_stop=early)
        tallies = (changes[:, None] == CHANGES).cumsum(axis=0, dtype=float)[np.cumsum(sizes) - 1, None]
        assert (summary.verdict, summary.cases) == play(tallies, early)
        seen.add(summary.verdict)
    assert seen == {"pass", "regressed", "inconclusive"}
