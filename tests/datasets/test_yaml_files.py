import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from evcore.benchmark import Benchmark
from evcore.datasets.values import json_value
from evcore.datasets.yaml_files import YamlFile
from evcore.datasets.yaml_models import load_model
from evcore.errors import InputError

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))


def load_yaml(text, where):
    return json_value(YamlFile(text, where).only_document())


def test_only_json_literals_are_retyped():
    loaded = load_yaml("[no, 0123, 2024-01-02, 1:30, '1', !!str 2, 1e3, -4, .5, True, ~, {yes: 1, 2: x}]", "f")
    expected = ["no", "0123", "2024-01-02", "1:30", "1", "2", 1000.0, -4, 0.5, True, None, {"yes": 1, "2": "x"}]
    assert repr(loaded) == repr(expected)


words = st.text("ab1 :#-\n\"'é", max_size=6)


@given(
    st.recursive(st.none() | st.booleans() | st.integers() | words, lambda x: st.lists(x) | st.dictionaries(words, x))
)
def test_json_is_yaml(value):
    assert load_yaml(json.dumps(value, ensure_ascii=False), "f") == value


def test_anchors_and_merges_work():
    assert load_yaml("a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}", "f")["b"] == {"x": 1, "y": 3}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", "line 3: the key 'a' already stands on line 1"),
        ("a:\n\tb: 1", "line 2: .*not tabs"),
        ("a:\xa01\nb: 2", "line 2: .*non-breaking"),
        ("a: 1\nb: Note: this", "line 2: .*quote text"),
        ("a: 1\nb: {{input}}", "line 2: a key must be text"),
        ("é: 1\nb: \x1b", r"line 2: .*U\+001B"),
        ("a: 1\n---\nb: 2", "line 3: a second document"),
        ("a: !!python/object/apply:os.getcwd []", "line 1: the tag"),
        ("a: &a [*a]", "line 1: no anchor '&a'"),
        ("a: {<<: 1}", "line 1: '<<' can only merge"),
        ("[" * 1_000_000, "line 1: .*nested deeper"),
        (CHAIN, r"line \d+: .*nested deeper"),
        (BOMB, r"line \d+: aliases expand"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_yaml_is_refused_with_its_line(text, message):
    with pytest.raises(InputError, match=f"^f, {message}"):
        load_yaml(text, "f")


@pytest.mark.parametrize("typed", ["no", "0123", "1e3", "1.10", "true", "12345", "2024-01-02"])
def test_text_fields_hold_what_was_typed(typed):
    loaded = load_model(f"name: {typed}\nidentity: {{digest: {typed}}}\nslices: [{typed}]", Benchmark, "f")
    assert (loaded.name, loaded.identity.digest, loaded.slices) == (typed, typed, [typed])


def test_other_fields_hold_numbers_and_booleans():
    text = "early_stop: yes\ntimeout: 1e3\nsampling: {max_tokens: 1000, think: false, extra: {min_p: 0.10}}\n"
    loaded = load_model(text + "scorers: [{id: j, labels: {yes: 1, no: 0}, strict: true}]", Benchmark, "f")
    assert (loaded.early_stop, loaded.timeout, loaded.sampling.think) == (True, 1000, False)
    assert (loaded.sampling.max_tokens, loaded.sampling.extra) == (1000, {"min_p": 0.1})
    assert loaded.scorers[0].options == {"labels": {"yes": 1, "no": 0}, "strict": True}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: x\nscorrers:\n  - match", "line 2: unknown key 'scorrers'. Did you mean 'scorers'?"),
        (
            "gate:\n  thresholds:\n    match:\n      min_men: 1",
            "line 4: unknown key 'gate.thresholds.match.min_men'. Did you mean 'min_mean'?",
        ),
        ("thresholds: {}", "line 1: unknown key 'thresholds'. It belongs under 'gate'."),
        ("temperature: 1", "line 1: unknown key 'temperature'. It belongs under 'sampling' or under 'judge_sampling'."),
        ("gate: {scorers: []}", "line 1: unknown key 'gate.scorers'. It belongs at the top level."),
        ("gate: {min_mean: 1}", "line 1: unknown key 'gate.min_mean'. It belongs under 'gate.thresholds.NAME'."),
        (
            "gate: {thresholds: {match: {min: 0.9}}}",
            "line 1: unknown key 'gate.thresholds.match.min'. Known: max_mean, max_row, min_mean, min_row.",
        ),
        ("candidates:\n- app:\n    ur: x", "line 3: unknown key 'candidates[0].app.ur'. Did you mean 'url'?"),
        ("name: x\napp:\n  answer: a", "line 2: the key 'app.url' is missing."),
        ("name: x\nrepeats: 0", "line 2: 'repeats': it should be greater than or equal to 1."),
        ("sampling:\n  think: hard", "line 2: 'sampling.think': it should be"),
        ("scorers: match", "line 1: 'scorers': it should be a list"),
        ("name:", "line 1: 'name': it is empty."),
        ("template: {input}", "line 1: 'template': it should be text. Quote it"),
        ("gate:\n  thresholds:\n    match: {}", "line 3: 'gate.thresholds.match': give min_mean"),
        ("- a", "line 1: it should be keys and values"),
    ],
)
def test_a_models_faults_name_the_line_and_key(text, message):
    with pytest.raises(InputError) as caught:
        load_model(text, Benchmark, "f")
    assert str(caught.value).startswith(f"f, {message}")


def test_lines_count_from_where_the_text_stands_in_its_file():
    class FrontMatter(BaseModel):
        steps: int

    for text in ("name: x\nsteps: many", "name: x\nsteps: a: b"):
        with pytest.raises(InputError, match="line 11"):
            load_model(text, FrontMatter, "f", first_line=10)


@pytest.mark.parametrize("text", ["a: é\ninput: Où est l'order #1042?", "a: b\r\nexpected: #1042"])
def test_a_number_sign_does_not_cut_text_short(text):
    with pytest.raises(InputError, match="line 2: YAML drops '#1042'"):
        YamlFile(text, "cases.yaml")


def test_comments_and_quoted_number_signs_stay():
    found = YamlFile("a: 'order #1' #2\nb: 5 #10\nc: text # 3\nd: |\n  order #4\n", "").only_document()
    assert (found["a"], found["c"], found["d"]) == ("order #1", "text", "order #4\n")
