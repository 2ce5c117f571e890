from io import StringIO

import pytest
from rich.console import Console

from evcore.reporting.terminal import print_summary, print_table
from evcore.summary import Check, Estimate


@pytest.fixture
def console():
    return Console(file=StringIO(), width=80, force_terminal=False)


def words(console):
    return [line.split() for line in console.file.getvalue().splitlines()]


def test_the_baseline_stands_beside_the_run(console, summary_of):
    print_summary(summary_of(), console)
    assert ["match", "0.800", "0.710", "-0.090", "-0.140", "to", "-0.040", "24", "6"] in words(console)
    assert ["c0", "match", "1.000", "0.000", "cut", "off"] in words(console)
    assert "REGRESSED  The model got worse." in console.file.getvalue()
    assert max(map(len, console.file.getvalue().splitlines())) <= 80


def test_the_denominator_counts_what_was_not_measured(console, summary_of):
    print_summary(summary_of(scores={"match": Estimate(1, 0.2, 1, 1, unscored=2)}, errors=1), console)
    assert "1 of 4" in console.file.getvalue()


def test_only_checks_that_did_not_pass_are_listed(console, summary_of):
    checks = [Check("held", "min_mean", 0.5, 0.7, "pass"), Check("slow", "max_row", 100, 500, "fail", 3)]
    print_summary(summary_of(checks=checks), console)
    assert ["slow", "every", "row", "≤", "100", "500.0", "3", "fail"] in words(console)
    assert "held" not in console.file.getvalue()


def test_paths_can_be_copied(console, summary_of):
    path = "/a folder  with spaces" * 8 + "/index.html"
    print_summary(summary_of(files={"page": path}), console)
    assert path in console.file.getvalue()


def test_users_text_is_not_markup(console, summary_of, hostile):
    print_summary(summary_of(hostile), console)
    print_table(console, ["[red]"], [["[/] :tada: \x1b[2J"]])
    assert not set(console.file.getvalue()) & set("\x1b\x07\x00\u202e")
    assert words(console)[-2:] == [["[red]"], ["[/]", ":tada:"]]


def test_a_listing_aligns_and_keeps_ids_whole(console):
    print_table(console, ["id", "cases", "mean"], iter([("日本", 5, 0.5), ("abcde", 120, None)]))
    print_table(console, ["id"], [["x" * 200]])
    lines = console.file.getvalue().splitlines()
    assert lines == ["id     cases   mean", "日本       5  0.500", "abcde    120", "id", "x" * 200]
