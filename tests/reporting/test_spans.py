import io
import json

from rich.console import Console

from evcore.cases import Answer, Case, Row, Score, Step
from evcore.reporting.spans import trace_tree, write_spans

ASKED = Step("llm", "answer", "question", "reply", 10, 20, {"model": "small", "latency_ms": 1.2345})
JUDGED = Step("judge", "grade", "reply", "", 30, 40, error="status 500")


def spans_of(run):
    return [json.loads(line) for line in write_spans(run).read_text().splitlines()]


def printed(rows):
    console = Console(file=io.StringIO(), width=400)
    console.print(trace_tree(rows))
    return console.file.getvalue()


def test_a_lone_step_is_its_own_root(run_of):
    (span,) = spans_of(run_of([(Answer("reply", steps=[ASKED]), {}), (Answer("made elsewhere"), {})]))
    assert (len(span.pop("trace_id")), len(span.pop("span_id"))) == (32, 16)
    core = {"kind": "llm", "statement": "answer", "input": "question", "output": "reply"}
    attributes = core | ASKED.figures | {"run_id": "run0", "case_id": "c0", "repeat": 0}
    assert span == {"name": "llm", "start_time_unix_nano": 10, "end_time_unix_nano": 20, "attributes": attributes}


def test_the_steps_of_answer_and_scores_hang_under_one_root(run_of):
    root, *steps = spans_of(run_of([(Answer("final", steps=[ASKED]), {"match": Score(None, steps=[JUDGED])})]))
    assert (root["attributes"]["input"], root["attributes"]["output"]) == ("question 0", "final")
    assert (root["start_time_unix_nano"], root["end_time_unix_nano"]) == (10, 40)
    assert [(span["name"], span["attributes"].get("error")) for span in steps] == [
        ("llm", None),
        ("judge", "status 500"),
    ]
    assert {(span["trace_id"], span["parent_span_id"]) for span in steps} == {(root["trace_id"], root["span_id"])}


def test_ids_are_stable_and_differ_by_run_case_repeat_and_step(run_of):
    first, second = (run_of([(Answer(steps=[ASKED, ASKED]), {})] * 4, repeats=2) for _ in range(2))
    assert spans_of(first) == spans_of(first)
    spans = spans_of(first) + spans_of(second)
    assert len({span["trace_id"] for span in spans}) == 8
    assert len({span["span_id"] for span in spans}) == 24


def test_the_tree_shows_each_repeat_with_its_steps_and_scores():
    case = Case("c0", "question", "yes")
    judged = Row(case, 0, Answer("reply", steps=[ASKED]), {"judge": Score(None, "no verdict", steps=[JUDGED])})
    text = printed([judged, Row(case, 1, Answer(error="timed out"))])
    parts = ["repeat 1", "llm: answer", "latency_ms 1.23", "judge: unscored", "status 500", "repeat 2", "timed out"]
    assert sorted(parts, key=text.index) == parts


def test_users_text_stays_text_in_the_tree(hostile):
    step = Step("tool", hostile, hostile, hostile, 0, 1, {"tool": hostile}, hostile)
    text = printed([Row(Case(hostile, hostile), 0, Answer(hostile, steps=[step]), {hostile: Score(1, hostile)})])
    assert text.count("[bold red]x[/]") == 10
    assert "\x1b" not in text
