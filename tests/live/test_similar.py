"""Against a real Ollama at OLLAMA_HOST with all-MiniLM-L6-v2 as EMBEDDER. The replies are model-written."""

import csv
import os
from pathlib import Path

import pytest

import evcore
from evcore.plan.addresses import ollama_address

pytestmark = pytest.mark.live
URL, MODEL = ollama_address(os.environ.get("OLLAMA_HOST", "127.0.0.1")), os.environ.get("EMBEDDER", "all-minilm")
ROWS = list(csv.DictReader(Path(__file__).with_name("rewordings.csv").read_text().splitlines()))


def held_to(baseline, replies, provider):
    cases = [{"input": "Help" + "!" * at, "generated_answer": reply} for at, reply in enumerate(replies)]
    return evcore.score(cases, scorers=["similar"], embedder=f"{provider}/{MODEL}", base_url=URL, baseline=baseline)


@pytest.mark.parametrize(
    ("part", "provider", "passing"), [("seen", "ollama", [29, 7, 0]), ("unseen", "openai", [28, 5, 0])]
)
def test_a_rewording_passes_and_a_changed_fact_mostly_fails(folder, part, provider, passing):
    rows = [row for row in ROWS if row["set"] == part]
    logged, reworded, changed = ([row[name] for row in rows] for name in ("reply", "reworded", "changed"))
    baseline = held_to(None, logged, provider)
    results = [held_to(baseline, each, provider) for each in (reworded, changed, [*reworded[1:], reworded[0]])]
    assert [int((result.rows["score:similar"] == 1).sum()) for result in results] == passing
    assert results[1].verdict == results[2].verdict == "regressed"
