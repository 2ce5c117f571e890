"""Flags, environment and the benchmark file, merged into one plan for each candidate."""

from collections import Counter
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from evcore.benchmark import DEFAULT_MODEL, Benchmark, Candidate, Columns, Sampling, ScorerSpec, Variant
from evcore.datasets.download import public_url
from evcore.errors import InputError, suggest
from evcore.plan.addresses import Source, are_among, check_keys, locate
from evcore.plan.benchmarks import load_benchmark
from evcore.plan.settings import Modes, Settings, explained
from evcore.project import folders
from evcore.store.baselines import open_baseline
from evcore.store.run import Run
from evcore.store.store import Store, new_run_id


class Plan(Modes):
    """Everything that decides one run."""

    benchmark: Benchmark
    """With one candidate, at its top."""
    name: str = ""
    reference: bool = False
    source: Source | None = None
    """None where the answers were made elsewhere."""
    judges: dict[str, Source] = {}
    """By the name of their score."""
    baseline: str | None = None
    run_id: str = Field(default_factory=new_run_id, exclude=True)
    started: str = Field(default="", exclude=True)
    """The id of the first run of the same command."""
    out: Path = Field(default=Path(), exclude=True)
    dashboard: bool = Field(default=False, exclude=True)
    """Whether the run goes to Evidently, which takes seconds to load."""

    @classmethod
    def of(cls, run: Run, store: Store) -> Self:
        """The plan that a stored run followed."""
        plan = cls.model_validate(run.manifest.plan | {"out": store.root, "run_id": run.id})
        file = store.catalog.benchmark_files.get(plan.benchmark.name)
        plan.benchmark._file = Path(file) if file else None
        return plan

    def stored(self) -> dict[str, Any]:
        """Without what could be a secret or a path of this machine: runs are exported and shared."""
        plan = self.model_dump(mode="json")
        benchmark = plan["benchmark"]
        benchmark["dataset"] = benchmark["dataset"] and dataset_name(benchmark["dataset"])
        benchmark["baseline"] = None  # the plan has the id of its run
        for section in (benchmark, *benchmark["candidates"], plan["source"] or {}):
            if app := section.get("app"):
                app.update(url=public_url(app["url"]), headers=dict.fromkeys(app["headers"], "***"), version_url=None)
        return plan


def make_plans(settings: Settings) -> list[Plan]:
    """References come first, because the others are compared with them."""
    store = Store(settings.out)
    benchmark = choose_benchmark(settings, store)
    if not benchmark.dataset:
        raise InputError(f"The benchmark '{benchmark.name}' names no dataset. Add `dataset:` or give --dataset.")
    if sum(variant.reference for variant in benchmark.candidates) > 1:
        raise InputError(f"The benchmark '{benchmark.name}' may mark only one candidate as the reference.")
    variants = sorted(benchmark.candidates, key=lambda variant: not variant.reference) or [Variant()]
    plans = [_plan(benchmark, variant, settings, store) for variant in variants]
    plans[0].run_id = settings._run_id or plans[0].run_id
    for plan in plans:
        plan.started = plans[0].run_id
    for name, count in Counter(plan.name for plan in plans).items():
        if count > 1:
            raise InputError(f"{count} candidates of '{benchmark.name}' are called '{name}'. Give each a `name`.")
    check_keys(plan.source for plan in plans if plan.source)
    return plans


def choose_benchmark(settings: Settings, store: Store) -> Benchmark:
    if settings._defined or (settings.dataset and not settings.benchmark):
        benchmark = with_settings(settings._defined or Benchmark(), settings)
        return benchmark.model_copy(update={"name": benchmark.name or dataset_name(benchmark.dataset or "")})
    return with_settings(find_benchmark(settings.benchmark or "demo", store), settings)


def known_benchmarks(store: Store) -> dict[str, Path]:
    shipped = {path.stem: path for path in folders.find_all("data/benchmarks/*.y*ml")}
    return shipped | {name: Path(path) for name, path in store.catalog.benchmarks.all().items()}


def names_a_file(benchmark: str) -> bool:
    return benchmark.lower().endswith((".yaml", ".yml"))


def find_benchmark(name: str, store: Store) -> Benchmark:
    if names_a_file(name):
        return load_benchmark(folders.find(name))
    known = known_benchmarks(store)
    if name not in known:
        hint = "For a file of cases, use --dataset." if Path(name).is_file() else suggest(name, known)
        raise InputError(f"No benchmark '{name}'. {hint}")
    return load_benchmark(known[name])


def dataset_name(source: str) -> str:
    return Path(public_url(source) if "://" in source else source.partition("@v")[0]).stem or "dataset"


def with_settings(benchmark: Benchmark, settings: Settings) -> Benchmark:
    judge = settings.judge or settings.judge_model or benchmark.judge
    registered = Store(settings.out).catalog.scorers.all().values() if settings.scorers else ()
    by_name = {spec.label: spec for spec in (*map(ScorerSpec.model_validate_json, registered), *benchmark.scorers)}
    named = [by_name.get(name) or ScorerSpec(id=name) for name in dict.fromkeys(settings.scorers)]
    named += [spec for spec in benchmark.scorers if named and spec.id == "checks" and spec not in named]
    scorers = named or with_default_scorers(benchmark).scorers
    if judge and not any(spec.is_judge for spec in scorers):
        scorers = [*scorers, ScorerSpec.implied("llm-as-judge::base")]
    changes = {"judge": judge, "scorers": scorers, "columns": mapped_columns(settings.columns, benchmark.columns)}
    signing = {"signature": False} if settings.no_signature else {}
    return benchmark.model_copy(update=settings.overrides(Benchmark) | changes | signing)


def with_default_scorers(benchmark: Benchmark) -> Benchmark:
    """`scorers: []` asks for none."""
    is_named = "scorers" in benchmark.model_fields_set
    return benchmark if is_named else benchmark.model_copy(update={"scorers": [ScorerSpec.implied("match")]})


def mapped_columns(mappings: list[str], columns: Columns) -> Columns:
    for part, equals, column in (mapping.partition("=") for mapping in mappings):
        if not equals:
            raise InputError(f"--column {part}: write it as PART=COLUMN, such as input=Question.")
        if part not in Columns.model_fields:
            raise InputError(f"--column: there is no part '{part}'. {suggest(part, Columns.model_fields)}")
        with explained("--column {}".format):
            columns = Columns.model_validate(columns.model_dump() | {part: column})
    return columns


def measuring_plan(
    benchmark: Benchmark,
    name: str,
    source: Source | None,
    settings: Settings,
    store: Store,
    known: dict[str, Source] | None = None,
) -> Plan:
    """The plan for answers from this source: its judges, unless they are `known`, and its baseline."""
    baseline = settings.baseline or store.catalog.baselines.get(benchmark.name) or benchmark.baseline
    plan = Plan(
        benchmark=benchmark,
        name=name,
        source=source,
        judges={
            spec.label: (known or {}).get(spec.label) or locate_judge(spec, benchmark, source, settings, spec.embeds)
            for spec in benchmark.scorers
            if spec.asks_a_model
        },
        baseline=baseline and open_baseline(store, baseline).id,
        out=store.root,
        **settings.part(Modes),
    )
    check_keys(plan.judges.values())
    return plan


def _plan(benchmark: Benchmark, variant: Variant, settings: Settings, store: Store) -> Plan:
    own = {name: getattr(variant, name) for name in variant.model_fields_set & {*Candidate.model_fields, "prices"}}
    for name in ("sampling", "agent", "app"):  # a variant changes only the keys that it names
        if own.get(name) and (shared := getattr(benchmark, name)):
            own[name] = shared.model_copy(update=own[name].model_dump(exclude_unset=True))
    merged = benchmark.model_copy(update=own | {"candidates": [], "base_url": benchmark.base_url})
    merged.sampling = merged.sampling.model_copy(update=settings.overrides(Sampling))
    if merged.app and not (variant.model or settings.model):
        source = Source(provider="http", name=public_url(merged.app.url).split("://")[-1], app=merged.app)
    else:
        llama_model = settings.llama_model and f"ollama/{settings.llama_model.removeprefix('ollama/')}"
        model = variant.model or settings.model or settings.candidate_model or llama_model or benchmark.model
        source = locate(
            model or DEFAULT_MODEL, "candidate", settings, merged.sampling, merged.base_url, variant.base_url
        )
        source.key_variable = variant.key_variable or source.key_variable
        merged.model = variant.model or settings.model or benchmark.model
    prompt = variant.prompt or (variant.agent and variant.agent.prompt)
    name = variant.name or (f"{source.model} {prompt}" if prompt else source.model)
    plan = measuring_plan(merged, name, source, settings, store)
    plan.reference = variant.reference
    return plan


def locate_judge(
    spec: ScorerSpec, benchmark: Benchmark, candidate: Source | None, settings: Settings, embeds: bool
) -> Source:
    named = spec.options.get("model") or (embeds and benchmark.embedder) or benchmark.judge
    if not embeds:
        return _judge(named, benchmark, candidate, settings)
    if not (named or (candidate and candidate.is_model and not benchmark.embedder_base_url)):
        raise InputError("`similar` needs an embedding model. Name one, as in --embedder ollama/all-minilm.")
    unsampled = Sampling(temperature=None, seed=None)
    if url := benchmark.embedder_base_url:  # like a candidate's own server, it is shown no other server's key
        return locate(str(named), "candidate", settings, unsampled, None, url)
    return _judge(named, benchmark, candidate, settings).sampled(unsampled)


def _judge(named: object, benchmark: Benchmark, candidate: Source | None, settings: Settings) -> Source:
    """Where no judge is named, the candidate's model is asked, and the run says that it grades itself."""
    if not named and candidate and candidate.is_model and not (settings.judge_base_url or benchmark.judge_base_url):
        return candidate.sampled(benchmark.judge_sampling)
    model = str(named or (candidate.model if candidate and candidate.is_model else DEFAULT_MODEL))
    source = locate(model, "judge", settings, benchmark.judge_sampling, benchmark.judge_base_url or benchmark.base_url)
    if candidate and not source.key_variable and are_among(source.addresses, candidate.addresses):
        source.key_variable = candidate.key_variable
    return source
