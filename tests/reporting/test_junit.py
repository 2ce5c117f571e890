from xml.etree import ElementTree

import pytest

from evcore.reporting.junit import write_junit
from evcore.summary import EXIT_CODES, Change, Estimate


@pytest.fixture
def parsed(tmp_path):
    return lambda summary, changes=(): ElementTree.parse(write_junit(tmp_path / "j.xml", summary, changes)).getroot()


@pytest.mark.parametrize("verdict", EXIT_CODES)
def test_red_exactly_when_the_exit_code_is(parsed, summary_of, verdict):
    root = parsed(summary_of(verdict=verdict, comparison=None))
    failures, errors = len(root.findall(".//failure")), len(root.findall(".//error"))
    assert (bool(failures), bool(errors)) == (EXIT_CODES[verdict] in (1, 4), verdict == "incomplete")
    assert (root.get("failures"), root.get("errors")) == (str(failures), str(errors))


def test_what_a_benchmark_lets_through_is_not_red(parsed, summary_of):
    scores = {"match": Estimate(1, 0.9, 1, 198, unscored=1)}
    root = parsed(summary_of(verdict="inconclusive", exit_code=0, errors=1, scores=scores, comparison=None))
    assert [len(root.findall(f".//{tag}")) for tag in ("failure", "error", "skipped")] == [0, 0, 2]


def test_broken_and_critical_cases_are_named(parsed, summary_of):
    changes = [Change("lost", "match", 1, 0, "cut off"), Change("won", "match", 0, 1)]
    root = parsed(summary_of(critical_failures=["vital"]), changes)
    red = {case.get("name"): case[0].get("message") for case in root.findall(".//testcase[failure]")}
    assert red.keys() == {"verdict", "match is no worse", "lost", "vital"}
    assert "cut off" in red["lost"]


def test_many_broken_cases_are_counted_not_listed(parsed, summary_of):
    root = parsed(summary_of(), [Change(str(at), "match", 1, 0) for at in range(2000)])
    assert int(root.get("tests")) < 520
    assert "and 1,500 more" in "".join(root.itertext())


def test_any_text_gives_valid_xml(parsed, summary_of, hostile):
    text = f"{hostile}\ud800\uffff"
    root = parsed(summary_of(text, critical_failures=[text]), [Change(text, text, 1, 0)])
    assert root.find(".//script") is None
    assert root.find(".//failure").text.startswith("</script><script>")


def test_an_incomplete_run_claims_no_regression(parsed, summary_of):
    root = parsed(summary_of(verdict="incomplete"), [Change("lost", "match", 1, 0)])
    assert (root.get("failures"), root.get("errors")) == ("0", "1")
