"""The ways to put each part of a request to a server, best first. Where one is refused, the next is tried."""

import re
from typing import Any, NamedTuple

from evcore.backends.caches import LITELLM_HIT
from evcore.backends.chat import Request
from evcore.backends.compatible.kinds import ServerKind
from evcore.backends.compatible.tool_names import renamed
from evcore.project.files import digest


class Way(NamedTuple):
    fields: dict[str, Any]
    note: str = ""
    """What the run must say where this way is taken."""
    blame: str = ""
    """The words by which a refusal points at it, where they are not the names of its fields."""

    def is_blamed_by(self, refusal: str) -> bool:
        return bool(re.search(self.blame or rf"\b(?:{'|'.join(map(re.escape, self.fields))})\b", refusal))


Ways = dict[str, list[Way]]

_STREAMED = [
    Way({"stream": True, "stream_options": {"include_usage": True}}, blame=r"(?i)\bstream|include_usage"),
    Way({"stream": True}, blame=r"(?i)\bstream"),
    Way({}, "does not stream, so a reply that loops runs to its end"),
]
_UNCACHED = [Way({}, blame=LITELLM_HIT), Way({"cache": {"no-cache": True}})]
_ROOM_TO_THINK = [Way({"max_completion_tokens": count}, blame=r"max_\w*tokens") for count in (1, 32)]
_LOGPROBS = [
    *(Way({"logprobs": True, "top_logprobs": count}, blame="(?i)logprob") for count in (10, 5)),
    Way({}),
]


def ways_for(request: Request, options: dict[str, Any], kind: ServerKind, defaults: list[str], streams: bool) -> Ways:
    """`defaults` are the options that evcore chose, which may be left out. One that the user chose may not."""
    ways: Ways = {"uncached": _UNCACHED}
    if schema := request.json_schema:
        ways[f"schema {digest(schema)}"] = _schema(schema, quietly=request.schema_optional)
    if request.tools:
        ways["tools"] = [Way({"tools": request.tools}, blame=r"(?i)\bname")]
        if fields := renamed(request):
            ways["tools"].append(Way(fields))
        if not options.keys() & {"think", "reasoning_effort"}:
            note = "takes tools only without reasoning, so that was switched off"
            ways["reasoning"] = [Way({}, blame="reasoning_effort"), Way({"reasoning_effort": "none"}, note)]
    if streams:
        ways["stream"] = _STREAMED
    for name, value in options.items():
        ways[name] = _option(name, value, kind, name in defaults)
    return ways


def _option(name: str, value: Any, kind: ServerKind, is_default: bool) -> list[Way]:
    if name in kind.ignores:
        return [Way({}, f"is on a server whose /v1 ignores `{name}`, so it was not applied")]
    match name:
        case "max_tokens" if is_default:  # OpenAI's reasoning models refuse to stop after one token
            return [Way({name: value}), *_ROOM_TO_THINK]
        case "max_tokens":
            return [Way({name: value}), Way({"max_completion_tokens": value})]
        case "repeat_penalty":
            return [Way(dict.fromkeys(names, value)) for names in (kind.penalties, *zip(kind.penalties))]
        case "think":
            return _think(value, kind)
        case "logprobs" if is_default:
            return _LOGPROBS
    if is_default or name == "num_ctx":
        return [Way({name: value}), Way({}, f"takes no `{name}`, so none was sent")]
    return [Way({name: value})]


def _think(think: bool | str, kind: ServerKind) -> list[Way]:
    if isinstance(think, str):
        return [Way({"reasoning_effort": think})]
    values = {"chat_template_kwargs": {"enable_thinking": think}, "reasoning_effort": "medium" if think else "none"}
    ways = [Way({name: values[name]}) for name in kind.thinks_by]
    if not think and "reasoning_effort" in kind.thinks_by:
        # A model that knows the option but not the value does think, and that stays an error.
        ways[-1] = ways[-1]._replace(blame=r"(?i)^(?!.*\bnone\b).*reasoning_effort")
        ways.append(Way({}, "takes no `reasoning_effort`, so `think: false` was not sent"))
    return ways


def _schema(schema: dict[str, Any], quietly: bool) -> list[Way]:
    """OpenAI enforces a schema only as `strict`, which takes closed objects whose properties are all required."""

    def way(schema: dict[str, Any], strict: bool, note: str = "") -> Way:
        named = {"name": "reply", "schema": schema} | ({"strict": True} if strict else {})
        return Way({"response_format": {"type": "json_schema", "json_schema": named}}, note, "(?i)schema|strict")

    loose = "does not take the JSON schema as `strict`, so its replies were not held to it"
    return [way(schema, True), way(_closed(schema), True), way(schema, False, "" if quietly else loose)]


def _closed(schema: Any) -> Any:
    """Whatever fits the closed schema fits the open one."""
    if isinstance(schema, list):
        return [_closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    closing = {"additionalProperties": False} if schema.get("type") == "object" and "properties" in schema else {}
    return closing | {key: _closed(value) for key, value in schema.items()}
