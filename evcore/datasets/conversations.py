"""Messages and turns as datasets spell them, turned into OpenAI's form."""

from typing import Any

from evcore.cases import Message
from evcore.datasets.values import as_list, filled, json_value, spelled, typed_text
from evcore.errors import InputError, suggest

ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_IMAGE_TYPES = {"/9j/": "jpeg", "R0lG": "gif", "UklG": "webp"}  # how their base64 starts


def holds_messages(value: Any) -> bool:
    """Whether an input is a conversation rather than a question."""
    if isinstance(value, str) and not (value.startswith("[") and "role" in value):
        return False
    first = value = spelled(value)
    while isinstance(first, list) and first:
        first = first[0]
    return isinstance(value, list) and isinstance(first, dict) and first.keys() >= {"role", "content"}


def read_messages(cell: Any) -> tuple[list[Message], list[str]]:
    """The messages, and the turns that follow them where the cell is a list of rounds (BFCL's form)."""
    items = as_list(cell)
    if not all(isinstance(item, list) for item in items):
        return [_message(item) for item in items], []
    first, *later = [[_message(item) for item in one_round] for one_round in items]
    if not later:
        return first, []
    rounds = [first[-1:], *later]
    if not all(len(one_round) == 1 and _is_user_text(one_round[0]) for one_round in rounds):
        raise InputError("each round of a conversation must be one user message, as text.")
    return first[:-1], [message["content"] for [message] in rounds]


def can_be_sent(messages: list[Message]) -> bool:
    try:
        return any(list(map(has_content, map(_message, messages))))
    except InputError:
        return False


def read_turns(items: Any) -> list[str]:
    if isinstance(items, str) and items.lstrip().startswith("["):
        raise InputError('the turns are not a valid list. Write them as ["first turn", "second turn"].')
    turns = [_message(item if isinstance(item, dict) else {"role": "user", "content": item}) for item in as_list(items)]
    if not all(_is_user_text(turn) and turn["content"].strip() for turn in turns):
        raise InputError("each turn must be the user's text. Earlier turns with their replies go in 'messages'.")
    return [turn["content"] for turn in turns]


def written_in(message: Message) -> str:
    """Without its images."""
    content = message["content"] or ""
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content if "text" in part)


def has_content(message: Message) -> bool:
    return filled(message["content"])


def _is_user_text(message: Message) -> bool:
    return message["role"] == "user" and isinstance(message["content"], str)


def _message(item: Any) -> Message:
    if not isinstance(item, dict) or "role" not in item or item.keys().isdisjoint(("content", "tool_calls")):
        raise InputError('the messages are not a valid list. Write them as [{"role": "user", "content": "..."}].')
    role = typed_text(item["role"]).strip().lower()
    if role not in ROLES:
        raise InputError(f"a message has the unknown role '{role[:40]}'. {suggest(role[:40], ROLES)}")
    # Parquet gives every message the keys of all the others, as nulls.
    message: Message = {key: json_value(value) for key, value in item.items() if value is not None}
    content = item.get("content")
    is_result = role in ("tool", "function") and not _is_text_parts(content)
    if isinstance(content, list | dict) and not is_result:
        content = [_part(part) for part in as_list(content)]
    elif content is not None or "tool_calls" not in message:
        content = typed_text(content)
    return message | {"role": role, "content": content}


def _is_text_parts(content: Any) -> bool:
    return isinstance(content, list) and all(isinstance(part, dict) and part.get("type") == "text" for part in content)


def _part(part: Any) -> dict[str, Any]:
    if not isinstance(part, dict):
        return {"type": "text", "text": typed_text(part)}
    if part.get("text") is not None:
        return {"type": "text", "text": typed_text(part["text"])}
    # OpenAI's `image_url: {url}`, and Llama Stack's `image: {url: {uri}}` or `image: {data}`.
    image = part.get("image_url") or part.get("image") or part
    image = image if isinstance(image, dict) else {"url": image}
    url = image.get("url") or image.get("uri")
    url = url.get("uri") if isinstance(url, dict) else url
    if not url and isinstance(data := image.get("data"), str):
        url = data if data.startswith("data:") else f"data:image/{_IMAGE_TYPES.get(data[:4], 'png')};base64,{data}"
    if not isinstance(url, str) or part.get("type") not in (None, "image", "image_url", "input_image"):
        raise InputError("a part of a message is neither text nor an image with a URL or base64 data.")
    detail = {"detail": typed_text(image["detail"])} if image.get("detail") else {}
    return {"type": "image_url", "image_url": {"url": str(url), **detail}}
