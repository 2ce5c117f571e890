"""Any server with OpenAI's chat completions. How they differ is in compatible/."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from typing import Any

import httpx

from evcore.backends.chat import Reply, Request
from evcore.backends.compatible import kinds
from evcore.backends.compatible.ceilings import Asked, Ceilings
from evcore.backends.compatible.completion import Completion
from evcore.backends.compatible.cut_prompts import refuse_cut_prompt
from evcore.backends.compatible.heard import Heard
from evcore.backends.compatible.tool_names import rename, stand_ins
from evcore.backends.compatible.ways import Way, ways_for
from evcore.backends.faults import PassingError, RefusedError
from evcore.backends.ollama import Ollama, by_name
from evcore.backends.server import KEY_ADVICE, ODD_SHAPE, ModelServer, patiently
from evcore.cases import Message
from evcore.errors import CallError, InputError
from evcore.manifest import Fingerprint
from evcore.plan.addresses import Source

_SHAPING = ("think", "reasoning_effort", "chat_template_kwargs", "provider", "lora", "lora_path")
"""The options that decide which prompt a model sees, or which model sees it."""
_EFFORTS, _NO_EFFORT = ("think", "reasoning_effort", "reasoning"), (None, False, "none")
_NO_SUCH_MODEL = re.compile(r"(?i)(invalid|unknown|no such|not a valid)[ _]model|not[ _]?(found|exist)")


class OpenAI(ModelServer):
    description = "Any OpenAI-compatible server: vLLM, llama.cpp, OpenAI"
    how_to_start = "Start it, or name the right one with --base-url or OPENAI_BASE_URL."

    def __init__(self, source: Source, key: str | None = None) -> None:
        super().__init__(source, key)
        self.heard = Heard()
        self.unlisted: list[str] | None = None
        """The models that the server lists, where this one is not among them."""
        self._shaping = {name: self.options[name] for name in _SHAPING if name in self.options}
        self._kind = kinds.UNKNOWN
        self._ollama_is_open = False
        self._ways_taken: dict[str, int] = {}
        self._ceilings = Ceilings()

    def headers(self, key: str) -> dict[str, str]:
        """Azure wants its keys in a header of its own, and takes Entra's tokens, which are JWTs, as usual."""
        is_azure = "api-version=" in self.source.base_url or httpx.URL(self.root).host.endswith(".azure.com")
        return super().headers(key) | ({"api-key": key} if is_azure and not key.startswith("eyJ") else {})

    async def complete(self, request: Request, options: dict[str, Any]) -> Reply:
        if self._ollama_is_open and options.keys() & self._kind.ignores:
            return await self._ollama.complete(request, options)
        kind = self._kind
        reply, completion = await self._ask_watching(request, options)
        if self._kind is not kind and options.keys() & {"think", "repeat_penalty", *self._kind.ignores}:
            return await self.complete(request, options)  # the reply showed that its server calls these otherwise
        if completion.about.get("system_fingerprint") == kinds.OLLAMAS_MARK and reply.prompt_tokens:
            await refuse_cut_prompt(request.messages, reply.prompt_tokens, self._ollama, partial(self._count, request))
            reply.cut_off |= await self._ollama.outgrew_context(reply.prompt_tokens, reply.completion_tokens)
        return reply

    async def first_token(self, request: Request) -> Reply:
        """For a signature. The reply has no log-probabilities where the server gives none."""
        options = self._shaping | {"logprobs": True, "temperature": 0, "max_tokens": 1}
        try:
            reply, completion = await self._ask(request, options, ["logprobs", "temperature", "max_tokens"])
        except ODD_SHAPE as error:
            raise self.no_chat_reply(error) from error
        except RefusedError as error:
            if error.status == 401:
                raise InputError(f"The server wants another key: {error} {KEY_ADVICE}") from error
            about_model = error.status == 404 or _NO_SUCH_MODEL.search(str(error))
            if self.unlisted is not None and about_model and not await self._embeds():
                wrong = self.unknown_model(self.unlisted) if self.unlisted else "Check the model and the address."
                raise InputError(f"Cannot call '{self.model}': {error} {wrong}") from error
            return Reply()
        reply.logprobs = completion.logprobs
        return reply

    async def embed(self, text: str) -> object:
        """Ollama's /v1 cuts a text that is too long, and says nothing."""
        if self._ollama_is_open:
            return await self._ollama.embed(text)
        body = {"model": self.model, "input": [text], "encoding_format": "float"}
        return (await self.http.post(self._url("embeddings"), body))["data"][0]["embedding"]

    async def list_models(self) -> dict[str, Fingerprint]:
        return {name: _listed(entry) for name, entry in (await self._entries()).items()}

    async def identify(self) -> Mapping[str, object]:
        entry = self._find(await self._entries_if_any())
        kind, facts = await self._describe(entry)
        if kind is not kinds.UNKNOWN:
            self._kind = kind
        return {**_listed(entry), "server": kind.name} | facts

    async def _ask_watching(self, request: Request, options: dict[str, Any]) -> Asked:
        ask = partial(self._ask, request, defaults=self.source.defaults)
        if not request.tools:
            return await ask(options, streams=self.watches(options))
        # A broker such as OpenRouter turns an effort into a share of `max_tokens`.
        has_effort = self._kind is kinds.UNKNOWN and any(options.get(name) not in _NO_EFFORT for name in _EFFORTS)
        if has_effort or "max_completion_tokens" in options or not self.watches(options):
            return await ask(options)
        return await self._ceilings.ask(ask, options)

    async def _ask(
        self, request: Request, options: dict[str, Any], defaults: list[str], streams: bool = False
    ) -> Asked:
        """A way that was turned to is kept only where the call then succeeds: a refusal may quote the whole request."""
        ways = ways_for(request, options, self._kind, defaults, streams)
        taken, turned = self._ways_taken.copy(), dict[str, int]()
        while True:
            chosen = {part: each[: taken.get(part, 0) + 1][-1] for part, each in ways.items()}
            try:
                completion, done = await self._send(request, chosen.values(), streams)
                break
            except (RefusedError, PassingError) as error:
                others_left = {part: way for part, way in chosen.items() if way is not ways[part][-1]}
                if not (part := _blamed(error, others_left)):
                    raise
                taken[part] = turned[part] = taken.get(part, 0) + 1
        self._ways_taken |= turned
        self.notes.update([f"{self.model} {way.note}." for way in chosen.values() if way.note])
        if request.tools and chosen["tools"] is not ways["tools"][0]:
            names = {stand_in: name for name, stand_in in stand_ins(request).items()}
            completion.draft.calls = [rename(call, names) for call in completion.draft.calls]
        if self._kind is kinds.UNKNOWN and "provider" not in completion.about:  # a broker's servers change by the call
            self._kind = kinds.by_reply(str(completion.about.get("system_fingerprint")))
        self.heard.take(completion, self._kind, self.http.mask)
        return completion.reply(done, self.model), completion

    async def _send(self, request: Request, ways: Iterable[Way], streams: bool) -> tuple[Completion, bool]:
        body: dict[str, Any] = {"model": self.model, "messages": request.messages}
        for way in ways:
            body |= way.fields
        completion = Completion(self.root, self.http.mask, streams)
        return completion, await self.http.stream(self.chat_url, body, completion.take)

    async def _embeds(self) -> bool:
        try:
            return bool(await self.embed("a"))
        except (CallError, *ODD_SHAPE):
            return False

    async def _count(self, request: Request, messages: list[Message]) -> int:
        reply, _ = await self._ask(Request(messages, tools=request.tools), self._shaping | {"max_tokens": 1}, [])
        return reply.prompt_tokens or 0

    async def _entries(self) -> dict[str, kinds.ListedModel]:
        listing = await self.http.get(self._url("models"))
        entries = listing if isinstance(listing, list) else listing["data"] or ()
        return {entry.get("id") or entry["identifier"]: entry for entry in entries}

    async def _entries_if_any(self) -> dict[str, kinds.ListedModel]:
        try:
            return await patiently(self._entries)
        except (RefusedError, PassingError, *ODD_SHAPE) as error:
            if isinstance(error, PassingError) and error.kind in ("down", "slow", "busy"):
                raise self.unreachable(error) from error
            return {}

    def _find(self, entries: dict[str, kinds.ListedModel]) -> kinds.ListedModel:
        """`openai/gpt-oss-20b` may be the whole of a model's name, and llama.cpp answers to any name."""
        name, whole = self.source.name, self.source.model
        if name not in entries and whole in entries:
            self.model = whole
        names = (self.model, f"{name}:latest", f"models/{name}")
        aliased = (entry for entry in entries.values() if name in (entry.get("aliases") or ()))
        found = next((entries[each] for each in names if each in entries), None) or next(aliased, None)
        if not found and len(entries) == 1:
            (only,) = entries.values()
            found = only if kinds.by_owner(only) is kinds.LLAMA_CPP and "status" not in only else None
        self.unlisted = None if found else list(entries)
        return found or {"id": name}

    async def _describe(self, entry: kinds.ListedModel) -> tuple[kinds.ServerKind, kinds.Facts]:
        if (kind := kinds.by_owner(entry)) is not kinds.UNKNOWN:
            return kind, await kind.describe(entry, self.look_up)
        tags = await self.look_up("/api/tags", expected=self._ollama_is_open)
        try:
            facts = await self._ollama.describe(by_name(tags))
        except ODD_SHAPE:
            facts = {}
        self._ollama_is_open = bool(facts.get("digest") or facts.get("remote host"))
        if self._ollama_is_open:
            self.unlisted = None
            return kinds.OLLAMA, facts
        return await kinds.by_pages(entry, partial(self.look_up, expected=False))

    @cached_property
    def _ollama(self) -> Ollama:
        """Ollama's own API on the same host, which shows more than its /v1 and takes more."""
        ollama = Ollama(self.source)
        ollama.http = self.http
        return ollama

    @cached_property
    def chat_url(self) -> str:
        return self._url("chat/completions")

    def _url(self, path: str) -> str:
        base, mark, query = self.source.base_url.partition("?")
        if not re.search(r"/v\d|/deployments/", httpx.URL(base).path):
            base = f"{base.removesuffix('/openai')}/openai/deployments/{self.model}" if query else f"{base}/v1"
        return f"{base.rstrip('/')}/{path}{mark}{query}"


def _blamed(error: RefusedError | PassingError, ways: dict[str, Way]) -> str | None:
    """The part of the request that the server objects to."""
    if error.status in (403, 500, 501) and "logprobs" in ways and "logprob" in str(error).lower():
        return "logprobs"
    if error.status not in (400, 422):
        return None
    said = str(error).partition(": ")[2]
    blamed = [part for part, way in ways.items() if way.is_blamed_by(said)]
    # Some refuse log-probabilities without naming them.
    return next(iter(blamed), "logprobs" if "logprobs" in ways else None)


def _listed(entry: kinds.ListedModel) -> Fingerprint:
    meta = entry.get("meta") or {}
    return {
        "server": entry.get("owned_by") or "",
        "weights": entry.get("root") or "",
        "size": meta.get("n_params", ""),
        "bytes": meta.get("size", ""),
    }
