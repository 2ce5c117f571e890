"""What all model servers share. A new backend subclasses ModelServer and is named in providers.py."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, ClassVar, TypeVar

import msgspec

from evcore.backends.chat import Reply, Request
from evcore.backends.embedding import embed_whole
from evcore.backends.faults import PassingError, RefusedError
from evcore.backends.http import JsonClient
from evcore.backends.streams import SHORT_REPLY
from evcore.cases import Fault
from evcore.errors import CallError, InputError, UnreachableError, suggest
from evcore.manifest import Fingerprint
from evcore.plan.addresses import Source
from evcore.project.prompts import as_text

T = TypeVar("T")

KEY_ADVICE = (
    "Set the key in EVCORE_API_KEY, or in EVCORE_JUDGE_API_KEY for a judge on another server. "
    "OPENAI_API_KEY goes only to OPENAI_BASE_URL or to OpenAI."
)
ODD_SHAPE = (KeyError, IndexError, TypeError, AttributeError, msgspec.ValidationError)
_ABOUT_SCHEMA = re.compile(r"schema|format|grammar|guided", re.IGNORECASE)
MODELS_FAULTS: dict[Fault, re.Pattern[str]] = {
    "malformed tool call": re.compile(  # Ollama's and llama.cpp's parsers, and Groq
        r"error parsing tool call|tool call parsing failed|XML syntax error|expected element type|tool_use_failed"
        r"|answered 500: .*(?:[Ff]ailed to parse (?:XML|JSON|tool call|input at pos)|invalid character ')"
    ),
    "content filter": re.compile(r'answered 400: .*(?:"content_filter"|content management policy)'),  # Azure
    "repeats itself": re.compile(r"token repeat limit reached"),
}
"""Errors that are the model's answer, and no failure of the server."""


class ModelServer(ABC):
    description: ClassVar[str]
    how_to_start: ClassVar[str]
    how_to_get_model: ClassVar[str] = ""

    def __init__(self, source: Source, key: str | None = None) -> None:
        self.source, self.model = source, source.name
        self.root = source.base_url.partition("?")[0].rstrip("/").removesuffix("/v1")
        self.options = source.sampling.options
        self._stops_loops = self.options.pop("stop_loops", True)
        self.http = JsonClient(source.base_url, self.headers(key) if key else {}, [key] if key else [])
        self.notes: set[str] = set()
        self._takes_schemas = True

    @abstractmethod
    async def complete(self, request: Request, options: dict[str, Any]) -> Reply: ...

    @abstractmethod
    async def embed(self, text: str) -> object:
        """The text's vector, as the server sent it."""

    @abstractmethod
    async def list_models(self) -> dict[str, Fingerprint]:
        """Each model by its name, with what the listing tells of it."""

    @abstractmethod
    async def identify(self) -> Mapping[str, object]:
        """What the server shows of this model without generating."""

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"}

    def watches(self, options: dict[str, Any]) -> bool:
        """Whether the reply is read as it comes, so that a loop in it can be stopped."""
        limit = options.get("max_tokens")
        return bool(self._stops_loops) and not (isinstance(limit, int) and 0 < limit <= SHORT_REPLY)

    async def chat(self, request: Request) -> Reply:
        options = dict(self.options)
        if "seed" in options:
            options["seed"] += request.repeat
        if request.max_tokens:
            options.setdefault("max_tokens", request.max_tokens)
        if request.schema_optional and not self._takes_schemas:
            request = msgspec.structs.replace(request, json_schema=None)
        try:
            if request.embed:
                return Reply(embedding=await embed_whole(self.embed, request.messages[0]["content"]), model=self.model)
            return await self.complete(request, options)
        except ODD_SHAPE as error:
            raise self.no_chat_reply(error) from error
        except (RefusedError, PassingError) as error:
            if not request.embed and (fault := _models_fault(str(error), request)):
                return Reply(raw=str(error), model=self.model, cut_off=fault == "repeats itself", fault=fault)
            if error.status == 401:
                raise RefusedError(f"{error} {KEY_ADVICE}", error.status) from error
            refused = isinstance(error, RefusedError) and _ABOUT_SCHEMA.search(str(error))
            if not (refused and request.json_schema and request.schema_optional):
                raise
            self._takes_schemas = False
            return await self.chat(request)

    async def models(self) -> dict[str, Fingerprint]:
        """The listing, or one message that says what was tried and what to do."""
        try:
            return await patiently(self.list_models)
        except RefusedError as error:
            advice = KEY_ADVICE if error.status in (401, 403) else "Check the address and the provider."
            raise InputError(f"Cannot list the models: {error}. {advice}") from error
        except (CallError, *ODD_SHAPE) as error:
            raise self.unreachable(error) from error

    async def fingerprint(self) -> Fingerprint:
        try:
            found = await self.identify()
        except ODD_SHAPE as error:
            raise UnreachableError(f"{self.root} describes its models in an unknown form ({error!r}).") from error
        return {name: str(value) for name, value in found.items() if value}

    async def aclose(self) -> None:
        await self.http.aclose()

    async def look_up(self, path: str, body: object = None, expected: bool = True) -> dict[str, Any]:
        """A page that not every server has. Where it is `expected`, a passing fault is not taken for its absence."""
        url = self.root + path
        try:
            found = await patiently(lambda: self.http.post(url, body) if body else self.http.get(url))
        except CallError as error:
            if expected and isinstance(error, PassingError) and error.kind != "garbled":
                raise UnreachableError(f"Cannot reach the model server: {url} keeps failing.") from error
            return {}
        return found if isinstance(found, dict) else {}

    def no_chat_reply(self, error: Exception) -> PassingError:
        return PassingError(f"the reply from {self.root} is no chat reply ({self.http.mask.quote(repr(error))})")

    def unreachable(self, error: Exception) -> UnreachableError:
        cause = error if isinstance(error, CallError) else f"{self.root} sent no list of models"
        return UnreachableError(f"Cannot reach the model server: {cause}. {self.how_to_start}")

    def unknown_model(self, models: Iterable[str]) -> InputError:
        names = list(models)
        nearest = suggest(self.model, names).replace("mean '", f"mean '{self.source.provider}/")
        offered = f"It has: {', '.join(names[:20]) or 'none'}{', ...' * (len(names) > 20)}."
        parts = (nearest if nearest.startswith("Did") else "", offered, self.how_to_get_model.format(model=self.model))
        return InputError(f"{self.root} has no model '{self.model}'. {' '.join(filter(None, parts))}")


async def patiently(read: Callable[[], Awaitable[T]]) -> T:
    """For what costs the server nothing: a few quick tries, within eight seconds."""
    try:
        async with asyncio.timeout(8):
            for delay in (0.1, 0.2, 0.4):
                try:
                    return await read()
                except PassingError as error:
                    if error.kind == "garbled":
                        raise
                    await asyncio.sleep(delay)
            return await read()
    except TimeoutError:
        raise PassingError("it does not answer", "slow") from None


def _models_fault(message: str, request: Request) -> Fault | None:
    fault = next((fault for fault, pattern in MODELS_FAULTS.items() if pattern.search(message)), None)
    return None if fault == "malformed tool call" and not request.tools and "tool call" not in message else fault


def count(value: object) -> int | None:
    """A figure that a server sent, if it is a plausible one."""
    return round(value) if isinstance(value, int | float) and 0 <= value < 2**53 else None


def total(figures: dict[str, Any], *names: str) -> float:
    return sum(figures[name] for name in names if count(figures.get(name)) is not None)


def text_in(value: object) -> str:
    return "" if value is None else as_text(value)
