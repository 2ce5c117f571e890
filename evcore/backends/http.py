"""JSON over HTTP, with every failure sorted into passing and final."""

import ipaddress
import json
import urllib.request
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from typing import Any

import aiohttp
import httpx
import msgspec
from multidict import CIMultiDict
from yarl import URL

from evcore.backends.caches import NO_CACHE, cache_hit
from evcore.backends.faults import PassingError, RefusedError
from evcore.backends.masking import Mask
from evcore.backends.statuses import failure, status_within
from evcore.backends.streams import Events
from evcore.errors import CallError

_JSON = "application/json"
MAX_REPLY_BYTES = 32 * 2**20
_MAX_STREAM_BYTES = 4 * MAX_REPLY_BYTES
"""A stream wraps each token in some 250 bytes."""

_encode = msgspec.json.Encoder().encode


class JsonClient:
    """Redirects are not followed, so headers reach only the server that they were meant for."""

    def __init__(self, origin: str, headers: dict[str, str] | None = None, secrets: Iterable[str] = ()) -> None:
        url = httpx.URL(origin)
        self.origin = f"{url.scheme}://{url.netloc.decode()}"
        self.mask = Mask(secrets)
        self._url = url
        self._headers = CIMultiDict({"Content-Type": _JSON, "User-Agent": "evcore", **NO_CACHE})
        self._headers.update(headers or {})
        self._proxy = _proxy_for(url)

    async def get(self, url: str) -> Any:
        return self.mask.clean(self._decode(await self.fetch("GET", url)))

    async def post(self, url: str, body: object, fresh: bool = False) -> Any:
        return self.mask.clean(self._decode(await self.fetch("POST", url, _encode(body), fresh)))

    async def fetch(self, method: str, url: str, content: bytes | None = None, fresh: bool = False) -> bytes:
        body = bytearray()
        await self._send(method, url, content, self._into(body), fresh)
        return bytes(body)

    async def stream(self, url: str, body: object, take: Callable[[Any], bool]) -> bool:
        """Hand each event of the reply to `take`, and hang up once that returns true. True where [DONE] came.

        The events are not yet masked, since a key may be spread over several.
        """
        events, done, stopped, size = Events(), False, False, 0

        def hand_on(payloads: list[bytearray]) -> bool:
            nonlocal done, stopped
            for payload in payloads:
                if payload == b"[DONE]":
                    done = True
                elif stopped := take(self._event(payload)):
                    break
            return stopped

        def feed(chunk: bytes) -> bool:
            nonlocal size
            size += len(chunk)
            if len(events.pending) > MAX_REPLY_BYTES or size > _MAX_STREAM_BYTES:
                raise self._too_large()
            return hand_on(events.feed(chunk))

        await self._send("POST", url, _encode(body), feed, fresh=True)
        if not stopped:
            hand_on(events.end())
        return done

    async def aclose(self) -> None:
        if "_session" in vars(self):
            await self._session.close()

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        """httpx's own pool collapses at 64 connections, and its layers double the cost of a call."""
        trusted = httpx.create_ssl_context() if self._url.scheme == "https" else True
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4, ssl=trusted),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(connect=10),
            skip_auto_headers=("Accept", "Accept-Encoding"),
            auto_decompress=False,
        )

    async def _send(
        self, method: str, url: str, content: bytes | None, feed: Callable[[bytes], bool], fresh: bool
    ) -> None:
        """Leaving a reply unread closes its connection, which tells the server to stop working on it."""
        complaint, body = bytearray(), content and aiohttp.BytesPayload(content, content_type=_JSON)
        try:
            # As the session's own, the headers would also be shown to a proxy that only tunnels.
            async with self._session.request(
                method, _parse(url), data=body, headers=self._headers, allow_redirects=False, proxy=self._proxy
            ) as response:
                if fresh and response.status < 300 and (header := cache_hit(response.headers)):
                    raise RefusedError(
                        f"{self.origin} gave a stored reply: it sent the header {header}. Turn its cache off.", 400
                    )
                feed = feed if response.status < 300 else self._into(complaint)
                while (chunk := await response.content.readany()) and not feed(chunk):
                    pass
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            reason = getattr(error, "os_error", None) or "timed out"
            raise PassingError(f"cannot connect to {self.origin} ({reason})", "down") from None
        except aiohttp.ClientError as error:
            said = error.message if isinstance(error, aiohttp.ClientResponseError) else str(error)  # without the URL
            raise PassingError(f"the connection to {self.origin} broke ({self.mask.quote(said)})") from None
        if response.status >= 300:
            text = complaint.decode(errors="replace") or response.headers.get("location", "")
            raise self._failure(response.status, text, response.headers)

    def _into(self, body: bytearray) -> Callable[[bytes], bool]:
        def feed(chunk: bytes) -> bool:
            body.extend(chunk)
            if len(body) > MAX_REPLY_BYTES:
                raise self._too_large()
            return False

        return feed

    def _event(self, payload: bytearray) -> Any:
        event = self._decode(payload)
        first = event[0] if isinstance(event, list) and event else event
        if isinstance(first, dict) and (error := first.get("error")):
            raise self._failure(status_within(error), json.dumps(error, ensure_ascii=False), {})
        return event

    def _decode(self, body: bytes | bytearray) -> Any:
        try:
            return _loosely(body)
        except (ValueError, RecursionError):
            text = self.mask.quote(body.decode(errors="replace"))
            raise PassingError(f"the reply from {self.origin} is not JSON: {text or '(empty)'}", "garbled") from None

    def _failure(self, status: int, text: str, headers: Mapping[str, str]) -> CallError:
        return failure(f"{self.origin} answered {status}: {self.mask.quote(text)}", status, text, headers)

    def _too_large(self) -> CallError:
        return CallError(f"the reply from {self.origin} is larger than {MAX_REPLY_BYTES >> 20} MB")


@lru_cache
def _parse(url: str) -> URL:
    """Escapes that the user wrote are sent as they stand."""
    return URL(str(httpx.URL(url)), encoded=True)


def _loosely(body: bytes | bytearray) -> Any:
    """The standard library is slower, but takes half characters and -Infinity."""
    try:
        return msgspec.json.decode(body)
    except ValueError:
        return json.loads(body.decode("utf-8-sig", "replace"))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _proxy_for(url: httpx.URL) -> str | None:
    proxy = urllib.request.getproxies().get(url.scheme)
    if not proxy or is_loopback(url.host) or urllib.request.proxy_bypass(url.host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
