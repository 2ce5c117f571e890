import json

import numpy as np
import pytest
from scipy.stats import binomtest, spearmanr
from sklearn.metrics import accuracy_score, cohen_kappa_score, confusion_matrix

from evcore.verdict.agreement import agreement, corrected_pass_rate, pair_agreement


def read(path):
    with path.open() as lines:
        return [json.loads(line) for line in lines]


def check(right, false_fails, wrong, false_passes):
    verdicts = np.repeat([1, 0, 0, 1], [right - false_fails, false_fails, wrong - false_passes, false_passes])
    return agreement([1] * right + [0] * wrong, verdicts.tolist(), [1] * (right + wrong), 1)


@pytest.mark.parametrize("judge", ["ChatGPT", "Beluga-13B", "Mistral-7B"])
def test_graded_labels_against_the_libraries(public_data, judge):
    rows = read(public_data / "labelled_scores.jsonl")
    labels = np.array([np.median(row["human"]) for row in rows])
    verdicts = np.array([row["judges"][judge] for row in rows]).round().clip(1, 5)
    found = agreement(labels.tolist(), verdicts.tolist(), [1] * len(rows), pass_mark=4)
    (true_fails, false_passes), (false_fails, true_passes) = confusion_matrix(labels >= 4, verdicts >= 4)
    assert found.agreement.value == pytest.approx(accuracy_score(labels >= 4, verdicts >= 4))
    assert found.kappa.value == pytest.approx(cohen_kappa_score(labels >= 4, verdicts >= 4))
    assert found.weighted_kappa.value == pytest.approx(cohen_kappa_score(labels, verdicts, weights="quadratic"))
    assert found.rank_correlation.value == pytest.approx(spearmanr(labels, verdicts).statistic)
    for figure, bad, good in [
        (found.false_passes, false_passes, true_fails),
        (found.false_fails, false_fails, true_passes),
    ]:
        assert (figure.low, figure.high) == pytest.approx(binomtest(bad, bad + good).proportion_ci(method="wilson"))
    for figure in (found.kappa, found.weighted_kappa, found.rank_correlation):
        assert figure.value - 0.1 < figure.low < figure.value < figure.high < figure.value + 0.1


@pytest.mark.parametrize("judge", ["GPT-4", "ChatGPT", "LLaMA2", "PaLM2"])
def test_pairs_against_the_libraries(public_data, judge):
    rows = read(public_data / "labelled.jsonl")
    labels, choices = [row["label"] for row in rows], [row["judges"][judge] for row in rows]
    lengths = ([len(row[output]) for row in rows] for output in ("output_1", "output_2"))
    found = pair_agreement(labels, *zip(*choices, strict=True), *lengths)
    chosen = [first if first and first == second else 0 for first, second in choices]
    assert found.ties == chosen.count(0)
    assert found.agreement.value == pytest.approx(accuracy_score(labels, chosen))
    assert found.kappa.value == pytest.approx(cohen_kappa_score(labels, chosen))


def test_biases_of_a_pair_judge():
    labels, long, short = [1, 2] * 10, [90] * 20, [10] * 20
    by_position = pair_agreement(labels, [1] * 20, [2] * 20, long, short)
    by_length = pair_agreement(labels, [1] * 20, [1] * 20, long, short)
    assert (by_position.position_bias.value, by_position.length_bias.value, by_position.ties) == (1, 0, 20)
    assert (by_length.position_bias.value, by_length.length_bias.value) == (0, 1)


def test_length_is_a_bias_only_beyond_what_the_labels_explain():
    random = np.random.default_rng(5)
    labels = random.integers(0, 2, 400)
    lengths = 100 * labels + random.integers(0, 150, 400)
    fair = agreement(labels, labels ^ (random.random(400) < 0.2), lengths, 1).length_bias
    assert fair.low < 0 < fair.high
    assert agreement(labels, lengths > 120, lengths, 1).length_bias.low > 0.3


def test_few_rows_claim_little():
    assert check(5, 0, 5, 0).kappa.low < 0.6
    nothing = agreement([1, 0], [None, None], [3, 4], 1)
    assert (nothing.unscored, nothing.agreement, nothing.kappa, nothing.beats_chance) == (2, None, None, False)
    assert check(5, 0, 0, 0).false_passes is None
    assert pair_agreement([], [], [], [], []).agreement is None


def test_a_judge_at_chance_gives_no_corrected_rate():
    assert corrected_pass_rate(90, 100, check(20, 0, 20, 20)) is None
    assert corrected_pass_rate(90, 100, check(20, 8, 20, 10)) is None


def test_the_corrected_rate_carries_both_uncertainties():
    found = corrected_pass_rate(660, 1000, check(100, 10, 100, 30))
    assert found.value == pytest.approx(0.6)
    for surer in (
        corrected_pass_rate(66000, 100000, check(100, 10, 100, 30)),
        corrected_pass_rate(660, 1000, check(2000, 200, 2000, 600)),
    ):
        assert found.low < surer.low < 0.6 < surer.high < found.high
