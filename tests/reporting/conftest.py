from itertools import count

import pytest

from evcore.cases import Case
from evcore.manifest import Manifest, Ruler
from evcore.store.run import Run
from evcore.summary import EXIT_CODES, Change, Check, Comparison, Difference, Estimate, Rank, Shift, Slice, Summary


@pytest.fixture
def hostile():
    return (
        "</script><script>window.hacked=1</script><img src=x onerror=window.hacked=1> <!-- ]]> &amp; \"' {{7*7}} "
        "[bold red]x[/] \x1b[31m\x1b]0;title\x07\x00\u202e [a](http://example.invalid) @team | `tick` **b**\n# h"
    )


@pytest.fixture
def run_of(tmp_path):
    """A stored run from (answer, scores) pairs, in slot order."""
    numbers = count()

    def build(results, cases=None, repeats=1, rulers=None):
        cases = cases or [Case(f"c{at}", f"question {at}", "yes") for at in range(len(results) // repeats)]
        name = f"run{next(numbers)}"
        manifest = Manifest(
            id=name,
            benchmark="sums",
            candidate="model",
            created="",
            plan={},
            cases=len(cases),
            repeats=repeats,
            rulers=rulers or {"match": Ruler("key")},
        )
        run = Run.start(tmp_path / name, manifest, cases)
        run.add_answers(enumerate(answer for answer, _ in results))
        run.add_scores((slot, (scores, {})) for slot, (_, scores) in enumerate(results) if scores)
        return run

    return build


@pytest.fixture(scope="session")
def summary_of():
    """A regression with every part filled in. With `text`, that stands wherever a user's words can."""

    def build(text=None, verdict="regressed", **fields):
        name = text or "match"
        estimate = Estimate(0.71, 0.64, 0.77, 200)
        difference = Difference(-0.09, -0.14, -0.04, 24, 6, 200, 0.8, 0.71, tolerance=0.05, verdict="regressed")
        comparison = Comparison(
            baseline=text or "run-before",
            changed=[text or "quantization: F16 -> Q4_K_M"],
            scores={name: difference},
            broken=[Change(text or "c0", name, 1, 0, "cut off")],
            causes={"cut off": 1},
            usage={"latency_ms": Shift(200, 150)},
        )
        filled = {
            "run_id": text or "run-now",
            "headline": text or "The model got worse.",
            "benchmark": text or "sums",
            "candidate": text or "model",
            "created": "2026-01-01T00:00:00Z",
            "cases": 200,
            "scores": {name: estimate},
            "descriptors": {text or "length": 12.5},
            "checks": [Check(name, "min_mean", 0.5, 0.71, "pass")],
            "comparison": comparison,
            "slices": [Slice(text or "topic", text or "algebra", 200, {name: estimate}, {name: difference})],
            "ranking": [Rank(1, text or model, text or f"run-{model}", verdict, name, 0.71) for model in "ab"],
            "fingerprint": {text or "model": text or "model"},
            "reasons": [f"Also {text or 'this'}."],
            "notes": [text or "identity unverified"],
            "exit_code": EXIT_CODES[verdict],
        }
        return Summary(verdict=verdict, **filled | fields)

    return build
