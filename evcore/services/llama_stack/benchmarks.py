"""The benchmarks that the commands know. One that a caller registers becomes a YAML file in DIR."""

from contextlib import suppress
from pathlib import Path
from threading import Lock

import yaml

from evcore.benchmark import Benchmark, Deciding, ScorerSpec
from evcore.errors import InputError
from evcore.plan.benchmarks import load_benchmark
from evcore.plan.plan import dataset_name, known_benchmarks, with_default_scorers
from evcore.project.files import as_json, digest, slug, write_text
from evcore.project.folders import TEMPLATE
from evcore.services.llama_stack import datasets, functions
from evcore.services.llama_stack.protocol import Json, NewBenchmark, already_exists, resource
from evcore.stages.register_dataset import LATEST, is_registered, is_url
from evcore.store.database import read_json
from evcore.store.store import Store

PROVIDER = "meta-reference"
_changing = Lock()


def listed(store: Store) -> list[Json]:
    found = []
    for name in sorted(_files(store)):
        with suppress(InputError):  # a file that cannot be read hides no other
            found.append(described(store, name))
    return found


def described(store: Store, name: str) -> Json:
    benchmark = load(store, name)
    dataset = (benchmark.dataset or "").removesuffix(LATEST)
    details = _details(store, name)
    return resource("benchmark", name, PROVIDER, details.get("provider_benchmark_id")) | {
        "dataset_id": dataset_name(dataset) if _is_source(store, benchmark.dataset or "") else dataset,
        "scoring_functions": [spec.label for spec in benchmark.scorers],
        "metadata": details.get("metadata") or {},
    }


def load(store: Store, name: str) -> Benchmark:
    if name not in (files := _files(store)):
        raise InputError(f"Benchmark '{name}' not found")
    return with_default_scorers(load_benchmark(files[name]))


def scoring_with(store: Store, name: str, names: list[str]) -> Benchmark:
    """For other rows and scoring functions than its own, to which its gate and slices do not apply."""
    benchmark = load(store, name)
    own = {spec.label: spec for spec in benchmark.scorers}
    specs = [own.get(label) or functions.spec_of(store, label) for label in dict.fromkeys(names)]
    judge = benchmark.judge if any(spec.is_judge for spec in specs) else None
    return benchmark.model_copy(update=Deciding().part(Deciding) | {"scorers": specs, "judge": judge, "repeats": 1})


def dataset_of(store: Store, benchmark: Benchmark) -> str:
    """A registered dataset goes by its version, so that no file of the same name is read in its place."""
    named = benchmark.dataset or ""
    if _is_source(store, named) or "@v" in named:
        return named
    dataset = datasets.to_read(store, named.removesuffix(LATEST))
    return f"{dataset.name}@v{dataset.version}"


def register(store: Store, new: NewBenchmark) -> None:
    name, path = new.benchmark_id, _own_file(store, new.benchmark_id)
    details = new.model_dump(exclude={"provider_id"}) | {"metadata": new.metadata or {}}
    specs = [functions.spec_of(store, function) for function in dict.fromkeys(new.scoring_functions)]
    with _changing:
        if store.catalog.benchmarks.get(name):
            if _details(store, name) != details:
                raise already_exists("benchmark", name)
            return
        dataset = new.dataset_id + LATEST * bool(Path(new.dataset_id).suffix)  # or it would read as a file's name
        _write(path, Benchmark(name=name, dataset=dataset or None, scorers=specs))
        write_text(path.with_suffix(".json"), as_json(details))
        store.catalog.benchmarks.set(name, str(path))


def unregister(store: Store, name: str) -> None:
    """Its runs and its baseline stay, and so does a file that someone wrote."""
    with _changing:
        if not store.catalog.benchmarks.get(name):
            load(store, name)
            raise InputError(f"Benchmark '{name}' is a file in data/benchmarks/, and was never registered.")
        store.catalog.benchmarks.remove(name)
        for suffix in (".yaml", ".json"):
            _own_file(store, name).with_suffix(suffix).unlink(missing_ok=True)


def renew(store: Store, spec: ScorerSpec) -> None:
    """Benchmarks name a scoring function, so they follow when it is registered anew."""
    with _changing:
        for name in store.catalog.benchmarks.all():
            if spec.label in _details(store, name).get("scoring_functions", ()):
                benchmark = load(store, name)
                benchmark.scorers = [spec if old.label == spec.label else old for old in benchmark.scorers]
                _write(_own_file(store, name), benchmark)


def _files(store: Store) -> dict[str, Path]:
    """Without evcore's own examples: a script may want their names."""
    registered = store.catalog.benchmarks.all()
    known = known_benchmarks(store).items()
    return {name: path for name, path in known if name in registered or not path.is_relative_to(TEMPLATE / "data")}


def _is_source(store: Store, dataset: str) -> bool:
    """Whether it is a file or an address. `register` writes neither, so someone with access to the file did."""
    is_file = Path(dataset).suffix and not dataset.endswith(LATEST)
    return bool(is_url(dataset) or (is_file and not is_registered(store, dataset)))


def _own_file(store: Store, name: str) -> Path:
    return store.root / "api" / "benchmarks" / f"{slug(name)[:50]}-{digest(name)[:12]}.yaml"


def _details(store: Store, name: str) -> Json:
    """What the caller sent, while the name still stands for the file that this made."""
    path = _own_file(store, name)
    if store.catalog.benchmarks.get(name) != str(path) or not path.with_suffix(".json").exists():
        return {}
    return read_json(path.with_suffix(".json"), Json)


def _write(path: Path, benchmark: Benchmark) -> None:
    keys = benchmark.model_dump(mode="json", exclude_unset=True)
    write_text(path, yaml.safe_dump(keys, sort_keys=False, allow_unicode=True))
