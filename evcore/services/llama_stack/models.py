"""From a caller's model id to a model on one of the configured servers, which is never this one."""

from contextlib import aclosing, suppress
from typing import NamedTuple, TypeVar

import httpx

from evcore.backends.providers import SERVERS
from evcore.backends.server import ModelServer
from evcore.benchmark import Sampling
from evcore.errors import EvcoreError, InputError, UnreachableError
from evcore.plan.addresses import MODEL_SERVERS, Role, Source, locate
from evcore.plan.environment import secret
from evcore.plan.settings import Settings
from evcore.services.llama_stack.protocol import Json, NotFoundError, resource
from evcore.services.web.ports import listen

Server = TypeVar("Server", bound=ModelServer)

MARK_PATH, MARK = "/evcore", {"server": "evcore api"}
"""By this page it is known behind a proxy or a forwarded port."""
_PREFIXES = {"vllm": "vllm/", "llama_stack": "", "ogx": ""}
"""How Llama Stack names the models of an OpenAI-compatible server, by whom that says they are owned."""


class Offer(NamedTuple):
    id: str
    provider: str
    name: str

    def described(self) -> Json:
        found = resource("model", self.id, self.id.partition("/")[0], self.name)
        return found | {"metadata": {}, "model_type": "llm"}


class LoopError(InputError):
    def __init__(self, address: str) -> None:
        super().__init__(f"{address} is `evcore api`, which has no models. Name the model's server with --base-url.")


class Models:
    def __init__(self, settings: Settings, port: int) -> None:
        self._settings, self._port = settings, port
        self._offers: dict[str | None, list[Offer]] = {}
        self._vetted: set[str] = set()
        if settings.base_url:
            self._refuse_own_port(self._source("openai", "*"))
        if settings.judge_base_url:
            self._refuse_own_port(self._source("openai", "*", "judge"))

    async def find(self, model: str, role: Role = "candidate", file_url: str | None = None) -> Source:
        """`file_url` is the address in the benchmark's file."""
        model = refuse_code(model)
        prefix, _, rest = model.partition("/")
        is_ours = bool(rest) and prefix.lower() in MODEL_SERVERS
        names = [model, rest] if rest and not is_ours else [model]
        offers = self._offers.get(self._named(role, file_url), [])
        if not _among(offers, [model]):
            with suppress(*[EvcoreError] * is_ours):  # it may be on a server that lists nothing
                offers = await self.offers(role, file_url)
        if offer := _among(offers, names):
            provider, name = offer.provider, offer.name
        elif is_ours:
            provider, name = prefix.lower(), rest
        else:
            provider, name = offers[0].provider if offers else self._providers(role, file_url)[-1], model
        if not offer and (not rest or provider == "ollama" in {each.provider for each in offers}):
            raise NotFoundError("Model", model)
        source = self._source(provider, name, role, file_url)
        await self._vet(source)
        return source

    async def described(self, model: str) -> Json:
        offers = await self.offers()
        if not (offer := _among(offers, [model]) or _among(offers, [model.partition("/")[2]])):
            raise NotFoundError("Model", model)
        return offer._replace(id=model).described() | {"owner": None, "source": "listed_from_provider"}

    async def offers(self, role: Role = "candidate", file_url: str | None = None) -> list[Offer]:
        """What the configured servers list. An address that was named without its kind is tried as each."""
        named, listings, failures = self._named(role, file_url), [], []
        for provider in self._providers(role, file_url):
            try:
                listings.append(await self._listing(self._source(provider, "*", role, file_url)))
            except (InputError, UnreachableError) as error:
                failures.append(error)
            if named and listings:
                break
        if not listings:
            raise failures[-1]
        self._offers[named] = [offer for listing in listings for offer in listing]
        return self._offers[named]

    def _named(self, role: Role, file_url: str | None) -> str | None:
        return (role == "judge" and self._settings.judge_base_url) or self._settings.base_url or file_url

    def _providers(self, role: Role, file_url: str | None) -> list[str]:
        if self._named(role, file_url):
            return ["ollama", "openai"]
        settings = self._settings
        stack = settings.llama_stack_base_url and not self._is_own_port(self._source("llamastack", "*").base_url)
        addresses = {"llamastack": stack, "openai": settings.openai_base_url, "ollama": settings.ollama_host}
        return [provider for provider, address in addresses.items() if address] or ["ollama"]

    def _source(self, provider: str, name: str, role: Role = "candidate", file_url: str | None = None) -> Source:
        return locate(f"{provider}/{name}", role, self._settings, Sampling(), file_url)

    async def _listing(self, source: Source) -> list[Offer]:
        await self._vet(source)
        async with opened(source, SERVERS[source.provider]) as server:
            names, prefix = await server.models(), "" if source.provider == "llamastack" else f"{source.provider}/"
            if source.provider == "openai":
                with suppress(LookupError, TypeError):
                    first = (await server.look_up("/v1/models", expected=False))["data"][0]
                    prefix = "" if "identifier" in first else _PREFIXES[first["owned_by"]]
        return [Offer(prefix + name, source.provider, name) for name in names]

    async def _vet(self, source: Source) -> None:
        self._refuse_own_port(source)
        for address in set(source.addresses) - self._vetted:
            async with opened(source.model_copy(update={"base_url": address}), SERVERS[source.provider]) as server:
                if await server.look_up(MARK_PATH, expected=False) == MARK:
                    raise LoopError(address)
            self._vetted.add(address)

    def _refuse_own_port(self, source: Source) -> None:
        for address in filter(self._is_own_port, source.addresses):
            raise LoopError(address)

    def _is_own_port(self, address: str) -> bool:
        """Whatever it is called, a host is this machine if a socket can be bound to it."""
        url = httpx.URL(address)
        if (url.port or {"http": 80, "https": 443}[url.scheme]) != self._port:
            return False
        try:
            listen(url.host, 0).close()
        except InputError:
            return False
        return True


def refuse_code(model: str) -> str:
    if not (model := model.strip()):
        raise InputError("The model's id is empty.")
    if model.lower().startswith("python/"):
        raise InputError(f"'{model:.80}' names code, and the API runs none that a caller names. Use `evcore run`.")
    return model


def opened(source: Source, kind: type[Server]) -> "aclosing[Server]":
    return aclosing(kind(source, source.key_variable and secret(source.key_variable)))


def _among(offers: list[Offer], names: list[str]) -> Offer | None:
    """Ollama ignores case, and lists an untagged name with `:latest`."""
    for name in names:
        wanted = {name.lower(), f"{name.lower()}:latest"}
        for offer in offers:
            if wanted & {offer.id.lower(), offer.name.lower()}:
                is_short = offer.name.lower().endswith(":latest") and not name.lower().endswith(":latest")
                return offer._replace(name=offer.name.removesuffix(":latest")) if is_short else offer
    return None
