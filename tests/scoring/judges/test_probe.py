import asyncio
import re
from itertools import chain, cycle

import pytest

from evcore.benchmark import ScorerSpec
from evcore.cases import Answer, Case
from evcore.errors import CallError, NotRecordedError, UnreachableError
from evcore.scoring.judges import probe as probing
from evcore.scoring.judges.catalog import build_judge
from evcore.scoring.judges.probe import choose, examples

SUMS = [Case(str(n), f"What is {n} plus 100?", str(n + 100)) for n in range(40)]


def judge(kind, **options):
    return build_judge(ScorerSpec(id=f"llm-as-judge::{kind}", **options))


def probe(judge, cases, chat, replies=()):
    cases = list(cases)
    answers = [(case, Answer(reply)) for case, reply in zip(cases, replies, strict=False)]
    return probing.probe(judge, choose(judge, answers, cases), chat)


def shown(tag, prompt):
    return re.search(f"<{tag}>(.*)</{tag}>", prompt)[1]


def careful(prompt):
    return {"score": 5 if shown("expected", prompt) == shown("output", prompt) else 1}


def test_a_careful_judge_passes_on_twelve_calls_that_never_vary(model):
    first, second = model(careful), model(careful)
    assert [asyncio.run(probe(judge("base"), iter(SUMS), chat)) for chat in (first, second)] == [None, None]
    assert len(set(first.prompts)) == 12
    assert first.prompts == second.prompts


@pytest.mark.parametrize(
    ("replies", "why"),
    [
        (["Score: 5"], "passed 6 of 6 wrong answers"),
        (["Score: 1"], "failed 6 of 6 right"),
        (["Score: 5"] * 6 + [careful], "passed 3 of 6 wrong"),
        (["Hello"], "12 of 12 probe answers unscored"),
        ([CallError("status 500")], "status 500"),
    ],
)
def test_a_poor_judge_is_told_why(model, replies, why):
    assert why in asyncio.run(probe(judge("base"), SUMS, model(*replies)))


def test_two_slips_are_forgiven(model):
    assert asyncio.run(probe(judge("base"), SUMS, model("Score: 1", "Score: 5", careful))) is None


def worked(number):
    return f"Let me take this step by step, with all the care that it deserves. It comes to {number}."


def reads(prompt):
    return {"score": 5 if re.search(rf"\b{shown('expected', prompt)}\b", shown("output", prompt)) else 1}


RIGHT, WRONG = [worked(case.expected) for case in SUMS], [worked(900 + n) for n in range(40)]


@pytest.mark.parametrize("replies", [RIGHT, WRONG, RIGHT[:20] + WRONG[20:], RIGHT[:1]])
def test_a_judge_that_passes_every_long_answer_is_found_out(model, replies):
    def lazy(prompt):
        return {"score": 5} if len(shown("output", prompt)) > 20 else reads(prompt)

    sound = model(reads)
    assert asyncio.run(probe(judge("base"), SUMS, sound, replies)) is None
    assert len(sound.requests) == 12
    assert asyncio.run(probe(judge("base"), SUMS, model(lazy))) is None
    if len(replies) > 1:
        assert "try the scorer llm-as-judge::same" in asyncio.run(probe(judge("base"), SUMS, model(lazy), replies))


def test_a_judge_that_fails_every_long_answer_is_found_out(model):
    assert "failed 6 of 6 right" in asyncio.run(probe(judge("base"), SUMS, model(careful), RIGHT))


def test_a_judge_that_passes_half_of_the_wrong_answers_gets_more_to_grade(model):
    wrong = cycle([5, 1, 1, 1, 1, 5, 5, 1, 5, 5, 5, 1])
    chat = model(lambda prompt: {"score": 5 if reads(prompt)["score"] == 5 else next(wrong)})
    assert "of 18 wrong" in asyncio.run(probe(judge("base"), SUMS, chat, RIGHT))


def test_right_answers_do_not_make_up_for_passing_wrong_ones(model):
    wrong = chain([5] * 5, cycle([1]))
    chat = model(lambda prompt: {"score": 5 if reads(prompt)["score"] == 5 else next(wrong)})
    assert "passed 5 of 18 wrong answers and failed 0" in asyncio.run(probe(judge("base"), SUMS, chat, RIGHT))


def test_a_paraphrase_that_match_misses_is_never_called_wrong():
    cases = [Case("1", "Where is it?", "beneath the liver"), Case("2", "How far?", "2.187"), Case("3", "Who?", "Ann")]
    answers = list(zip(cases, map(Answer, ["Just below that organ.", "About 2.19", "Ann"]), strict=True))
    for example in choose(judge("same"), answers, cases).examples:
        assert example.right or (example.case, example.answer) not in answers


@pytest.mark.parametrize("kind", ["relevance", "groundedness", "rubric", "base"])
def test_judges_without_a_gold_are_probed_on_the_runs_answers_too(model, kind):
    topics = ["volcanoes", "harbours", "violins", "glaciers", "orchards", "lanterns"]
    replies = [f"{topic} " + " ".join(f"{letter}{topic}" for letter in "abcdefgh") for topic in topics]
    answers = [(Case(t, f"Why {t}?"), Answer(reply, context=[reply])) for t, reply in zip(topics, replies, strict=True)]
    known = choose(judge(kind), answers, []).examples[:12]
    assert [example.answer.text in replies for example in known if not example.right] == [True] * 6


def test_a_recording_of_the_probe_on_bare_golds_still_replays(model):
    def recorded(prompt):
        if len(shown("output", prompt)) > 20:
            raise NotRecordedError("not recorded")
        return reads(prompt)

    assert asyncio.run(probe(judge("base"), SUMS, model(recorded), RIGHT)) is None
    assert "--record" in asyncio.run(probe(judge("base"), SUMS, model(NotRecordedError("not recorded")), RIGHT))


def test_a_server_that_is_down_is_no_verdict_on_the_judge(model):
    with pytest.raises(UnreachableError):
        asyncio.run(probe(judge("base"), SUMS, model(UnreachableError("down"))))


def test_pairwise_must_not_go_by_position(model):
    def compare(prompt):
        return {"verdict": "A" if shown("answer_a", prompt) == shown("expected", prompt) else "B"}

    assert asyncio.run(probe(judge("pairwise"), SUMS, model(compare))) is None
    assert "cannot tell" in asyncio.run(probe(judge("pairwise"), SUMS, model({"verdict": "A"})))


@pytest.mark.parametrize(
    ("gold", "other"), [("Paris", "paris."), ("Paris", "Paris, France"), ("1,000", "1000.0"), (["UK", "GB"], "GB")]
)
def test_another_spelling_of_the_gold_is_not_called_wrong(gold, other):
    cases = [Case("1", "a", gold), Case("2", "b", other), Case("3", "c", "Rome")]
    assert [e.answer.text for e in examples(judge("same"), cases, 6) if e.case.id == "1" and not e.right] == ["Rome"]


def test_another_gold_of_the_same_question_is_not_called_wrong():
    cases = [Case("1", "A colour?", "red"), Case("2", "A colour?", "blue"), Case("3", "A city?", "Rome")]
    assert [e.answer.text for e in examples(judge("same"), cases, 6) if not e.right] == ["Rome", "Rome", "red"]


@pytest.mark.parametrize(
    ("kind", "cases"),
    [
        ("base", [Case("1", "Hi")]),
        ("same", [Case("1", "a", "yes"), Case("2", "b", "yes")]),
        ("rubric", SUMS),
        ("groundedness", SUMS),
        ("relevance", SUMS),
    ],
)
def test_built_in_examples_serve_where_golds_cannot(kind, cases):
    made = examples(judge(kind), cases, 4)
    assert [example.right for example in made] == [True, False, True, False]
    assert all(example.case not in cases for example in made)


@pytest.mark.parametrize("kind", ["custom", "verbatim"])
def test_a_judge_without_gold_or_examples_must_fail_junk(model, kind):
    def objection(reply, **options):
        return asyncio.run(probe(judge(kind, template="Is {output} polite?", **options), SUMS, model(reply), ["Hi"]))

    assert objection("Score: 1") is None
    assert re.search(r"passed 12 of 12 wrong answers\. .*`examples: \[\]`", objection("Score: 5"))
    assert objection("Score: 5", examples=[]) is None
    assert objection(NotRecordedError("as by version 0.1")) is None


def test_a_custom_judge_that_sees_the_gold_is_probed_unless_it_opts_out(model):
    template = "Does {output} match {expected}?"
    assert "'examples'" in asyncio.run(probe(judge("custom", template=template), SUMS, model("Score: 5")))
    assert examples(judge("custom", template=template, examples=[]), SUMS, 12) == []


def test_own_examples_are_used_and_passing_everything_fails_them(model):
    rows = [{"output": f"Thanks {n}", "right": True} for n in range(20)] + [{"output": "Go away", "right": False}]
    tone = judge("custom", template="Is {output} polite?", examples=rows)
    assert asyncio.run(probe(tone, SUMS, model(lambda prompt: f"Score: {1 + 4 * ('Thanks' in prompt)}"))) is None
    assert "passed 1 of 1 wrong" in asyncio.run(probe(tone, SUMS, model("Score: 5")))
