"""Lists of models and prompts in a benchmark, which make a candidate for each combination."""

from collections.abc import Callable, Iterator
from itertools import product
from math import prod
from typing import Any

from evcore.benchmark import Benchmark, Variant
from evcore.errors import InputError

GRID_KEYS = ("model", "prompt", "system", "template")
_LARGEST = 100


def with_grid(given: Any, validate: Callable[[Any], Benchmark], refusal: Callable[[str, str], InputError]) -> Benchmark:
    """`refusal` takes a key and what is wrong with it, and adds the place."""
    lists = {key: given[key] for key in GRID_KEYS if isinstance(given, dict) and isinstance(given.get(key), list)}
    if not lists:
        return validate(given)
    for key, values in lists.items():
        if not (values and all(isinstance(each, str) and each.strip() for each in values)):
            raise refusal(key, f"'{key}' must be a text or a list of texts. Quote one that starts with a brace.")
        if len(set(values)) < len(values):
            raise refusal(key, f"'{key}' lists a value twice.")
    axes = {key: [*map(str, values)] for key, values in lists.items() if len(values) > 1}
    if (size := prod(map(len, axes.values()))) > _LARGEST:
        raise refusal(next(iter(axes)), f"The lists make {size:,} candidates, and the limit is {_LARGEST}.")
    benchmark = validate(given | {key: None if key in axes else values[0] for key, values in lists.items()})
    if axes:
        benchmark.candidates = [cell for each in benchmark.candidates or [Variant()] for cell in _cells(each, axes)]
    return benchmark


def _cells(variant: Variant, lists: dict[str, list[str]]) -> Iterator[Variant]:
    """The variant with each combination of the listed values that it does not set itself."""
    axes = {key: values for key, values in lists.items() if key not in variant.model_fields_set}
    for combination in product(*axes.values()):
        chosen = dict(zip(axes, combination, strict=True))
        numbered = [f"{key} {axes[key].index(chosen[key]) + 1}" for key in ("system", "template") if key in axes]
        cell = variant.model_copy(update=chosen)
        if axes and (variant.name or numbered):
            words = [variant.name, chosen.get("model") if variant.name else cell.model, cell.prompt, *numbered]
            cell.name = " ".join(filter(None, words))
        yield cell
