import re

import pytest

from evcore.project.folders import TEMPLATE
from evcore.text.contradictions import contradiction
from evcore.text.golds import mismatch

ROWS = re.findall(r"(?m)^\| `([^`]+)`(?: \((.+?)\))? \| (`.+`) \| (`.+`) \|$", (TEMPLATE / "docs/match.md").read_text())


@pytest.mark.parametrize(("gold", "question", "right", "wrong"), ROWS)
def test_the_pages_examples_hold(gold, question, right, wrong):
    right, wrong = (re.findall("`([^`]+)`", cell) for cell in (right, wrong))
    assert [reply for reply in right + wrong if mismatch([gold], reply, question) is None] == right


SIMILAR = (TEMPLATE / "docs/scorers.md").read_text().partition("### similar")[2]
FACTS = re.findall(r"(?m)^\| `([^`]+\.)` \| (`.+`) \| (`.+`) \|$", SIMILAR)


def test_the_table_of_contradictions():
    assert len(FACTS) == 4
    for other, *cells in FACTS:
        found = [{bool(contradiction(other, reply)) for reply in re.findall("`([^`]+)`", cell)} for cell in cells]
        assert found == [{False}, {True}]
