import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, norm

from evcore.verdict.stats import Sample


def test_published_intervals_flips_and_p_values(public_data, run):
    published = json.loads((public_data / "gsm8k_paired_stats.json").read_text())
    with (public_data / "gsm8k_paired.jsonl").open() as lines:
        outputs = [json.loads(line)["outputs"] for line in lines]
    runs = {model: run([float(row[model]["correct"]) for row in outputs]) for model in published["models"]}
    for model, figures in published["models"].items():
        found = runs[model].assess().scores["match"]
        assert [found.mean, found.low, found.high] == pytest.approx(
            [figures["correct"] / published["n"], *figures["wilson95"]], abs=1e-11
        )
    for pair in published["pairs"]:
        found = runs[pair["b"]].assess(runs[pair["a"]]).comparison.scores["match"]
        assert (found.worse, found.better) == (pair["only_a"], pair["only_b"])
        assert found.p_value == pytest.approx(pair["mcnemar_exact_p"], rel=1e-9, abs=0)


@given(st.integers(0, 60), st.integers(0, 60), st.sampled_from([0.01, 0.05, 0.2]))
def test_pass_or_fail_gives_wilsons_interval(passed, failed, alpha):
    if passed + failed:
        wilson = binomtest(passed, passed + failed).proportion_ci(1 - alpha, method="wilson")
        found = Sample.of(np.repeat([1.0, 0.0], [passed, failed])).interval((0, 1), alpha)
        assert found == pytest.approx(tuple(wilson), abs=1e-10)


@given(st.integers(0, 30), st.integers(0, 30), st.integers(1, 200))
def test_paired_flips_give_tangos_interval(worse, better, same):
    n = worse + better + same
    for end in Sample.of(np.repeat([-1.0, 1.0, 0.0], [worse, better, same])).interval((-1, 1), 0.05):
        linear = -worse - better + (2 * n - better + worse) * end
        breaks = (np.sqrt(linear**2 + 8 * n * worse * end * (1 - end)) - linear) / (4 * n)
        statistic = (better - worse - n * end) / np.sqrt(n * (2 * breaks + end * (1 - end)))
        assert abs(statistic) == pytest.approx(norm.ppf(0.975), abs=1e-6)


@given(st.lists(st.floats(1, 5), min_size=1, max_size=30))
def test_an_interval_holds_its_mean_and_stays_on_the_scale(values):
    low, high = Sample.of(np.array(values)).interval((1, 5), 0.05)
    assert 1 <= low <= np.mean(values) + 1e-9
    assert np.mean(values) - 1e-9 <= high <= 5
    assert high - low > 0.1


@pytest.mark.parametrize("cases", [5, 20, 60])
def test_rare_disasters_are_covered_in_small_suites(cases):
    random, values, chances = np.random.default_rng(5), np.array([1.0, 4.0, 5.0]), [0.05, 0.25, 0.7]
    samples = [Sample(values, counts) for counts in random.multinomial(cases, chances, 1000).astype(float)]
    mean = values @ chances
    assert np.mean([one.exceeds(mean, 1, 0.05) or (-one).exceeds(-mean, -5, 0.05) for one in samples]) <= 0.05


def test_copies_in_one_cluster_add_no_evidence():
    values = np.array([-1.0, -1, -1, 0, 0, 1])
    single, copied = Sample.of(values), Sample.of(values.repeat(10), np.arange(6).repeat(10))
    assert copied.interval((-1, 1), 0.05) == pytest.approx(single.interval((-1, 1), 0.05))
    assert copied.chance_of_loss() == pytest.approx(single.chance_of_loss())
    assert copied.evidence_above(-0.05, -1) == pytest.approx(single.evidence_above(-0.05, -1))
