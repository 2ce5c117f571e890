"""Benchmark files and the lists of those that run by themselves. Run as a module, it prints the files' JSON Schema."""

import os.path
from functools import partial
from pathlib import Path
from typing import Any

from evcore.benchmark import Benchmark, Section
from evcore.datasets.text import MAX_YAML, read_text
from evcore.datasets.yaml_files import YamlFile
from evcore.datasets.yaml_models import as_model, load_model
from evcore.errors import InputError
from evcore.plan.grid import GRID_KEYS, with_grid
from evcore.project import folders
from evcore.project.files import as_json


class Lists(Section):
    nightly: list[str] = []
    watch: list[str] = []


def read_lists() -> Lists:
    path = folders.find("deployments/benchmarks.yaml")
    return load_model(read_text(path, MAX_YAML), Lists, str(path))


def load_benchmark(path: Path) -> Benchmark:
    file = YamlFile(read_text(path, MAX_YAML), str(path))
    validate = partial(as_model, file, Benchmark)
    benchmark = with_grid(file.only_document(), validate, lambda key, cause: file.error_at((key,), cause))
    if not benchmark.model_fields_set:
        raise InputError(f"{path} is empty. A benchmark names at least its dataset.")
    benchmark.name, benchmark._file = benchmark.name or path.stem, path.resolve()
    # Unlike Path.is_file, os.path.isfile takes a URL that is too long for a file name.
    if benchmark.dataset and os.path.isfile(beside := path.parent / benchmark.dataset):  # noqa: PTH113
        benchmark.dataset = str(beside.parent.resolve() / beside.name)
    if benchmark.baseline:
        benchmark.baseline = str(path.resolve().parent / benchmark.baseline)
    return benchmark


def benchmark_schema() -> dict[str, Any]:
    schema = Benchmark.model_json_schema()
    for key in GRID_KEYS:
        schema["properties"][key]["anyOf"].append({"type": "array", "items": {"type": "string"}, "minItems": 1})
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


if __name__ == "__main__":
    print(as_json(benchmark_schema()))
