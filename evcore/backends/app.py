"""An application behind HTTP as a backend."""

import asyncio
import hashlib
import re

import httpx

from evcore.backends.app_body import fill
from evcore.backends.chat import Reply, Request
from evcore.backends.faults import PassingError
from evcore.backends.http import JsonClient
from evcore.backends.replies import application_reply
from evcore.backends.transcript import text_of
from evcore.benchmark import AppSpec
from evcore.datasets.cells import follow
from evcore.errors import CallError, InputError, UnreachableError
from evcore.manifest import Fingerprint
from evcore.plan.addresses import web_address
from evcore.plan.environment import expand
from evcore.project import prompts
from evcore.project.files import digest

_SECRET = re.compile("(?i)auth|key|token|secret|cookie|passw|sig|code")
"""The names of headers and parameters whose values are masked even where they are written out."""


class App:
    def __init__(self, spec: AppSpec) -> None:
        self.notes: set[str] = set()
        self._spec = spec
        secrets = [value.rpartition(" ")[2] for name, value in spec.headers.items() if _SECRET.search(name)]
        self._url = web_address(expand(spec.url, secrets), "app.url")
        headers = {name: expand(value, secrets) for name, value in spec.headers.items()}
        self._version_url = spec.version_url and web_address(expand(spec.version_url, secrets), "app.version_url")
        secrets += [value for name, value in httpx.URL(self._url).params.multi_items() if _SECRET.search(name)]
        # A variable may hold no more than the server's address, which answers cite in their sources.
        self._http = JsonClient(self._url, headers, [each for each in secrets if not _is_origin(each, self._url)])
        if self._version_url and not self._version_url.startswith(f"{self._http.origin}/"):
            raise InputError("app.version_url must be on the same server as app.url, whose headers it is sent.")

    async def chat(self, request: Request) -> Reply:
        assert request.case is not None
        spec, said = self._spec, text_of(request.messages[-1])
        own = {"input": said, "input_query": said, "messages": request.messages}
        body = fill(spec.body, prompts.case_values(request.case) | own)
        # A stored reply is what the application's users get too, but it is no further try.
        data = await self._http.post(self._url, body, fresh=request.repeat > 0)
        text = follow(data, spec.answer)
        paths = (spec.tool_calls, spec.context, spec.sources)
        calls, context, sources = (follow(data, path) or [] if path else None for path in paths)
        if text is None and not calls:
            keys = f" It has: {', '.join(data)}." if isinstance(data, dict) else ""
            raise CallError(f"the application's reply has nothing at '{spec.answer}'.{keys}")
        return application_reply("app", text, calls, context, sources)

    async def fingerprint(self) -> Fingerprint:
        """Also shows that the application is up, without asking it anything."""
        facts = {"server": "http", "request": digest(self._spec.model_dump(), self._url)[:12]}
        try:
            async with asyncio.timeout(8):
                if not self._version_url:
                    await self._knock()
                    return facts
                version = await self._http.fetch("GET", self._version_url)
        except (CallError, TimeoutError) as error:
            raise UnreachableError(f"Cannot reach the application: {str(error) or 'it does not answer'}.") from error
        return facts | {"digest": hashlib.sha256(version).hexdigest()}

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _knock(self) -> None:
        try:
            await self._http.fetch("OPTIONS", self._url)
        except CallError as error:
            if isinstance(error, PassingError) and error.kind == "down":
                raise


def _is_origin(value: str, url: str) -> bool:
    return value.rstrip("/") in "/".join(url.split("/")[:3])
