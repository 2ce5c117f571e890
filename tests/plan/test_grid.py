import pytest

from evcore.errors import InputError
from evcore.plan.plan import make_plans
from evcore.plan.settings import Options, load_settings


def plans_of(folder, text):
    (folder / "grid.yaml").write_text(f"dataset: sums.csv\n{text}")
    return make_plans(load_settings(Options(benchmark="grid.yaml")))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("model: [ollama/a]", ["ollama/a"]),
        ("model: [ollama/a, ollama/b]\nprompt: [x, y]", ["ollama/a x", "ollama/a y", "ollama/b x", "ollama/b y"]),
        ("model: ollama/a\nprompt: [x@v1, x@v2]", ["ollama/a x@v1", "ollama/a x@v2"]),
        ("model: ollama/a\nsystem: [Be brief., Be kind.]", ["system 1", "system 2"]),
        (
            "model: [ollama/a, ollama/b]\ncandidates: [{name: hot, sampling: {temperature: 1}}, {model: ollama/old}]",
            ["hot ollama/a", "hot ollama/b", "ollama/old"],
        ),
    ],
)
def test_lists_make_a_named_candidate_for_each_combination(folder, text, names):
    assert [plan.name for plan in plans_of(folder, text)] == names


def test_each_candidate_gets_its_own_values(folder):
    plans = plans_of(folder, "model: [ollama/a, ollama/b]\nsystem: [One, Two]")
    found = [(plan.name, plan.source.name, plan.benchmark.system) for plan in plans]
    assert found[1:3] == [("ollama/a system 2", "a", "Two"), ("ollama/b system 1", "b", "One")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: []", "must be a text or a list of texts"),
        ("template: [{input}, b]", "Quote one"),
        ("model: [ollama/a, ollama/a]", "line 2: 'model' lists a value twice"),
        (f"model: [{', '.join(f'm{n}' for n in range(101))}]", "limit is 100"),
    ],
)
def test_a_bad_list_is_refused(folder, text, message):
    with pytest.raises(InputError, match=message):
        plans_of(folder, text)
