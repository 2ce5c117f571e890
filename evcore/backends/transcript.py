"""The calls and other steps made for one case, kept so that they can become its trace."""

import time
from itertools import groupby
from typing import Any, Literal, TypeVar

import msgspec

from evcore.backends.chat import Chat, Reply, Request
from evcore.cases import Answer, Message, Step
from evcore.errors import CallError
from evcore.project.prompts import as_text

Amount = TypeVar("Amount", int, float)
_REPEATED = "[as in the steps before]"
_ROLES = {"[system]", "[user]", "[assistant]", "[tool]"}
_SHORT = 200


class Transcript:
    def __init__(self, chat: Chat, kind: Literal["llm", "judge"] = "llm") -> None:
        self.chat = chat
        self.kind = kind
        self.steps: list[Step] = []
        self.replies: list[Reply] = []

    async def ask(self, request: Request, statement: str) -> Reply:
        started = time.time_ns()
        try:
            reply = await self.chat(request)
        except CallError as error:
            asked = self._news(request)
            self.steps.append(Step(self.kind, statement, asked, "", started, time.time_ns(), error=str(error)))
            raise
        said = reply.raw or reply.text or (as_text(reply.tool_calls) if reply.tool_calls else "")
        ended = time.time_ns()
        if reply.latency_ms:  # the wait for a free slot is no part of the step
            started = max(started, ended - int(reply.latency_ms * 1e6))
        self.steps.append(Step(self.kind, statement, self._news(request), said, started, ended, _figures(reply)))
        self.replies.append(reply)
        return reply

    def answer(self, **overrides: Any) -> Answer:
        """The last reply as the answer, with the cost of all of them."""
        last = self.replies[-1]
        answer = Answer(
            last.text,
            context=last.context,
            sources=last.sources,
            reasoning=last.reasoning,
            cut_off=last.cut_off,
            fault=last.fault,
            model_calls=len(self.replies),
            replay=last.replay and "exact",
            steps=self.steps,
        )
        for reply in self.replies:
            answer.tool_calls += reply.tool_calls
            answer.latency_ms = _plus(answer.latency_ms, reply.latency_ms)
            answer.latency_inferred |= reply.latency_inferred
            answer.prompt_tokens = _plus(answer.prompt_tokens, reply.prompt_tokens)
            answer.completion_tokens = _plus(answer.completion_tokens, reply.completion_tokens)
            if last.replay and reply.replay == "nearest":
                answer.replay = "nearest"
        if last.more:
            own = msgspec.convert(last.more, Answer)
            overrides |= {name: getattr(own, name) for name in last.more} | {"steps": self.steps + own.steps}
        return msgspec.structs.replace(answer, **overrides)

    def _news(self, request: Request) -> str:
        """The request as text. Each turn sends all those before it again, so what earlier calls show is left out."""
        asked = _shown(request.messages)
        calls = [step for step in self.steps if step.kind == self.kind]
        if not calls:
            return asked
        seen = {line for step in calls for text in (step.input, step.output) for line in text.split("\n")}
        seen |= {"", *_ROLES}
        *lines, last = asked.split("\n")
        news = []
        for old, run in groupby(lines, seen.__contains__):
            passage = list(run)
            if old and sum(map(len, passage)) > _SHORT:
                passage = [_REPEATED, *(passage[-2:] if passage[-1] in _ROLES else ())]
            news += passage
        return "\n".join([*news, last])


def text_of(message: Message) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "[image]") for part in content)


def _shown(messages: list[Message]) -> str:
    if len(messages) == 1:
        return text_of(messages[0])
    return "\n\n".join(f"[{message['role']}]\n{text_of(message)}" for message in messages)


def _figures(reply: Reply) -> dict[str, str | int | float | bool]:
    figures: dict[str, str | int | float | None] = {
        "model": reply.model,
        "latency_ms": reply.latency_ms,
        "prompt_tokens": reply.prompt_tokens,
        "completion_tokens": reply.completion_tokens,
        "replay": reply.replay,
    }
    return {name: value for name, value in figures.items() if value is not None}


def _plus(total: Amount | None, more: Amount | None) -> Amount | None:
    """None is "not known"."""
    return total if more is None else more + (total or 0)
