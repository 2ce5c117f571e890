"""How a judge gets from a case and its answer to a score."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, cast

from msgspec.structs import replace

from evcore.backends.chat import Chat
from evcore.backends.transcript import Transcript, text_of
from evcore.cases import Answer, Case, Message, Record, Score
from evcore.datasets.cells import column, structured
from evcore.errors import CallError, InputError, NotRecordedError
from evcore.project.prompts import Prompt, as_text, case_values
from evcore.scoring.calling import Pair
from evcore.scoring.judges.asking import Inquiry
from evcore.scoring.measure import Measure, NotApplicableError
from evcore.scoring.references import filled_text

OUTPUT_NAMES = ("output", "generated_answer")
GOLD_NAMES = ("expected", "expected_answer")
CONTEXT_COLUMNS = ("context", "contexts", "retrieval_context", "retrieved_contexts")


class Example(Record):
    """An answer whose verdict is known."""

    case: Case
    answer: Answer
    right: bool
    baseline: Answer | None = None


@dataclass(frozen=True, kw_only=True)
class Judge(Measure):
    """A measure that asks a model."""

    prompts: list[Prompt] = field(default_factory=list)
    pairwise: bool = False
    reads_baseline: bool = False
    """Whether it is given the baseline's answer to each case."""
    needs_baseline: bool = False
    embeds: bool = False
    """Whether it asks the embedding model, and not the judge's."""
    is_second: bool = False
    """Whether it is the embedding model of a score that asks a judge too."""
    judges_correctness: bool = False
    """Whether it must pass a row's gold and fail another row's."""
    junk_only: bool = False
    """Whether nobody knows what it should pass, so that it is probed only where it gates, and only with junk."""
    from_answers: Callable[[list[Pair]], Iterator[Example]] | None = None
    """Makes what it is probed with from the run's own answers."""
    examples: list[Example] = field(default_factory=list)
    """What it is probed with where neither those nor the dataset's golds suffice."""
    advice: str = ""
    """What to try where it fails its probe."""

    @property
    def source(self) -> str:
        """Its model's key in the plan."""
        return f"{self.name} (embedder)" if self.is_second else self.name

    async def grade(self, case: Case, answer: Answer, chat: Chat, baseline: Answer | None = None) -> Score:
        raise NotImplementedError

    async def complete(
        self, begun: Score | None, case: Case, answer: Answer, chat: Chat, baseline: Answer | None
    ) -> Score:
        """`begun` is what the row holds under this name, which has no value yet. Most judges start afresh."""
        try:
            self.admit(case)
        except NotApplicableError as error:
            return Score(None, str(error), applies=False)
        except InputError:  # a baseline's case was not checked before the run, and is graded as far as it can be
            pass
        return await self.grade(case, answer, chat, baseline)


@dataclass(frozen=True, kw_only=True)
class Examiner(Judge):
    """Asks one question about each answer."""

    inquiry: Inquiry

    async def grade(self, case: Case, answer: Answer, chat: Chat, baseline: Answer | None = None) -> Score:
        transcript = Transcript(chat, "judge")
        values = self._values(case, answer, baseline)
        try:
            score = self._settled(values) or await self._asked(case, values, transcript)
        except (CallError, InputError) as error:
            if isinstance(error, NotRecordedError) and answer.earlier:  # version 0.1 recorded the judge without them
                return await self.grade(
                    case, replace(answer, earlier=[]), chat, baseline and replace(baseline, earlier=[])
                )
            return Score(None, f"The judge failed: {error}", steps=transcript.steps)
        if self.scale != self.inquiry.form.bounds and score.value is not None:
            score.value = self.scale[0] + score.value * (self.scale[1] - self.scale[0])
        score.steps = transcript.steps
        return score

    def _values(self, case: Case, answer: Answer, baseline: Answer | None) -> dict[str, Any]:
        """What the template may name. None is what this case does not have."""
        history = _history(case, answer.earlier)
        # Whatever the template, "Yes please" is not judged without the offer.
        asked = (
            f"{history}\nuser: {case.input}" if answer.earlier and "history" not in self.inquiry.names else case.input
        )
        return (
            case_values(case)
            | {name: "" if (cell := column(case, name)) is None else cell for name in self.columns or ()}
            | dict.fromkeys(GOLD_NAMES, " or ".join(case.golds) or None)
            | dict.fromkeys(OUTPUT_NAMES, output_of(answer))
            | dict.fromkeys(("input", "input_query"), asked)
            | {
                "history": history or column(case, "history"),
                "context": "\n\n".join(passages_of(case, answer)),
                "tool_calls": answer.tool_calls,
            }
        )

    def _settled(self, values: dict[str, Any]) -> Score | None:
        """The score, where it takes no judge to know it."""
        return None if values["output"].strip() else Score(self.inquiry.form.bounds[0], "The answer is empty.")

    async def _asked(self, case: Case, values: dict[str, Any], transcript: Transcript) -> Score:
        return await self.inquiry.ask(values, transcript, self.name)


class Groundedness(Examiner):
    def _settled(self, values: dict[str, Any]) -> Score | None:
        if values["context"].strip():
            return super()._settled(values)
        return Score(0, "Empty retrieval: there is no passage to support the answer.", "empty retrieval")


@dataclass(frozen=True, kw_only=True)
class Rubric(Examiner):
    """Each criterion is a call of its own, so that none can be skipped and small models keep up."""

    criteria: list[str]
    literal: bool

    async def _asked(self, case: Case, values: dict[str, Any], transcript: Transcript) -> Score:
        criteria = list(dict.fromkeys(criteria_of(case, self.criteria, self.literal)))
        verdicts = await _together(
            self.inquiry.ask(values | {"criterion": each}, transcript, each) for each in criteria
        )
        met = {criterion: verdict.label == "yes" for criterion, verdict in zip(criteria, verdicts, strict=True)}
        missed = [criterion for criterion in met if not met[criterion]]
        reason = f"Not met: {'; '.join(missed)}" if missed else "Every criterion is met."
        return Score(sum(met.values()) / len(met), reason, details={"criteria": met})


class Pairwise(Examiner):
    def _values(self, case: Case, answer: Answer, baseline: Answer | None) -> dict[str, Any]:
        """The history holds only what both were told. Each answer brings its own earlier replies."""
        text = None if baseline is None or baseline.error else _with_earlier(case, baseline)
        values = super()._values(case, replace(answer, earlier=[]), baseline)
        return values | {"output": _with_earlier(case, answer), "baseline": text}

    def _settled(self, values: dict[str, Any]) -> Score | None:
        if values["baseline"] is None:
            return Score(0.5, "The baseline has no answer to this case.", "tie")
        output, baseline = values["output"].strip(), values["baseline"].strip()
        if output == baseline:
            return Score(0.5, "The two answers are the same.", "tie")
        if not output:
            return Score(0, "The answer is empty.", "loss")
        return None if baseline else Score(1, "The baseline's answer is empty.", "win")

    async def _asked(self, case: Case, values: dict[str, Any], transcript: Transcript) -> Score:
        texts = {"candidate": values["output"], "baseline": values["baseline"]}
        orders = (("candidate", "baseline"), ("baseline", "candidate"))
        verdicts = await _together(
            self.inquiry.ask(
                values | {"answer_a": texts[first], "answer_b": texts[second]},
                transcript,
                f"{self.name}, {first} first",
            )
            for first, second in orders
        )
        choices, reasons = {}, []
        for (first, second), verdict in zip(orders, verdicts, strict=True):
            choices[f"{first}_first"] = {"A": first, "B": second}.get(verdict.label or "", "tie")
            reasons.append(f"With the {first} as A: {verdict.reason}")
        agreed = choices["candidate_first"] if len(set(choices.values())) == 1 else "tie"
        value, label = {"candidate": (1, "win"), "tie": (0.5, "tie"), "baseline": (0, "loss")}[agreed]
        return Score(value, "\n".join(reasons), label, choices)


async def _together(questions: Iterable[Awaitable[Score]]) -> list[Score]:
    """Their prompts begin alike. Sent at once they stand side by side in the line, so a server reads that part once."""
    results = await asyncio.gather(*questions, return_exceptions=True)
    failures = [result for result in results if isinstance(result, BaseException)]
    if failures:
        raise min(failures, key=lambda failure: isinstance(failure, CallError))  # an outage goes before one failed call
    return cast(list[Score], results)


def passages_of(case: Case, answer: Answer) -> list[str]:
    return _items(column(case, *CONTEXT_COLUMNS)) if answer.context is None else answer.context


def criteria_of(case: Case, default: list[str], literal: bool) -> list[str]:
    """The row's own criteria, as a list or one a line, or else the judge's."""
    own = [item.strip() for item in _items(column(case, "criteria"), lines=True) if item.strip()]
    if not own and not default:
        raise NotApplicableError(
            "the rubric has no criteria. Fill the column 'criteria', or set the option of that name."
        )
    return own or (default if literal else filled_text(default, case))


def _items(cell: Any, lines: bool = False) -> list[str]:
    if cell is None:
        return []
    if isinstance(items := structured(cell), list):
        return [as_text(item) for item in items]
    return as_text(cell).splitlines() if lines else [as_text(cell)]


def output_of(answer: Answer) -> str:
    """An answer that only calls tools is judged by those calls."""
    return as_text(answer.tool_calls) if answer.tool_calls and not answer.text.strip() else answer.text


def _with_earlier(case: Case, answer: Answer) -> str:
    if not answer.earlier or not output_of(answer).strip():
        return output_of(answer)
    return _lines([*_played(case, answer.earlier), {"role": "assistant", "content": output_of(answer)}])


def _history(case: Case, replies: list[str]) -> str:
    messages = [*case.messages, *_played(case, replies)]
    return _lines(messages[:-1] if messages and text_of(messages[-1]) == case.input else messages)


def _played(case: Case, replies: list[str]) -> Iterator[Message]:
    for at, turn in enumerate(case.turns):
        yield {"role": "user", "content": turn}
        yield from ({"role": "assistant", "content": reply} for reply in replies[at : at + 1])


def _lines(messages: Iterable[Message]) -> str:
    return "\n".join(f"{message['role']}: {text_of(message)}" for message in messages)
