import pytest

from evcore.benchmark import Columns
from evcore.cases import Answer, Case
from evcore.datasets.assertions import DETERMINISTIC
from evcore.errors import InputError
from evcore.scoring.builtin import promptfoo
from evcore.scoring.promptfoo import patterns
from evcore.scoring.promptfoo.formats import is_html


def asserted(case):
    return [(check.get("type", check["id"]), check.get("value"), check.get("not", False)) for check in case.checks]


def test_a_tables_cells_are_checks_and_no_golds(read):
    header = "question,answer,__expected1,__expected2,__metadata:Topic,__metadata:tags[],__prefix"
    [case] = read("a.csv", f'{header}\nCapital?,Oslo,icontains: {{{{answer}}}},not-is-json,maps,"a, b\\,c",Hi! ')
    assert (case.input, case.expected) == ("Hi! Capital?", None)
    assert asserted(case) == [("icontains", "Oslo", False), ("is-json", None, True)]
    assert case.columns == {"Topic": "maps", "tags": ["a", "b,c"], "question": "Capital?", "answer": "Oslo"}


def test_variables_make_the_input_without_giving_away_the_answer(read):
    test = "- vars: {text: Hi, language: French, wanted: Salut}\n  assert: [{type: contains, value: '{{wanted}}'}]"
    assert read("a.yaml", test)[0].input == "text: Hi\n\nlanguage: French"
    assert read("a.yaml", test, Columns(input="text"))[0].input == "Hi"


def test_a_config_brings_its_prompt_its_defaults_and_its_files(read, tmp_path):
    (tmp_path / "more.csv").write_text("city,__expected\nLima,contains: Peru")
    (tmp_path / "city.txt").write_text("Oslo\n")
    config = """
prompts: ["Where is {{city}}? Be {{tone}}."]
providers: [openai:gpt-4o]
defaultTest: {vars: {tone: brief}, assert: [{type: not-is-refusal}]}
tests:
  - vars: {city: "file://city.txt"}
  - file://more.csv
"""
    first, second = read("promptfooconfig.yaml", config)
    assert (first.input, first.place, asserted(first)) == (
        "Where is Oslo? Be brief.",
        "line 6",
        [("is-refusal", None, True)],
    )
    assert (second.place, asserted(second)[1:]) == ("more.csv, line 2", [("contains", "Peru", False)])


def a_test(*lines):
    return "- vars: {q: Hi}\n  assert:\n    - type: is-json\n" + "".join(f"    - {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.yaml", a_test("{type: javascript, value: 'true'}"), "line 4: the assertion 'javascript' is not supported"),
        ("a.yaml", a_test("type: not-is-sql"), "line 4: the assertion 'not-is-sql' is not supported"),
        ("a.yaml", a_test("type: contians"), "line 4: .*Did you mean 'contains'"),
        ("a.yaml", a_test("type: contains"), "line 4: the assertion 'contains' needs a value"),
        ("a.yaml", a_test("{type: is-json, transform: output.a}"), "line 4: 'transform' of the assertion"),
        ("a.yaml", a_test("{type: equals, value: '{{q | upper}}'}"), r"line 4: the template code '{{q \| upper}}'"),
        ("a.yaml", a_test("{type: equals, value: '{{env.KEY}}'}"), "line 4: '{{env.KEY}}' names no variable"),
        ("a.yaml", a_test("{type: equals, value: 'file://a.py'}"), "line 4: .*nothing in a dataset is run as code"),
        ("a.yaml", a_test("{type: equals, value: 'file://../a.txt'}"), "line 4: .*outside the dataset's folder"),
        (
            "a.yaml",
            a_test("{type: similar, value: a}") + "  threshold: 0.5",
            "line 4: 'similar' is not supported under",
        ),
        ("a.yaml", a_test() + "  options: {transform: a}", "line 1: a test's 'transform' is not supported"),
        ("a.yaml", "prompts: [a, b]\ntests:\n  - vars: {q: Hi}", "line 3: the config has several prompts"),
        ("a.yaml", "prompts: [a]\ntests: file://a.yaml", "tests cannot be read from 'file://a.yaml'"),
        ("a.yaml", "- vars: {" + ", ".join(f"{n}: [a, b]" for n in range(30)) + "}", "limit of 10,000 tests"),
        ("a.csv", "q,__expected\na,b\nc,fn: output.length", "line 3: the assertion 'javascript' is not supported"),
        ("a.csv", "q,__expected\na,factuality: b", "line 2: the assertion 'factuality' is not supported"),
    ],
)
def test_what_is_not_supported_is_refused_by_name_and_line(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_each_assertion_that_is_read_can_be_scored():
    assert {*DETERMINISTIC, "assert-set"} == promptfoo.VALUE_TYPES.keys()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"type": "regex", "value": "(?i)a"}, "no flags such as"),
        ({"type": "is-json", "value": {"$ref": "other.json"}}, "none is fetched"),
        ({"type": "word-count", "value": "many"}, "must be a number"),
        ({"type": "contains", "value": ["a"]}, "cannot have the value"),
        ({"type": "latency"}, "needs a threshold"),
    ],
)
def test_a_faulty_assertion_shows_before_any_call(options, message):
    with pytest.raises(InputError, match=message):
        promptfoo.try_out(Case("1", "q"), **options)


def test_a_pattern_that_backtracks_without_end_is_stopped(monkeypatch):
    monkeypatch.setattr(patterns, "SECONDS", 0.05)
    with pytest.raises(TimeoutError):
        promptfoo.assertion(Case("1", "q"), Answer("a" * 60 + "b"), type="regex", value="^(a|aa)+$")


def test_a_json_config_is_read_as_json(read, tmp_path):
    test = r'{"vars": {"q": "\ud83d\ude00"}}'
    (tmp_path / "more.json").write_text(f"[{test}]")
    cases = read("a.json", f'{{"prompts": ["{{{{q}}}}"], "tests": [{test}, "file://more.json"]}}')
    assert [(case.input, case.place) for case in cases] == [("😀", "test 1"), ("😀", "more.json, item 1")]


def test_a_part_of_a_table_is_html_only_inside_one():
    assert not any(map(is_html, ["<td>x</td>", "<tr><td></td></tr>", "<table><tr>x</tr></table>"]))
    assert all(map(is_html, ["<table><td>x</td></table>", "<div><td>x</td></div>", "<td><b>x</b></td>"]))
