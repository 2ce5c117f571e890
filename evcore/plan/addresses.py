"""From a model's name and the settings to the server that is called and the key that it may be shown."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Literal, Self

from pydantic import Field

from evcore.benchmark import AppSpec, Sampling, Section
from evcore.errors import InputError
from evcore.plan.environment import secret
from evcore.plan.settings import Settings
from evcore.project.files import digest
from evcore.project.functions import label_of

Role = Literal["candidate", "judge"]

MODEL_SERVERS = ("ollama", "openai", "llamastack")
_OUR_OPTIONS = ("seed", "temperature")
_OPENAI = "https://api.openai.com"
_DEFAULT_URLS = {"ollama": "http://127.0.0.1:11434", "llamastack": "http://127.0.0.1:8321"}


class Source(Section):
    """Where replies come from."""

    provider: str
    name: str
    base_url: str = ""
    replicas: list[str] = []
    """Further addresses of the same model."""
    key_variable: str | None = None
    """The environment variable that holds these servers' key."""
    sampling: Sampling = Field(default_factory=Sampling)
    defaults: list[str] = list(_OUR_OPTIONS)
    """The sampling options that the user did not choose, which a server may therefore refuse."""
    app: AppSpec | None = None

    @property
    def model(self) -> str:
        return f"{self.provider}/{label_of(self.name)}"

    @property
    def is_model(self) -> bool:
        return self.provider in MODEL_SERVERS

    @property
    def signed_by(self) -> str:
        """Equal for sources that can share one signature."""
        return digest(self.model, self.base_url, self.sampling.think, self.sampling.extra)

    @property
    def addresses(self) -> list[str]:
        return [self.base_url, *self.replicas]

    def sampled(self, sampling: Sampling) -> Self:
        defaults = [name for name in _OUR_OPTIONS if name not in sampling.model_fields_set]
        return self.model_copy(update={"sampling": sampling, "defaults": defaults})


def locate(
    model: str, role: Role, settings: Settings, sampling: Sampling, file_url: str | None, own_url: str | None = None
) -> Source:
    """`file_url` is the benchmark's address, which flags and environment override. `own_url` yields to nothing."""
    provider, name = _split(model.strip(), settings)
    if provider == "python":
        return Source(provider=provider, name=name)
    own_flag = settings.judge_base_url if role == "judge" else None
    url = own_url or own_flag or settings.base_url or _from_environment(provider, settings) or file_url
    if not (url := url or _DEFAULT_URLS.get(provider)):
        raise InputError(
            f"'{model}' needs an address: give --base-url or set OPENAI_BASE_URL "
            "(for OpenAI itself, to https://api.openai.com/v1)."
        )
    urls = server_addresses(url)
    key = _key_variable(provider, urls, role, settings, ours=not own_url)
    return Source(provider=provider, name=name, base_url=urls[0], replicas=urls[1:], key_variable=key).sampled(sampling)


def rekeyed(judge: Source, settings: Settings, file_url: str | None = None) -> Source:
    """A stored judge gets a key only where today's settings name its server: the run may have come from elsewhere."""
    named = settings.judge_base_url or settings.base_url or _from_environment(judge.provider, settings) or file_url
    if not (judge.is_model and named and are_among(judge.addresses, server_addresses(named))):
        return judge.model_copy(update={"key_variable": None})
    shared = "EVCORE_API_KEY" if judge.key_variable == "EVCORE_API_KEY" and secret("EVCORE_API_KEY") else None
    key = _key_variable(judge.provider, judge.addresses, "judge", settings, ours=True)
    return judge.model_copy(update={"key_variable": key or shared})


def _key_variable(provider: str, urls: list[str], role: Role, settings: Settings, ours: bool) -> str | None:
    """A key belongs to one server, and no other is shown it. `ours` is false for one of several candidates' servers."""
    openai_url = settings.openai_base_url or _OPENAI
    at_base_url = role == "candidate" or (settings.base_url and are_among(urls, server_addresses(settings.base_url)))
    belongs = {
        "EVCORE_JUDGE_API_KEY": role == "judge",
        "EVCORE_API_KEY": ours and at_base_url,
        "OPENAI_API_KEY": provider == "openai" and are_among(urls, server_addresses(openai_url)),
    }
    return next((name for name, fits in belongs.items() if fits and secret(name)), None)


def check_keys(sources: Iterable[Source]) -> None:
    """Models of several providers may be on several servers, and nothing says which of them a key is for."""
    servers: dict[str, list[str]] = {}
    for source in sorted(sources, key=lambda source: -len(source.replicas)):
        name = source.key_variable
        if name and not are_among(source.addresses, servers.setdefault(name, source.addresses)):
            raise InputError(
                f"{name} would go to both {', '.join(servers[name])} and {', '.join(source.addresses)}. "
                "Unset it, and use OPENAI_API_KEY or a candidate's `key_variable`."
            )


def web_address(url: str, name: str) -> str:
    import httpx

    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise InputError(f"{name} is no address: {error}.") from error
    if parsed.scheme not in ("http", "https") or not parsed.host or (parsed.port or 0) > 65535:
        raise InputError(f"{name} must be an address that starts with http:// or https://.")
    if parsed.userinfo:
        raise InputError(f"{name} must not hold a password. Give keys through the environment.")
    return url


def server_addresses(urls: str) -> list[str]:
    """A comma may be part of a path, so it parts two addresses only before a scheme or a port."""
    parts = re.split(r"[,\s]*\s[,\s]*|,(?=\w+://|[^/,]+:\d)", urls.strip().strip(", "))
    return list(dict.fromkeys(map(server_address, parts)))


def server_address(url: str) -> str:
    url = web_address(url.strip() if "://" in url else f"http://{url.strip()}", "The server's address")
    base, mark, query = url.partition("?")
    if mark and not re.fullmatch(r"api-version=[\w.-]+", query):
        raise InputError("The server's address may have no query but `api-version`. Give keys through the environment.")
    return base.rstrip("/").removesuffix("/chat/completions") + mark + query


def ollama_address(host: str) -> str:
    """OLLAMA_HOST as Ollama reads it: without a scheme the port is 11434, and 0.0.0.0 is this machine."""
    scheme, _, rest = host.strip().strip("\"'").rpartition("://")
    place, slash, path = rest.partition("/")
    place = f"[{place}]" if place.count(":") > 1 and "[" not in place else place
    if not scheme and not re.search(r":\d+$", place):
        place += ":11434"
    place = re.sub(r"^(0\.0\.0\.0|\[::\]|)(?=:\d+$|$)", "127.0.0.1", place)
    return f"{scheme or 'http'}://{place}{slash}{path}"


def _split(model: str, settings: Settings) -> tuple[str, str]:
    provider, slash, name = model.partition("/")
    if slash and provider.lower() in (*MODEL_SERVERS, "python"):
        if not name:
            raise InputError(f"'{model}' names no model.")
        return provider.lower(), name
    if slash and (nearest := get_close_matches(provider.lower(), [*MODEL_SERVERS, "python"], 1, 0.8)):
        raise InputError(f"No provider '{provider}'. Did you mean '{nearest[0]}/{name}'?")
    if settings.llama_stack_base_url:
        return "llamastack", model
    return ("openai" if settings.openai_base_url else "ollama"), model


def _from_environment(provider: str, settings: Settings) -> str | None:
    if provider == "ollama":
        return settings.ollama_host and ollama_address(settings.ollama_host)
    return {"openai": settings.openai_base_url, "llamastack": settings.llama_stack_base_url}.get(provider)


def are_among(urls: Iterable[str], others: Iterable[str]) -> bool:
    """Whether each is on the same server as one of the others."""
    import httpx

    mine, theirs = ({(url.scheme, url.netloc) for url in map(httpx.URL, each)} for each in (urls, others))
    return mine <= theirs
