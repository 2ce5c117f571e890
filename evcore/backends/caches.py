"""Keeping a gateway or an application from answering out of its cache, and knowing when it did."""

from collections.abc import Mapping

NO_CACHE = {"Cache-Control": "no-cache", "cf-aig-skip-cache": "true", "x-portkey-cache-force-refresh": "true"}
"""HTTP's own header, and those of Cloudflare's gateway and Portkey."""
LITELLM_HIT = "x-litellm-cache-key"
_STATES = ("x-cache", "x-cache-status", "cf-aig-cache-status", "x-portkey-cache-status", "helicone-cache")


def cache_hit(headers: Mapping[str, str]) -> str | None:
    """The header which says that the reply is a stored one."""
    if LITELLM_HIT in headers:
        return LITELLM_HIT
    if headers.get("age", "0").strip("0 "):
        return "age"
    return next((name for name in _STATES if name in headers and "hit" in headers[name].lower()), None)
