import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evcore import Answer, Case
from evcore.benchmark import ScorerSpec
from evcore.errors import InputError
from evcore.scoring.builtin import maths
from evcore.scoring.instructions import INSTRUCTIONS
from evcore.scoring.scorers import build_scorer
from evcore.text.algebra import equal_formulas
from evcore.text.choices import chosen_letter

CHOICE = "basic::regex_parser_multiple_choice_answer"


def case(**columns):
    return Case("1", "", columns=columns)


@pytest.mark.parametrize(
    ("scorer_id", "gold", "reply", "options", "value"),
    [
        ("basic::equality", "Paris", "Paris", {}, 1),
        ("basic::equality", "Paris", "Paris.", {}, 0),
        ("basic::equality", ["a", "b"], "b", {}, 1),
        ("basic::equality", ["a", "b"], '["a", "b"]', {}, 1),
        ("basic::equality", ["a", "b"], '["a", "c"]', {}, 0),
        ("contains", None, "in 30 days", {"value": 30}, 1),
        ("contains", None, "in 30 days", {"value": ["days", 31], "all": True}, 0),
        ("basic::subset_of", "5", "It is 25", {}, 1),
        ("basic::subset_of", "Paris", "paris", {}, 0),
        ("basic::subset_of", ["", "x"], "y", {}, 0),
        ("basic::subset_of", " ", "a b", {}, None),
        ("match", None, "anything", {}, None),
        ("contains", "REFUND", "refunds", {}, 1),
        ("contains", "REFUND", "refunds", {"ignore_case": False}, 0),
        ("contains", None, "x and y", {"value": ["x", "z"]}, 1),
        ("contains", None, "x and y", {"value": ["x", "z"], "all": True}, 0),
        ("regex", r"^\d{3}$", "123", {}, 1),
        ("regex", None, "abc", {"pattern": "B", "ignore_case": True}, 1),
        ("basic::docvqa", '["the Red Cross", "ICRC"]', "red cross.", {}, 1),
        ("basic::docvqa", ["2"], "Two", {}, 1),
        ("basic::docvqa", "$1,200.50", "1200.50", {}, 1),
        ("basic::docvqa", "U.S.A.", "usa", {}, 1),
        ("basic::docvqa", '["5"]', "-5", {}, 0),
        ("basic::docvqa", "1.5", "15", {}, 0),
        ("basic::docvqa", "A", "", {}, 0),
    ],
)
def test_values(score, scorer_id, gold, reply, options, value):
    assert score(scorer_id, gold, reply, **options).value == value


@pytest.mark.parametrize(
    ("scorer_id", "row", "options", "message"),
    [
        ("contains", case(), {}, "nothing to look for"),
        ("regex", Case("1", "", "("), {}, "not a regular expression"),
        (CHOICE, Case("1", "", "Paris"), {}, "not a letter"),
        ("json_schema", case(), {}, "needs a JSON Schema"),
        ("json_schema", case(schema={"type": "text"}), {}, "not valid"),
        ("basic::ifeval", case(), {}, "instruction_id_list"),
        ("basic::ifeval", case(instruction_id_list=["punctuation:no_coma"]), {}, "'punctuation:no_comma'"),
        ("basic::ifeval", case(instruction_id_list=["keywords:existence"]), {}, "needs the option 'keywords'"),
        ("retrieval_recall", case(expected_sources="[]"), {}, "expected_sources"),
        ("retrieval_recall", case(), {}, "expected_sources"),
    ],
)
def test_unusable_rows_are_refused_before_any_call(scorer_id, row, options, message):
    with pytest.raises(InputError, match=message):
        build_scorer(ScorerSpec(id=scorer_id, **options)).check(row)


def test_anls_stands_beside_docvqa(score_all):
    scores = score_all("basic::docvqa", [("abcd", "ABCD"), ("abcd", "abcx"), ("abcd", "abxx")])
    figures = build_scorer(ScorerSpec(id="basic::docvqa")).aggregate(scores)
    assert figures == pytest.approx({"accuracy": 1 / 3, "num_correct": 1, "num_total": 3, "anls": 1.75 / 3})


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("B", "B"), ("(B)", "B"), ("b", "B"), ("B. Paris", "B"), ("**J**", "J"), ("Answer: (B)", "B"),
        ("ANSWER: $H$", "H"), ("**Answer:** C) Rome", "C"), ("The correct answer is **option E**.", "E"),
        (r"The final answer is $\boxed{\text{D}}$", "D"), (r"So \boxed{F}.", "F"), ("It must be (G).", "G"),
        ("The answer is A because it fits.", "A"), ("Answer: I think it is (C).", "C"), ("Answer: I", "I"),
        ("The answer is a hard one.", None), ("Answer: Because", None), ("The answer is (A) or (B).", None),
        ("The answer is (A). Wait, that is off. The answer is (C).", "C"), ("Answer: A\nSo the answer is C.", "C"),
        ("The answer is (B).\n\nQuestion: Next?\nAnswer: D", "B"), ("A. no\nB. no\nC. yes\n\nC", "C"),
        ("A is wrong, and D is correct.", "D"), ('{"answer": "B"}', "B"), ("答案：Ｃ", "C"), ("答案是B。", "B"),
        ("Respuesta: D", "D"), ("La réponse est E.", "E"), ("Antwort: A", "A"), ("Ответ: B", "B"), ("정답: C", "C"),
        ("الإجابة: ب", "B"), ("उत्तर: D", "D"), ("A dog barks.", None), ("", None),
        ("The capital of France is:\n\nB. Paris", "B"), ("I think it is B.", "B"), ("It's B", "B"),
        ("My choice: B", "B"), ("A) London - wrong\nB) Paris - correct\nC) Rome - incorrect", "B"),
        ("The answer is B. A common wrong answer is C.", "B"), ("Answer: A, B and C", None), ("It is A or B.", None),
        ("The incorrect answer is A", None), ("Answer: B, A and C are wrong.", "B"), ("A. London\nB. Paris", None),
        ("The answer is A. Wait, no: it is B.", "B"),
    ],
)  # fmt: skip
def test_chosen_letter(reply, letter):
    assert chosen_letter(reply) == letter


def test_multiple_choice_agrees_with_mmlu_pro(score_all, published):
    rows = published("mcq")
    scores = score_all(CHOICE, [(row["expected_answer"], row["generated_answer"]) for row in rows])
    assert sum(each.value == row["correct"] for each, row in zip(scores, rows, strict=True)) / len(rows) >= 0.99


def test_maths(score_all):
    rows = [
        (r"\frac{1}{2}", r"So $\boxed{0.5}$.", 1),
        (r"$2\sqrt{2}$", r"\sqrt{8}", 1),
        (r"Add them to get $\boxed{x^2+2x+1}$.", r"The final answer is $\boxed{(x+1)^2}$", 1),
        ("$18", "She makes 18 dollars.", 1),
        ("1,000", "1000", 1),
        ("12345", "The answer is 12346", 0),
        ("0.0000001", "0.0000002", 0),
        ("2", r"\boxed{2\sqrt{3}}", 0),
        ("5", "I don't know.", 0),
        ("5", "", 0),
        ("-5", "The answer is −5", 1),
        ("5", "The answer is −5", 0),
        ("18", "The answer is **18**. It took 3 steps.", 1),
        ("3", r"\boxed{2} wait, wrong. \boxed{3}", 1),
        ("2", r"\boxed{2} wait, wrong. \boxed{3}", 0),
        ("2, 3", r"The roots are $\boxed{2}$ and $\boxed{3}$.", 1),
        ("2", "The answer is 2√2", 0),
        (r"2\sqrt{2}", "The answer is 2√2", 1),
        ("√8", "The answer is 2*sqrt(2).", 1),
        (r"2\pi", "It is 2π, as expected.", 1),
        ("1.75", "The answer is 1 3/4.", 1),
        ("1.75", "So x = 1 3/4", 1),
        ("0.75", "The answer is 1 3/4.", 0),
        ("2x+y-5=0", "The line is 2x + y - 5 = 0", 1),
        ("2x+y-5=0", "The line is y = -2x + 5.", 1),
        ("2x+y-5=0", "The line is 2x + y - 6 = 0", 0),
        ("0", "The line is 2x + y - 5 = 0", 0),
        ("x^2+2x+1", "It expands to x² + 2x + 1, a square.", 1),
        ("1", "The answer is x + 1", 0),
        ("7", "The answer is 3 + 4", 1),
        ("1/3", "0.333333", 1),
        ("(2,3)", "The point is (2, 3).", 1),
        ("5", "The answer is not 5.", 0),
    ]
    scores = score_all("basic::regex_parser_math_response", [row[:2] for row in rows])
    assert [each.value for each in scores] == [row[2] for row in rows]


FORMULAS = [
    (r"\frac{x + 3}{2}", r"\frac{x}{2} + \frac{3}{2}", True), (r"\frac{x + 3}{2}", r"\dfrac{x + 4}{2}", False),
    (r"2\sqrt{3}", r"\sqrt{12}", True), (r"2\sqrt3", "3.46", False), (r"\frac{3\pi}{4}", r"\frac{3}{4}\pi", True),
    ("x^2+5x+6", "(x + 2)(x + 3)", True), ("x^2+5x+6", "(x - 2)(x - 3)", False), ("3+4i", "4i + 3", True),
    ("y=2x+3", "2x - y + 3 = 0", True), ("z=y", "z = -z + 2x", False), (r"x=\sqrt{2}", r"\frac{2}{\sqrt{2}}", True),
    (r"\left(1,\frac{1}{2}\right)", "(1, 0.5)", True), ("(1,2)", "(2, 1)", False),
    (r"[0,\infty)", r"(0, \infty)", False), (r"\text{east}", r"\text{east}", True), (r"30^\circ", "30", True),
    # math-verify rounds these, reads them in a way of its own, or solves them.
    (r"\sqrt{2}", "1.414214", None), (r"2\frac{1}{2}", r"\sqrt{1}", None), ("3(5)", "15", None),
    ("10^{20}+1", "10^{20}", None), ("1/2x", r"\frac{x}{2}", None),
    ("5m", "5", None), ("x+3", r"\sqrt{(x+3)^2}", None), ("x^2=-1", "x^2=-2", None), ("(1,000, 2)", "(1, 0, 2)", None),
    ("x=1", "y=1", None), ("9^{9^{9^{9}}}", "1", None), ("(" * 99 + "1", "1", None), (r"\frac{x}{0}", "1", None),
]  # fmt: skip


@pytest.mark.parametrize(("gold", "given", "equal"), FORMULAS)
def test_a_simple_formula_is_settled_by_its_value(gold, given, equal):
    settled = maths._plainly(Case("1", "", gold), Answer(rf"As $1 + 1 = 2$, the answer is $\boxed{{{given}}}$."))
    assert (settled and settled.value) == equal


@pytest.mark.slow
@pytest.mark.parametrize("frame", [r"So $x = 7$, and \[\boxed{@}\] it is.", "From 3 + 4, the answer is $@$.", "$@$"])
def test_math_verify_settles_them_alike(monkeypatch, frame):
    formulas = sorted({text for *texts, equal in FORMULAS if equal is not None for text in texts})
    pairs = [(Case("1", "", gold), Answer(frame.replace("@", given))) for gold in formulas for given in formulas]
    settled = [(pair, score.value) for pair in pairs if (score := maths._plainly(*pair))]
    monkeypatch.setattr(maths, "_by_value", lambda *_: None)
    assert len(settled) > 300
    assert [pair for pair, value in settled if maths.math_response(*pair).value != value] == []


@pytest.mark.parametrize(
    "given",
    ["9^9^9^9", "9^{9^{9^9}}", "(" * 5000 + "1" + ")" * 5000, "1" + " " * 10**6 + "1"],
    ids=["tower", "braced tower", "brackets", "spaces"],
)
def test_a_formula_of_hostile_size_is_left_to_the_guarded_process(given):
    assert equal_formulas("2", given) is None


def test_plain_numbers_need_no_process_for_algebra(score_all, monkeypatch):
    monkeypatch.setattr("evcore.scoring.guard.Guard.score", lambda *_: pytest.fail("it was asked"))
    rows = [("18", "She makes 9 * 2 = $18."), (r"\frac{1}{2}", r"Let $x = 1$. So $\boxed{0.5}$."), ("7", "A: 7.5")]
    assert [each.value for each in score_all("basic::regex_parser_math_response", rows)] == [1, 1, 0]


@pytest.mark.parametrize("reply", ["The answer is not B.", "It can't be option B.", "(B) is wrong."])
def test_a_letter_that_is_denied_is_not_chosen(reply):
    assert chosen_letter(reply) is None


def test_ifeval_reads_cells_of_a_table(score):
    row = case(
        instruction_id_list="['punctuation:no_comma', 'length_constraints:number_words']",
        kwargs='[{"num_words": null}, {"relation": "at least", "num_words": 3.0, "keyword": null}]',
    )
    result = score("basic::ifeval", row, "Sure, here:\none two three")
    assert (result.value, result.reason) == (0.5, "not followed: punctuation:no_comma")
    assert result.details["loose"] == [True, True]
    assert score("basic::ifeval", row, " ").value == 0


def test_ifeval_agrees_with_its_checker(score_all, published):
    rows = published("ifeval")
    assert {kind for row in rows for kind in row["instruction_id_list"]} == INSTRUCTIONS.keys()
    scores = score_all("basic::ifeval", [(case(**row), row["generated_answer"]) for row in rows])
    for mode in ("strict", "loose"):
        assert sum(each.details[mode] == row[mode] for each, row in zip(scores, rows, strict=True)) / len(rows) >= 0.99
    figures = build_scorer(ScorerSpec(id="basic::ifeval")).aggregate(scores)
    names = ("prompt_strict", "instruction_strict", "prompt_loose", "instruction_loose")
    assert [figures[name] for name in names] == pytest.approx([0.7708, 0.8369, 0.7967, 0.8561], abs=0.005)


def test_json_schema(score_all):
    schema = {"$defs": {"n": {"type": "integer"}}, "properties": {"age": {"$ref": "#/$defs/n"}}, "required": ["age"]}
    replies = ['{"age": 3}', '```json\n{"age": 3}\n```', '{"age": "3"}', "{}", "three", "[" * 100_000]
    scores = score_all("json_schema", [(case(json_schema=json.dumps(schema)), reply) for reply in replies])
    assert [each.value for each in scores] == [1, 1, 0, 0, 0, 0]
    assert scores[2].reason.startswith("$.age")


def test_json_schema_checks_formats(score_all):
    right_and_wrong = {
        "email": ("jo@example.org", "jo@"),
        "date": ("2026-03-01", "1 March"),
        "date-time": ("2026-02-28T10:00:00Z", "2026-02-30T10:00:00Z"),
        "duration": ("P1DT2H", "PT"),
        "hostname": ("a-b.example.org", "a b"),
        "uuid": ("123e4567-e89b-12d3-a456-426614174000", "123"),
    }
    pairs = [
        (case(json_schema=json.dumps({"format": name})), json.dumps(text))
        for name, texts in right_and_wrong.items()
        for text in texts
    ]
    assert [each.value for each in score_all("json_schema", pairs)] == [1, 0] * len(right_and_wrong)


@pytest.mark.parametrize("keyword", ["$ref", "$dynamicRef"])
def test_a_remote_reference_is_never_fetched(score, keyword):
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        result = score("json_schema", case(schema={keyword: f"http://127.0.0.1:{server.server_port}/s.json"}), "{}")
        server.shutdown()
    assert result.value is None
    assert asked == []


@pytest.mark.parametrize(
    ("wanted", "answer", "value"),
    [
        (["a.md", "b.md"], Answer(sources=["b.md", "c.md"]), 0.5),
        ("a.md, b.md", Answer(sources=["docs/a.md#2", "b.md"]), 1),
        ("doc1", Answer(sources=["doc10"], context=["see doc1"]), 0),
        ("[1, 2]", Answer(sources=["1", "2"]), 1),
        ("within 30 days, by card|free shipping", Answer(context=["Refunds come Within 30 days, by card."]), 0.5),
    ],
)
def test_retrieval_recall(score, wanted, answer, value):
    assert score("retrieval_recall", case(expected_sources=wanted), answer).value == value


@pytest.mark.parametrize("context", [None, [], [" "]])
def test_empty_retrieval_is_zero_and_says_so(score, context):
    result = score("retrieval_recall", case(expected_sources="a.md"), Answer("Refunds take 90 days.", context=context))
    assert result.value == 0
    assert "empty retrieval" in result.reason


letters = st.sampled_from("ABCDEFGHIJ")


@given(
    letters,
    letters,
    st.sampled_from(["", "Option {} looks tempting. ", "({}) does not fit.\n", "Answer: {}\nWait, actually no.\n"]),
    st.sampled_from(["Answer: {}", "The answer is {}.", "The correct option is {}", "I would choose {}."]),
    st.sampled_from(["{}", "({})", "**{}**", r"$\boxed{{{}}}$"]),
)
def test_the_marked_letter_wins_over_the_working(letter, other, working, mark, wrapping):
    assert chosen_letter(working.format(other) + mark.format(wrapping.format(letter))) == letter


@given(
    st.lists(st.sampled_from([*"ABJKaj()*:.\n {}", "answer is ", r"\boxed{", " or "]) | st.characters()).map("".join)
)
def test_any_reply_gives_a_letter_or_none(reply):
    assert chosen_letter(reply) in (None, *"ABCDEFGHIJ")
