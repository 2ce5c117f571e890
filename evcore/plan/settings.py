"""What a run is told by flags, by the Prefect form and by the environment."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from evcore.benchmark import Addresses, Benchmark, Sampling, Section
from evcore.errors import InputError, suggest
from evcore.plan.environment import dotenv


@dataclass(frozen=True)
class Flag:
    """Where an option goes. With this, its field below is all that a new option needs."""

    metavar: str = "N"
    overrides: type[Section] | None = None
    """The section of the benchmark whose key of the same name it replaces."""
    measures: bool = False
    """Whether the commands that ask no candidate take it too."""


class Subject(Section):
    benchmark: Annotated[str | None, Flag("NAME|FILE", measures=True)] = None
    """A benchmark's name or YAML file. With no dataset either, the demo."""
    dataset: Annotated[str | None, Flag("FILE|URL|NAME", Benchmark)] = None
    """A file, an http(s) URL or a registered name."""
    model: Annotated[str | None, Flag("PROVIDER/NAME")] = None
    """ollama/NAME, openai/NAME, llamastack/NAME or python/module:function."""
    base_url: Annotated[Addresses | None, Flag("URL", measures=True)] = None
    """The model server, with or without /v1, or its replicas as URL,URL. The judge's too, unless it has its own."""
    scorers: Annotated[list[str], Flag("ID", measures=True)] = []
    """A scorer's id, or module:function. `match` where none is named."""
    judge: Annotated[str | None, Flag("PROVIDER/NAME", measures=True)] = None
    """The judge's model. Adds llm-as-judge::base where no judge is named."""
    baseline: Annotated[str | None, Flag("RUN|FILE", measures=True)] = None
    """A run's id or an exported baseline. The benchmark's pinned one by default."""
    limit: Annotated[int | None, Flag("N", Benchmark), Field(ge=1)] = None
    """Use only the first cases."""
    name: Annotated[str | None, Flag("NAME", Benchmark, measures=True)] = None
    """What to call the benchmark. Its baseline is pinned under this name. The file's name by default."""
    columns: Annotated[list[str], Flag("PART=COLUMN")] = []
    """Which column plays a part, where its name is unusual, as in input=Question."""
    judge_base_url: Annotated[Addresses | None, Flag("URL", measures=True)] = None
    """The judge's server."""
    embedder: Annotated[str | None, Flag("PROVIDER/NAME", Benchmark, measures=True)] = None
    """The embedding model that the scorer `similar` uses."""
    temperature: Annotated[float | None, Flag("N", Sampling), Field(ge=0)] = None
    """0 by default."""
    seed: Annotated[int | None, Flag("N", Sampling)] = None
    """42 by default."""
    max_tokens: Annotated[int | None, Flag("N", Sampling), Field(ge=1)] = None
    """The longest reply."""
    timeout: Annotated[float | None, Flag("SECONDS", Benchmark, measures=True), Field(gt=0)] = None
    """Seconds for one call; 300 by default."""
    concurrency: Annotated[int | None, Flag("N", Benchmark, measures=True), Field(ge=1, le=4096)] = None
    """The most calls at once; 64 by default. Pacing finds what the server can take."""
    repeats: Annotated[int | None, Flag("N", Benchmark), Field(ge=1, le=1000)] = None
    """Ask each case this often."""
    early_stop: Annotated[bool, Flag(overrides=Benchmark)] = False
    """Stop calling the model once the verdict is certain."""
    no_signature: bool = False
    """Spend no calls on recognising a model that shows no digest."""


class Choice(Section):
    """Which cases to ask."""

    cases: Annotated[list[str], Flag("ID")] = []
    """Ask only this case."""
    where: Annotated[list[str], Flag("COLUMN=VALUE")] = []
    """Ask only the cases with this value, as in category=billing."""
    broken: Annotated[str | None, Flag("RUN")] = None
    """Ask only the cases that are broken in this run."""
    sample: Annotated[int | None, Flag("N"), Field(ge=1)] = None
    """Ask only so many cases, drawn by the seed and spread over the slices."""


class Modes(Choice):
    """The options that a Plan carries as they are."""

    resume: bool = False
    """Go on with the last run of the same configuration."""
    reuse: bool = False
    """Take the answers of an earlier run with the same fingerprint."""
    mock: bool = False
    """Replay recordings instead of calling a model."""
    nearest: bool = False
    """In a replay, use the closest recording for a request that has none. Such a run cannot pass."""
    record: bool = False
    """Write the replies to recordings/."""
    self_contained: bool = False
    """Put Evidently's viewer into report.html, so that the file can be sent alone."""


class Options(Modes, Subject):
    """What to evaluate. Anything left empty comes from the environment, then from the benchmark."""

    model_config = ConfigDict(defer_build=False)

    dask: Annotated[str | None, Flag("ADDRESS")] = None
    """The address of a Dask scheduler to spread the work over."""
    out: Annotated[Path | None, Flag("DIR")] = None
    """The folder for all state; ./out by default."""
    _defined: Benchmark | None = None
    """The benchmark, where Python code made it. Being private, it is no parameter that Prefect would store."""
    _is_whole: bool = False
    """Whether the environment gives only addresses and keys, and adds no option and no judge."""
    _run_id: str | None = None
    """Where the id of the only candidate's run was promised to someone."""

    @classmethod
    def flag(cls, name: str) -> Flag:
        return next((mark for mark in cls.model_fields[name].metadata if isinstance(mark, Flag)), Flag())

    def overrides(self, section: type[Section]) -> dict[str, Any]:
        given = self.model_dump(exclude_defaults=True)
        return {name: value for name, value in given.items() if self.flag(name).overrides is section}


def options_of(command: str) -> list[str]:
    """Those that a command takes, beside `out`."""
    measuring = [name for name in Options.model_fields if Options.flag(name).measures]
    return {
        "run": [name for name in Options.model_fields if name != "out"],
        "score": [*measuring, "dataset", "limit", "columns"],
        "rescore": measuring,
    }.get(command, [])


def given_options(given: dict[str, Any], spell: Callable[[str], str]) -> Options:
    """From flags or keywords. An empty value is a mistake there, most often a variable that was not set."""
    for name, value in given.items():
        if name not in Options.model_fields:
            raise InputError(f"There is no option {spell(name)}. {suggest(name, Options.model_fields)}")
        if isinstance(value, str) and not value.strip():
            raise InputError(f"{spell(name)} is empty. Give it a value, or leave it out.")
    with explained(spell):
        return Options(**{name: value for name, value in given.items() if value is not None})


def _variable(name: str) -> Any:
    return Field(default=None, validation_alias=name)


class Settings(Options, BaseSettings):
    """The options, each also as EVCORE_NAME, and the variables that other tools taught people to set."""

    model_config = SettingsConfigDict(env_prefix="EVCORE_", env_ignore_empty=True, extra="ignore")

    out: Path = Path("out")
    candidate_model: str | None = _variable("CANDIDATE_MODEL")
    llama_model: str | None = _variable("LLAMA_MODEL")
    judge_model: str | None = _variable("JUDGE_MODEL")
    ollama_host: str | None = _variable("OLLAMA_HOST")
    openai_base_url: str | None = _variable("OPENAI_BASE_URL")
    llama_stack_base_url: str | None = _variable("LLAMA_STACK_BASE_URL")
    evidently_url: str | None = _variable("EVIDENTLY_URL")
    prefect_api_url: str | None = _variable("PREFECT_API_URL")

    @classmethod
    def settings_customise_sources(cls, _: Any, **sources: Any) -> tuple[Any, ...]:  # type: ignore[override]
        sources["dotenv_settings"].env_vars = dotenv()
        return sources["init_settings"], sources["env_settings"], sources["dotenv_settings"]

    @model_validator(mode="after")
    def _read_as_llama_stack_does(self) -> Self:
        """Beside its address, `ollama/llama3.2:3b` is the name of one of that server's models."""
        for name in ("candidate_model", "judge_model") if self.llama_stack_base_url else ():
            if (model := getattr(self, name)) and not model.startswith(("llamastack/", "python/")):
                setattr(self, name, f"llamastack/{model}")
        return self

    @model_validator(mode="after")
    def _modes_agree(self) -> Self:
        if self.mock and self.record:
            raise ValueError("--mock replays and --record records: choose one")
        if self.nearest and not self.mock:
            raise ValueError("--nearest needs --mock")
        if self.dask and (self.mock or self.record):
            raise ValueError("--dask does not go with --mock or --record, because workers cannot reach recordings/")
        if self.record and (self.reuse or self.early_stop):
            raise ValueError("--record must ask every case, so it does not go with --reuse or --early-stop")
        return self


def load_settings(options: Options | None = None) -> Settings:
    options = options or Options()
    given = options.model_dump(exclude_defaults=True)
    try:
        with explained(lambda name: f"EVCORE_{name.upper()}"):
            settings = Settings(**{name: value for name, value in given.items() if value != ""})
    except SettingsError as error:
        raise InputError(f'A variable is no JSON list, such as ["match", "contains"]: {error}.') from error
    settings._defined, settings._run_id = options._defined, options._run_id
    if options._is_whole:
        return settings.model_copy(update=options.part(Options) | {"out": settings.out, "judge_model": None})
    return settings


@contextmanager
def explained(spell: Callable[[str], str] = str) -> Iterator[None]:
    """Pydantic's first complaint as one message. `spell` gives a field's name as the user wrote it."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(spell(str(step)) if at == 0 else str(step) for at, step in enumerate(first["loc"]))
        raise InputError(f"{place}: " * bool(place) + f"{first['msg'].removeprefix('Value error, ')}.") from error
