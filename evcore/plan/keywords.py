"""From what Python code passes, functions and tables included, to options that only name things."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from evcore.benchmark import Benchmark
from evcore.datasets.cases import cases_from_rows
from evcore.errors import InputError
from evcore.plan.columns import placed_columns
from evcore.plan.grid import with_grid
from evcore.plan.plan import find_benchmark, mapped_columns
from evcore.plan.settings import Options, explained, given_options, load_settings, options_of
from evcore.project.functions import name_of
from evcore.store.store import Store, timestamp

_IN_MEMORY = "in-memory"
_LISTS = {name for name, field in Options.model_fields.items() if field.annotation == list[str]}
"""Their flags are singular, and so may their keywords be."""


def options_from(keywords: dict[str, Any], command: Literal["run", "score", "rescore", "compare"] = "run") -> Options:
    """The keys of a benchmark file are keywords too, and replace those of the benchmark."""
    given = {name + "s" * (f"{name}s" in _LISTS): value for name, value in keywords.items() if value is not None}
    for name in given.keys() & Options.model_fields.keys() - {*options_of(command), "out"}:
        raise InputError(f"{command} has no option {name}.")
    keys = dict(given.pop("benchmark")) if isinstance(given.get("benchmark"), Mapping) else {}
    keys |= {name: given.pop(name) for name in list(given) if _is_benchmark_key(name, given[name])}
    dataset = given.pop("dataset", keys.get("dataset"))
    rows = None if isinstance(dataset, str | os.PathLike | None) else dataset
    if rows is not None:
        keys.pop("dataset", None)
    for name in given.keys() & _LISTS:
        given[name] = _as_list(given[name])
    if hasattr(broken := given.get("broken", ""), "run_id"):
        given["broken"] = broken.run_id
    if hasattr(baseline := given.get("baseline", ""), "run_id"):
        given = {"out": baseline.out} | given | {"baseline": baseline.run_id}
    given, keys = _named([given | ({"dataset": dataset} if rows is None else {}), keys], "", defaultdict(dict))
    options = given_options(given, str)
    store = Store(load_settings(options).out)
    if keys or rows is not None:
        options._defined = _benchmark(options, keys, store)
    if rows is not None:
        _register(rows, options, store, outputs=command == "score")
    return options


def _is_benchmark_key(name: str, value: object) -> bool:
    """An option cannot say "no scorer" or give one its settings, or list models, but a benchmark can."""
    if name == "model":
        return isinstance(value, list)
    if name == "scorers" and isinstance(value, list | tuple):
        return not value or any(isinstance(scorer, Mapping) for scorer in value)
    return name in Benchmark.model_fields and name not in Options.model_fields


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [f"{name}={item}" for name, items in value.items() for item in _as_list(items)]
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _named(value: Any, key: str, together: defaultdict[bool, dict[str, Any]]) -> Any:
    if isinstance(value, Mapping):
        return {name: _named(item, name, together) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_named(item, key, together) for item in value]
    if callable(value):
        name = name_of(value, together[key == "model"])
        return f"python/{name}" if key == "model" else name
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _benchmark(options: Options, keys: dict[str, Any], store: Store) -> Benchmark:
    named = find_benchmark(options.benchmark, store) if options.benchmark else Benchmark()
    with explained():
        given = named.model_dump(exclude_unset=True) | keys
        benchmark = with_grid(given, Benchmark.model_validate, lambda _, cause: InputError(cause))
    benchmark._file = named._file
    return benchmark


def _register(rows: Any, options: Options, store: Store, outputs: bool) -> None:
    """Rows become a registered dataset, so that no Prefect parameter holds them."""
    benchmark = options._defined
    assert benchmark is not None
    columns = mapped_columns(options.columns, benchmark.columns)
    cases = cases_from_rows(rows, columns, outputs=outputs, placed=placed_columns(benchmark))
    dataset = store.create().catalog.add_dataset(_IN_MEMORY, "The dataset", cases, timestamp())
    options.dataset, options.columns = f"{dataset.name}@v{dataset.version}", []
    benchmark.columns = type(benchmark.columns)()
