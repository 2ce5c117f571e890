from evcore.benchmark import Benchmark
from evcore.verdict.ranking import rank


def ranks(run, **scores):
    runs = [run(values, candidate=name) for name, values in scores.items()]
    found = rank([(one.assess(), one.table(Benchmark())) for one in runs], Benchmark())
    return [(one.rank, one.candidate) for one in found]


def test_ties_are_ties(run):
    found = ranks(run, poor=[1] * 30 + [0] * 70, good=[1] * 80 + [0] * 20, best=[1] * 82 + [0] * 18)
    assert found == [(1, "best"), (1, "good"), (3, "poor")]


def test_pairing_tells_apart_what_the_intervals_cannot(run):
    assert ranks(run, a=[1] * 50 + [0] * 50, b=[1] * 58 + [0] * 42) == [(1, "b"), (2, "a")]


def test_errors_win_nothing(run):
    found = ranks(run, down=["error"] * 4, lucky=[1, "error", "error", "error"], whole=[1, 0, 0, 0])
    assert found == [(1, "whole"), (2, "lucky"), (2, "down")]
