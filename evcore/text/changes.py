"""Whether two fingerprints are of the same thing, and their differences in words. They are never compared with ==."""

import re

from evcore.manifest import Fingerprint
from evcore.project import data_files
from evcore.signature import Signature

_HASH = re.compile(r"\b([0-9a-f]{12})[0-9a-f]{20,}\b")
_WIDTH = 60
_LEAD = 15
_MOST_NAMES = 5
# The likeliest reasons for a change in quality come first.
_FIRST = ("model", "quantization", "size", "digest", "snapshot", "signature", "template", "prompt")
_VARYING = ("signature", "system fingerprint", data_files.KEY)
_FROM_REPLIES = ("signature", "system fingerprint", "snapshot", "build", "served weight version", "signed as")
_SHOWN = (
    *("digest", "quantization", "size", "bytes", "weights", "revision", "weight version", "adapter of", "context size"),
    *("template", "built-in system prompt", "built-in parameters", "server", "server version"),
)


def describe_changes(before: Fingerprint, after: Fingerprint) -> list[str]:
    """Empty where they are the same. What one of them could not see is no change."""
    keys = dict.fromkeys([*_FIRST, *after, *before])
    differing = (key for key in keys if before.get(key) != after.get(key) and _is_comparable(key, before, after))
    return [change for key in differing if (change := _describe(key, before.get(key), after.get(key)))]


def describe_edits(before: data_files.DataFiles, after: data_files.DataFiles) -> str | None:
    names = data_files.edited(before, after)
    more = f" and {len(names) - _MOST_NAMES} more" * (len(names) > _MOST_NAMES)
    return f"edited: {', '.join(names[:_MOST_NAMES])}{more}" if names else None


def is_verified(fingerprint: Fingerprint) -> bool:
    """Whether a swap behind the same name would be seen."""
    return "digest" in fingerprint or "signature" in fingerprint


def steady(fingerprint: Fingerprint) -> Fingerprint:
    """Without what varies from one reading to the next: for keys, and for people."""
    return {key: value for key, value in fingerprint.items() if key not in _VARYING}


def from_replies(fingerprint: Fingerprint) -> Fingerprint:
    """The part that only calls to the model show."""
    return {key: fingerprint[key] for key in _FROM_REPLIES if key in fingerprint}


def _is_comparable(key: str, before: Fingerprint, after: Fingerprint) -> bool:
    if key in ("identity", "signed as", "system fingerprint"):  # OpenAI changes the last from call to call
        return False
    if key == "snapshot" and before.get("model") != after.get("model"):
        return False
    if key in (*_FROM_REPLIES, "address", data_files.KEY):
        return key in before and key in after
    unseen = before.get(key, "openai-compatible") == "openai-compatible"
    return not (key in _SHOWN and unseen and before.get("identity") == "unverified")


def _describe(key: str, before: str | None, after: str | None) -> str | None:
    if key == "signature" and before and after:
        return Signature.parse(before).change_to(Signature.parse(after))
    if key == data_files.KEY and before and after:
        return describe_edits(*(data_files.files_in({key: each}) for each in (before, after)))
    return f"{key}: {_shift(before, after)}"


def _shift(before: str | None, after: str | None) -> str:
    """Long values are shown on one line, around their first difference."""
    texts = ["(none)" if text is None else text.replace("\n", "\\n") or "(empty)" for text in (before, after)]
    short = [_HASH.sub(r"\1", text) for text in texts]
    if short[0] != short[1]:
        texts = short
    shared = next((at for at, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), min(map(len, texts)))
    start = max(0, shared - _LEAD) if max(map(len, texts)) > _WIDTH else 0
    return " -> ".join(
        "..." * bool(start) + text[start : start + _WIDTH] + "..." * (len(text) > start + _WIDTH) for text in texts
    )
