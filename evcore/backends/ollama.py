"""Ollama's own API, which shows digests and can refuse an overlong prompt. Its /v1 does neither."""

import re
from collections.abc import Mapping
from typing import Any

from evcore.backends.chat import Reply, Request
from evcore.backends.faults import RefusedError
from evcore.backends.replies import tool_calls_from
from evcore.backends.server import ModelServer, count, text_in, total
from evcore.backends.statuses import OVERLONG
from evcore.backends.streams import Draft
from evcore.cases import Message
from evcore.errors import CallError
from evcore.manifest import Fingerprint
from evcore.project.files import digest

SMALLEST_CONTEXT = 120
_SHIFT_RELOADS = (0, 30)
"""From this release on, `shift: false` loads the model anew whenever another client has called in between."""


class Ollama(ModelServer):
    description = "Ollama's own API"
    how_to_start = "Start it with `ollama serve`, set OLLAMA_HOST or --base-url, or try the demo with --mock."
    how_to_get_model = "To download it, run `ollama pull {model}`."
    _may_forbid_shift = True
    _context: int | None = None

    async def complete(self, request: Request, options: dict[str, Any]) -> Reply:
        draft, last = Draft(self.watches(options)), dict[str, Any]()
        body = self._body(request, options)

        def take(event: dict[str, Any]) -> bool:
            nonlocal last
            last, message = event, event["message"]
            thought = text_in(message.get("thinking"))
            return draft.add(message["content"], thought, message.get("tool_calls"), event.get("done", True))

        try:
            await self.http.stream(f"{self.root}/api/chat", body, take)
        except RefusedError as error:
            if not OVERLONG.search(str(error)):
                raise
            size = await self.context_size() or "the server's default number of"
            raise CallError(f"the prompt is longer than the context of {size} tokens. Raise num_ctx.") from error
        unfinished = last.get("done") is False
        if unfinished and draft.is_streamed:
            draft.break_off(self.root)
        asked, said = count(last.get("prompt_eval_count")), count(last.get("eval_count"))
        shifted = not self._may_forbid_shift and await self.outgrew_context(asked, said)
        return draft.reply(
            self.http.mask,
            cut_off=unfinished or shifted or last.get("done_reason") == "length",
            model=self.model,
            prompt_tokens=asked,
            completion_tokens=said,
            latency_ms=total(last, "eval_duration", "prompt_eval_duration") / 1e6 or None,
        )

    async def embed(self, text: str) -> object:
        body = {"model": self.model, "input": [text], "truncate": False}
        return (await self.http.post(f"{self.root}/api/embed", body))["embeddings"][0]

    async def list_models(self) -> dict[str, Fingerprint]:
        return by_name(await self.http.get(f"{self.root}/api/tags"))

    async def identify(self) -> Mapping[str, object]:
        models = await self.models()
        if not (found := await self.describe(models)):
            raise self.unknown_model(models)
        return found

    async def describe(self, models: dict[str, Fingerprint]) -> dict[str, object]:
        """Empty where the listing lacks this model."""
        listed = next((facts for name, facts in models.items() if self._is_mine(name)), None)
        if listed is None:
            return {}
        shown = await self.look_up("/api/show", {"model": self.model})
        version = (await self.look_up("/api/version")).get("version", "")
        self._may_forbid_shift = tuple(map(int, re.findall(r"\d+", version))) < _SHIFT_RELOADS
        parameters = sorted(" ".join(line.split()) for line in text_in(shown.get("parameters")).splitlines())
        return {
            **listed,
            "template": shown.get("template") and digest(shown["template"])[:12],
            "built-in system prompt": shown.get("system") and digest(shown["system"])[:12],
            "built-in parameters": ", ".join(parameters),
            "server": "ollama",
            "server version": version,
        }

    async def context_size(self) -> int | None:
        if size := self.options.get("num_ctx"):
            return count(size)
        if self._context is None:
            loaded = (await self.look_up("/api/ps", expected=False)).get("models") or []
            # A model that shares its weights with another is listed under whichever name was loaded first.
            mine = [model for model in loaded if self._is_mine(model["name"])] or loaded * (len(loaded) == 1)
            self._context = count(mine[0].get("context_length")) if mine else 0
        return self._context or None

    async def outgrew_context(self, asked: int | None, said: int | None) -> bool:
        """Ollama then makes room by forgetting the start of the question, and goes on."""
        used = (asked or 0) + (said or 0)
        return used > SMALLEST_CONTEXT and used > (await self.context_size() or used) + 1

    def _body(self, request: Request, options: dict[str, Any]) -> dict[str, Any]:
        streams = self.watches(options)
        if "max_tokens" in options:
            options["num_predict"] = options.pop("max_tokens")
        body = {
            "model": self.model,
            "messages": _messages(request.messages),
            "stream": streams,
            "truncate": False,
            "shift": False if self._may_forbid_shift else None,  # a reply that fills the context ends there
            "format": request.json_schema,
            "tools": request.tools or None,
            "think": options.pop("think", None),
            "options": options,
        }
        return {name: value for name, value in body.items() if value is not None}

    def _is_mine(self, listed: str) -> bool:
        return listed.lower() in (self.model.lower(), f"{self.model.lower()}:latest")


def by_name(tags: dict[str, Any]) -> dict[str, Fingerprint]:
    """The digest of a model that runs on a remote host is only that of a stub, so it is left out."""
    return {
        model["name"]: {
            "digest": "" if model.get("remote_host") else model.get("digest", ""),
            "size": (model.get("details") or {}).get("parameter_size", ""),
            "quantization": (model.get("details") or {}).get("quantization_level", ""),
        }
        | {name.replace("_", " "): model[name] for name in ("remote_host", "remote_model") if model.get(name)}
        for model in tags["models"] or ()
    }


def _messages(messages: list[Message]) -> list[Message]:
    """A tool's result names its tool, where OpenAI's form gives only the id of the call."""
    tools: dict[object, str] = {}
    converted = []
    for message in messages:
        tools |= {call.get("id"): call.get("function", call)["name"] for call in message.get("tool_calls") or ()}
        name = message["role"] == "tool" and (message.get("name") or tools.get(message.get("tool_call_id")))
        converted.append({"tool_name": name} | _message(message) if name else _message(message))
    return converted


def _message(message: Message) -> Message:
    content = message.get("content") or ""
    if isinstance(content, str) and "tool_calls" not in message:
        return message
    parts: list[dict[str, Any]] = [{"text": content}] if isinstance(content, str) else content
    calls = tool_calls_from(message.get("tool_calls"))
    return message | {
        "content": "\n".join(part["text"] for part in parts if "text" in part),
        "images": [_base64(part["image_url"]["url"]) for part in parts if "image_url" in part],
        "tool_calls": [{"function": {"name": call.name, "arguments": call.arguments}} for call in calls],
    }


def _base64(url: str) -> str:
    if not url.startswith("data:"):
        raise CallError("Ollama does not fetch images. Put the image into the dataset as a data: URL.")
    return url.partition(",")[2]
