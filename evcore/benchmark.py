"""What a benchmark file may say. The published JSON Schema is made from these models."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PrivateAttr, model_validator

from evcore.project.functions import label_of

DEFAULT_MODEL = "ollama/llama3.2:1b"


def _joined(value: object) -> object:
    return " ".join(value) if isinstance(value, list | tuple) and value and set(map(type, value)) == {str} else value


Addresses = Annotated[str, BeforeValidator(_joined, json_schema_input_type=str | list[str])]
"""A server's address, or those of its replicas: a list, or one text with spaces or commas between them."""


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        validate_default=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    def part(self, section: type["Section"]) -> dict[str, Any]:
        """Its values for the keys that it has from this section."""
        return {name: getattr(self, name) for name in section.model_fields}


class Columns(Section):
    """Which column plays which part, by its name or a dotted path, and how to read cells that are ambiguous."""

    id: str | None = None
    input: str | None = None
    expected: str | None = None
    messages: str | None = None
    turns: str | None = None
    output: str | None = None
    checks: str | None = None
    choices: str | None = None
    """The options of a multiple-choice question."""
    passage: str | None = None
    """A text that is sent before the question. SQuAD's `context` by default."""
    count_from: int | None = Field(default=None, ge=0, le=1)
    """The number of the first option, where a gold is an option's number."""


class Sampling(Section):
    temperature: float | None = Field(default=0, ge=0)
    """null leaves it to the server."""
    seed: int | None = 42
    """Each repeat adds one to it."""
    max_tokens: int | None = Field(default=None, gt=0)
    top_p: float | None = Field(default=None, ge=0, le=1)
    top_k: int | None = None
    repeat_penalty: float | None = None
    stop: list[str] | None = None
    num_ctx: int | None = Field(default=None, gt=0)
    """The context size (Ollama only)."""
    think: bool | Literal["low", "medium", "high"] | None = None
    """Whether, or how hard, a reasoning model thinks."""
    stop_loops: bool = True
    """Stop a reply that repeats itself over and over. It counts as cut off."""
    extra: dict[str, Any] = {}
    """Further options, passed to the server unchecked."""

    @property
    def options(self) -> dict[str, Any]:
        unsaid = {"extra", "stop_loops"} if self.stop_loops else {"extra"}
        return self.model_dump(exclude_none=True, exclude=unsaid) | self.extra


class AgentSpec(Section):
    """The skill agent."""

    prompt: str = "agent"
    """A versioned prompt, as NAME or NAME@v2."""
    skills: str = "skills"
    """The folder of skills."""
    documents: str = "data/docs"
    """The folder that the `lookup` tool searches."""
    tools: list[str] = []
    """Further tools, each as module:function."""
    native_tools: bool = False
    """Offer tools through the server's tool calling instead of `TOOL name: argument` lines."""
    max_steps: int = Field(default=4, ge=1)
    """The most model calls for one user turn."""


class AppSpec(Section):
    """An application behind HTTP."""

    url: str
    headers: dict[str, str] = {}
    """`${NAME}` in a value is read from the environment."""
    body: Any = {"input": "{input}"}
    """The JSON to post. Its strings may hold `{input}`, `{messages}` or any `{column}`."""
    answer: str = "answer"
    """The path to the answer in the reply, such as `choices.0.text`."""
    tool_calls: str | None = None
    """The path to the tool calls."""
    context: str | None = None
    """The path to the retrieved passages, such as `documents.*.text`."""
    sources: str | None = None
    """The path to the ids of those passages."""
    version_url: str | None = None
    """An address whose reply changes whenever the application does."""


class Identity(Section):
    """What must stand behind the model's name, or the run fails."""

    digest: str | None = None
    """The digest, or its start."""
    quantization: str | None = None


class Candidate(Section):
    """What is under test."""

    model: str | None = None
    """ollama/NAME, openai/NAME, llamastack/NAME or python/module:function."""
    base_url: Addresses | None = None
    """The model's server, or a list of its replicas."""
    sampling: Sampling = Field(default_factory=Sampling)
    system: str | None = None
    """A system prompt."""
    prompt: str | None = None
    """A versioned prompt to use as the system prompt, as NAME or NAME@v2."""
    template: str | None = None
    """The user message, with `{input}` or any `{column}` in it."""
    json_schema: dict[str, Any] | None = None
    """The JSON Schema that replies must follow."""
    tools: list[dict[str, Any]] = []
    """Tool definitions for cases that have no `tools` column."""
    agent: AgentSpec | None = None
    app: AppSpec | None = None
    identity: Identity | None = None


class Prices(Section):
    """Per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class Variant(Candidate):
    """One of several candidates. What it leaves out comes from the top of the benchmark."""

    name: str | None = None
    key_variable: str | None = None
    """The environment variable that holds the key of its own `base_url`."""
    prices: Prices | None = None
    reference: bool = False
    """The others are compared with this one where no baseline is set, and its own verdict decides nothing."""


class ScorerSpec(Section):
    """A scorer or judge. All further keys are its options."""

    model_config = ConfigDict(extra="allow")

    id: str
    name: str | None = None
    """What to call its score, where not by its id."""

    _is_implied: bool = PrivateAttr(default=False)

    @classmethod
    def implied(cls, id: str) -> Self:
        """One that the user did not name, and that is dropped where the dataset has no use for it."""
        spec = cls(id=id)
        spec._is_implied = True
        return spec

    @property
    def label(self) -> str:
        return self.name or label_of(self.id)

    @property
    def is_judge(self) -> bool:
        return self.id.startswith("llm-as-judge::")

    @property
    def embeds(self) -> bool:
        return self.id == "similar"

    @property
    def asks_a_model(self) -> bool:
        return self.is_judge or self.embeds

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


def _spec_from_id(value: object) -> object:
    return {"id": value} if isinstance(value, str) else value


Named = Annotated[ScorerSpec, BeforeValidator(_spec_from_id, json_schema_input_type=str | ScorerSpec)]


class Limits(Section):
    @property
    def bounds(self) -> dict[Any, float]:
        return self.model_dump(exclude_none=True)

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if not self.bounds:
            *others, last = type(self).model_fields
            raise ValueError(f"give {', '.join(others)} or {last}")
        return self


class Threshold(Limits):
    min_mean: float | None = None
    max_mean: float | None = None
    min_row: float | None = None
    """Every row must reach this."""
    max_row: float | None = None
    """No row may pass this."""

    @property
    def is_ceiling(self) -> bool:
        return (self.min_mean, self.min_row) == (None, None) != (self.max_mean, self.max_row)


class Rise(Limits):
    max_ratio: float | None = Field(default=None, gt=0)
    """At most so many times the baseline's."""
    max_rise: float | None = Field(default=None, ge=0)
    """At most so much above the baseline's."""


Trait = Literal[
    "latency_ms",
    "latency_median_ms",
    "latency_p95_ms",
    "tokens",
    "cost",
    "characters",
    "refusals",
    "cut_offs",
    "invalid_json",
    "text_changed",
]


class Gate(Section):
    scope: Literal["suite", "general"] = "suite"
    """`suite`: these cases are the specification. `general`: they are a sample of cases like them."""
    thresholds: dict[str, Threshold] = {}
    """Bounds on any score or descriptor, by its name."""
    relative: dict[Trait, Rise] = {}
    """Bounds on latency, tokens, refusals and the like, relative to the baseline."""
    compare: list[str] | None = None
    """The scores that must not fall below the baseline's. All of them by default."""
    tolerance: float = Field(default=0.05, ge=0, lt=1)
    """The loss that does not matter, as a share of the score's scale."""
    alpha: float = Field(default=0.05, gt=0, lt=0.5)
    """The highest chance of a false alarm."""
    allow_inconclusive: bool = False
    """Exit with 0 where there are too few cases to tell."""
    allow_missing: float = Field(default=0, ge=0, lt=1)
    """The share of rows that may be errors or unscored."""
    critical: str = "critical"
    """The column that marks cases which fail the run on their own."""
    cluster: str = "cluster"
    """The column that groups cases which are not independent."""


class Deciding(Section):
    """How scores become a verdict."""

    gate: Gate = Field(default_factory=Gate)
    slices: list[str] = ["skill", "category"]
    """The columns to break the results down by."""
    prices: Prices | None = None


class Measuring(Deciding):
    """How answers become scores."""

    scorers: list[Named] = []
    """`match` where this key is left out and the dataset has golds. A dataset with checks adds `checks`."""
    descriptors: list[Named] = []
    """Figures to record beside the scores: evcore's, or Evidently's as `evidently::ClassName`."""
    judge: str | None = None
    """The model that judges use, as PROVIDER/NAME."""
    judge_base_url: Addresses | None = None
    judge_sampling: Sampling = Field(default_factory=Sampling)
    embedder: str | None = None
    """The embedding model that `similar` uses, as PROVIDER/NAME."""
    embedder_base_url: Addresses | None = None
    """Its server, where that is not the judge's."""


class Benchmark(Measuring, Candidate):
    """A dataset, what answers it, the scorers and the gate."""

    name: str = ""
    """The file's name by default."""
    description: str = ""
    dataset: str | None = None
    """A file, an http(s) URL or a registered name."""
    columns: Columns = Field(default_factory=Columns)
    baseline: str | None = None
    """An exported baseline, as a path from this file. It counts where none is given or pinned."""
    candidates: list[Variant] = []
    repeats: int = Field(default=1, ge=1, le=1000)
    limit: int | None = Field(default=None, ge=1)
    """Use only the first cases."""
    early_stop: bool = False
    concurrency: int = Field(default=64, ge=1, le=4096)
    """The most calls at once. Pacing finds what the server can take below it."""
    timeout: float = Field(default=300, gt=0)
    """Seconds for one call."""
    retries: int = Field(default=7, ge=0)
    """How often a call is tried again after a passing fault."""
    patience: float = Field(default=70, ge=0)
    """Seconds to wait for a server that went down during the run."""
    signature: bool = True
    """Where a server shows no digest, recognise its model by 24 calls of one token each."""
    sign_every: float = Field(default=3600, ge=0)
    """The fewest seconds between two signatures that `watch` takes of one model."""
    scorer_timeout: float = Field(default=30, gt=0)
    """Seconds for one scorer on one case."""

    _file: Path | None = PrivateAttr(default=None)
    """Where it was read from. Its prompts and skills are looked for around there."""
