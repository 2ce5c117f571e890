"""Mechanical facts about a reply's text, shared by the agent, the descriptors and the diagnosis of losses."""

import re
from typing import Any

import msgspec

from evcore.cases import Answer

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_REFUSAL = re.compile(
    r"\b(?:i (?:can ?not|can't|won't|will not|am unable to|am not able to)|i'm (?:unable|not able) to) "
    r"(?:help|assist|provide|answer|comply|fulfil|do that)",
    re.IGNORECASE,
)
_TOOL_CALL = re.compile(
    r'<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|<function=|^TOOL \w+:|"name"\s*:\s*"[^"]+"\s*,\s*"(?:arguments|parameters)"',
    re.MULTILINE,
)


def parse_json(text: str) -> Any:
    """The reply as JSON, bare or in one code fence. Raises ValueError where it is anything else."""
    fenced = _FENCED.fullmatch(text.strip())
    try:
        return msgspec.json.decode(fenced[1] if fenced else text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from error


def is_json(text: str) -> bool:
    try:
        parse_json(text)
    except ValueError:
        return False
    return True


def is_refusal(text: str) -> bool:
    return bool(_REFUSAL.search(text[:400].replace("’", "'")))


def has_unparsed_tool_call(answer: Answer) -> bool:
    return not answer.tool_calls and bool(_TOOL_CALL.search(answer.text))
