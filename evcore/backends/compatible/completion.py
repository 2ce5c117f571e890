"""Reading a chat completion, whole or streamed."""

import json
from typing import Any

from evcore.backends.chat import Reply
from evcore.backends.faults import PassingError
from evcore.backends.masking import Mask
from evcore.backends.server import count, text_in, total
from evcore.backends.statuses import failure, status_within
from evcore.backends.streams import Draft
from evcore.cases import Fault

_FAULTS: dict[str, Fault] = {
    "malformed_function_call": "malformed tool call",  # Gemini's, after a prefix
    "content_filter": "content filter",
    "refusal": "refused",
}
_BROKEN = ("abort", "error")


class Completion:
    def __init__(self, server: str, mask: Mask, stops_loops: bool) -> None:
        self.draft = Draft(stops_loops)
        self.about: dict[str, Any] = {}
        """What stands beside the choices: `model`, `usage` and so on."""
        self.is_streamed = False
        self._server, self._mask = server, mask
        self._finish, self._refused = "", False
        self._logprobs: Any = None
        self._last_frame: object = None

    def take(self, event: dict[str, Any]) -> bool:
        choices = event.pop("choices", None)
        if event != self._last_frame:
            self._last_frame = event
            self.about |= {name: value for name, value in event.items() if value}
        if not choices:
            return False
        choice = choices[0]
        if (finish := choice.get("finish_reason")) or choice.get("error"):
            self._end(str(finish or "").lower(), choice.get("error"))
        self.is_streamed = "delta" in choice
        if self.is_streamed:
            message = choice["delta"] or {}
        else:  # a filtered reply may have no message at all
            message, self._finish = choice.get("message", {} if self._finish else None), self._finish or "stop"
        self._logprobs = self._logprobs or choice.get("logprobs")
        if len(message) == 1 and type(said := message.get("content")) is str:  # as nearly every token comes
            return self.draft.add(said, "", None, self._finish != "")
        self._refused |= bool(message.get("refusal"))
        return self.draft.add(*_said_and_thought(message), message.get("tool_calls"), self._finish != "")

    def reply(self, done: bool, model: str) -> Reply:
        if not (self._finish or (done and self.is_streamed)):
            if not self.is_streamed:
                said = self._mask.quote(json.dumps(self.about, ensure_ascii=False))
                raise PassingError(f"the reply from {self._server} is no chat reply: {said}")
            self.draft.break_off(self._server)
        usage = self.about.get("usage") or {}
        fault = next((fault for word, fault in _FAULTS.items() if word in self._finish), None)
        return self.draft.reply(
            self._mask,
            cut_off=self._finish in ("length", "model_length"),
            fault=fault or ("refused" if self._refused else None),
            model=self._mask.clean(str(self.about.get("model") or model)),
            prompt_tokens=count(usage.get("prompt_tokens")),
            completion_tokens=count(usage.get("completion_tokens")),
            latency_ms=total(self.about.get("timings") or {}, "prompt_ms", "predicted_ms") or None,
        )

    def _end(self, finish: str, error: object) -> None:
        if error or finish in _BROKEN:
            said = json.dumps(error or finish, ensure_ascii=False)
            problem = f"{self._server} broke off its reply ({self._mask.quote(said)})"
            raise failure(problem, status_within(error), said, {})
        self._finish = finish

    @property
    def logprobs(self) -> list[tuple[str, float]]:
        """Empty where the server sent none, or in a form of its own."""
        try:
            top = self._logprobs["content"][0]["top_logprobs"]
            return [(ascii(each["token"]), float(each["logprob"])) for each in top if each["logprob"] is not None]
        except (LookupError, TypeError, ValueError):
            return []


def _said_and_thought(message: dict[str, Any]) -> tuple[str, str]:
    said = message.get("content") or message.get("refusal") or ""
    thought = text_in(message.get("reasoning_content") or message.get("reasoning"))
    if isinstance(said, str):
        return said, thought
    thoughts = (part[part["type"]] for part in said if part.get("type") in ("thinking", "reasoning"))
    texts = (part["text"] for part in said if part.get("type", "text") == "text")
    return "".join(texts), thought or "".join(map(_thought, thoughts))


def _thought(thought: Any) -> str:
    """Mistral's is a list of text parts."""
    return "".join(part.get("text", "") for part in thought) if isinstance(thought, list) else text_in(thought)
