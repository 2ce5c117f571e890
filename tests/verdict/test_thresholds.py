import pytest

from evcore.cases import Answer


@pytest.mark.parametrize(
    ("bound", "limit", "verdict", "value", "failed_rows"),
    [
        ("min_mean", 0.2, "pass", 0.2, 0),
        ("max_mean", 0.2, "pass", 0.2, 0),
        ("min_mean", 0.21, "fail", 0.2, 0),
        ("max_mean", 0.19, "fail", 0.2, 0),
        ("min_row", 0.1, "pass", 0.1, 0),
        ("min_row", 0.25, "fail", 0.1, 2),
        ("max_row", 0.3, "pass", 0.3, 0),
        ("max_row", 0.25, "fail", 0.3, 1),
    ],
)
def test_bounds(run, bound, limit, verdict, value, failed_rows):
    summary = run([0.1, 0.2, 0.3]).assess(gate={"thresholds": {"match": {bound: limit}}})
    (check,) = summary.checks
    assert (summary.verdict, check.status, check.failed_rows) == (verdict, verdict, failed_rows)
    assert check.value == pytest.approx(value)


@pytest.mark.parametrize(
    ("name", "rows", "verdict"),
    [
        ("json_valid", [{"json_valid": None}] * 2, "pass"),
        ("tool_success", [{"tool_success": None}, {"tool_success": 0}], "fail"),
        ("json_valid", [{"json_valid": 1}, {}], "incomplete"),
        ("json_valid", [{}, {}], "incomplete"),
        ("latency_ms", [{"latency_ms": 5}, {"latency_ms": None}], "incomplete"),
        ("empty_retrieval", [{"empty_retrieval": None}] * 2, "incomplete"),
        ("empty_retrieval", [{"empty_retrieval": None}, {"empty_retrieval": 1}], "pass"),
        ("words", [{"words": 3}, {"tokens": None, "words": 4}], "pass"),
    ],
)
@pytest.mark.parametrize("bound", ["min_mean", "min_row"])
def test_descriptors_with_gaps(run, bound, name, rows, verdict):
    assert run([1, 1], descriptors=rows).assess(gate={"thresholds": {name: {bound: 1}}}).verdict == verdict


def test_a_recorded_latency_still_fails(run):
    current = run([1], descriptors=[{"latency_ms": 1500}], answers={0: Answer(replay="exact")})
    summary = current.assess(gate={"thresholds": {"latency_ms": {"max_mean": 100}}})
    assert summary.headline == "The mean of latency_ms is 1,500, above the maximum of 100."


def test_a_near_miss_shows_its_digits(run):
    summary = run([0.79996]).assess(gate={"thresholds": {"match": {"min_mean": 0.8}}})
    assert summary.headline == "The mean of match is 0.79996, below the minimum of 0.8."


def test_a_dead_case_in_a_good_mean_is_named(run):
    summary = run([[0] * 10] + [[1] * 10] * 99, columns={"critical": ["yes", "TRUE"] + [""] * 98}).assess()
    assert (summary.verdict, summary.critical_failures) == ("fail", ["c0"])
    assert summary.headline == "1 critical case failed: c0."


@pytest.mark.parametrize(
    ("scores", "gate", "verdict"),
    [
        ({"match": [1, 0]}, {}, "pass"),
        ({"match": [[1, 0, 1], [1, 1, 1]]}, {}, "fail"),
        ({"judge": [4, 1]}, {}, "pass"),
        ({"judge": [3, 5]}, {}, "fail"),
        ({"judge": [3, 5]}, {"thresholds": {"judge": {"min_row": 3}}}, "pass"),
        ({"match": [1, 1], "overlap": [0.2, 1]}, {"compare": ["match"]}, "pass"),
        ({"match": [0, 1]}, {"compare": []}, "fail"),
        ({"match": ["error", 1]}, {"allow_missing": 0.5}, "incomplete"),
        ({"match": [None, 1]}, {"allow_missing": 0.5}, "incomplete"),
    ],
)
def test_critical_cases(run, scores, gate, verdict):
    assert run(scores, columns={"critical": [True, False]}).assess(gate=gate).verdict == verdict
