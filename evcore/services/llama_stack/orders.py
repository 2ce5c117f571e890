"""From a request to the options of a run. Only what is built here reaches the rest of evcore."""

from collections.abc import Mapping

from evcore.benchmark import Benchmark, Sampling, ScorerSpec
from evcore.plan.addresses import Role
from evcore.plan.settings import Options, Settings
from evcore.services.llama_stack import functions
from evcore.services.llama_stack.models import Models
from evcore.services.llama_stack.protocol import BenchmarkConfig, Json, Params, SamplingParams
from evcore.store.store import Store

SERVERS_OWN = ("base_url", "judge_base_url", "embedder", "timeout", "concurrency")
"""The settings of `evcore api` that hold for each of its runs."""


class Orders:
    def __init__(self, settings: Settings, models: Models) -> None:
        self._settings, self._models = settings, models

    async def to_score(self, store: Store, wanted: Mapping[str, Params | None]) -> Options:
        specs = [functions.adjusted(functions.spec_of(store, name), params) for name, params in wanted.items()]
        return await self._options(store, Benchmark(name="scoring", scorers=specs), None)

    async def to_evaluate(self, store: Store, benchmark: Benchmark, config: BenchmarkConfig) -> Options:
        candidate, params = config.eval_candidate, config.scoring_params or {}
        model = await self._found(candidate.model, "candidate", benchmark.base_url)
        sampling = benchmark.sampling.model_dump(exclude_unset=True) | _sampling(candidate.sampling_params)
        changes: Json = {
            "candidates": [],
            "app": None,
            "early_stop": False,
            "sampling": Sampling(**sampling),
            "scorers": [functions.adjusted(spec, params.get(spec.label)) for spec in benchmark.scorers],
        }
        if candidate.system_message:
            changes |= {"system": candidate.system_message.text, "prompt": None}
        if config.num_examples:
            changes["limit"] = config.num_examples if config.num_examples > 0 else None
        return await self._options(store, benchmark.model_copy(update=changes), model)

    async def _options(self, store: Store, benchmark: Benchmark, model: str | None) -> Options:
        """Every model gets its provider's name, or LLAMA_STACK_BASE_URL would lead back to this server."""
        settings, url = self._settings, benchmark.judge_base_url or benchmark.base_url
        default = settings.judge or (settings.judge_model or "").removeprefix("llamastack/")
        unnamed = any(spec.is_judge and "model" not in spec.options for spec in benchmark.scorers)
        if judge := (unnamed and default) or benchmark.judge:
            benchmark.judge = await self._judge(judge, url)
        if embedder := settings.embedder or benchmark.embedder:
            benchmark.embedder = await self._judge(embedder, benchmark.embedder_base_url or url)
        benchmark.scorers = [await self._placed(spec, url) for spec in benchmark.scorers]
        options = Options(**settings.model_dump(include={*SERVERS_OWN} - {"embedder"}), model=model, out=store.root)
        options._defined, options._is_whole = benchmark, True
        return options

    async def _placed(self, spec: ScorerSpec, url: str | None) -> ScorerSpec:
        if not (spec.asks_a_model and (model := spec.options.get("model"))):
            return spec
        return spec.model_copy(update={"model": await self._judge(str(model), url)})

    async def _judge(self, model: str, url: str | None) -> str:
        """A caller's `python/` was refused when it came, so this one is from a file or a flag."""
        return model if model.startswith("python/") else await self._found(model, "judge", url)

    async def _found(self, model: str, role: Role, url: str | None) -> str:
        source = await self._models.find(model, role, url)
        return f"{source.provider}/{source.name}"


def _sampling(params: SamplingParams) -> Json:
    strategy = params.strategy
    by_strategy: dict[str, Json] = {
        "greedy": {},
        "top_p": {"temperature": strategy.temperature, "top_p": strategy.top_p},
        "top_k": {"temperature": strategy.temperature, "top_k": strategy.top_k},
    }
    # Scripts send a penalty of 1 to mean none, and some servers refuse the option.
    penalty = None if params.repetition_penalty == 1 else params.repetition_penalty
    given = {"max_tokens": params.max_tokens, "stop": params.stop, "repeat_penalty": penalty}
    return by_strategy[strategy.type] | {name: value for name, value in given.items() if value}
