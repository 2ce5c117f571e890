"""promptfoo's test files: tables with `__expected`, tests with `vars` and `assert`, and whole configs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from evcore.datasets.assertions import Load, as_javascript, fill, from_cell, read_assertions, variables_in
from evcore.datasets.entries import Entry, Reading, as_lines
from evcore.datasets.roles import usual_name
from evcore.datasets.text import MAX_YAML, read_text
from evcore.datasets.values import (
    an_object,
    as_list,
    decode_json,
    filled,
    json_value,
    objects,
    parse_json_file,
    spelled,
    typed_text,
)
from evcore.datasets.yaml_files import YamlFile
from evcore.errors import InputError

MAX_COMBINATIONS = 10_000
_SPECIAL = re.compile(r"__(expected|metadata|config|description|metric|threshold|prefix|suffix|provideroutput)")
_CONFIG = re.compile(r"__config:__expected([1-9][0-9]{0,3})?:threshold")
_REFERENCE = re.compile(rb"file://|defaultTest|prompts|providers|vars")
_TEST_KEYS = {"vars", "assert", "description", "metadata", "options", "threshold", "providerOutput", "id", "prompts"}
_UNSUPPORTED = ("provider", "providers", "assertScoringFunction", "transform", "postprocess", "transformVars")
_UNSUPPORTED_OPTIONS = (*_UNSUPPORTED[3:], "rubricPrompt", "storeOutputAs")
_TEXT_FILES = (".txt", ".md", ".json", ".yaml", ".yml", ".html", ".xml", ".j2")


def is_table(keys: list[str]) -> bool:
    return any(map(_SPECIAL.match, keys))


def read_row(row: dict[str, Any], reading: Reading) -> list[Entry]:
    return _entries(_row_as_test(row), reading)


def is_test(keys: list[str]) -> bool:
    return "vars" in keys or "assert" in keys


def read_test(row: dict[str, Any], reading: Reading) -> list[Entry] | None:
    has_vars = isinstance(spelled(row.get("vars")), dict) or typed_text(row.get("vars")).startswith("file://")
    if not (has_vars or objects(row.get("assert")) or usual_name("input", row) is None):
        return None
    return _entries(
        {name: spelled(value) if name in ("vars", "assert") else value for name, value in row.items()}, reading
    )


def is_config(document: Any) -> bool:
    keys = set(document) if isinstance(document, dict) else set()
    return bool(keys & {"tests", "scenarios"}) and bool(keys & {"prompts", "providers", "defaultTest"})


def with_defaults(row: dict[str, Any], config: dict[str, Any], file: Path) -> dict[str, Any]:
    """A test of a config, with what the config says of all of them."""
    test = _row_as_test(row) if is_table([name.strip().lower() for name in row]) else row
    defaults = config.get("defaultTest") or {}
    defaults = an_object(load(defaults, file) if isinstance(defaults, str) else defaults)
    if "prompts" in (merged := defaults | test):
        _refuse("prompts")
    merged["prompts"] = config.get("prompts")
    for key in ("vars", "metadata", "options"):
        merged[key] = _object(defaults.get(key), key, file) | _object(test.get(key), key, file)
    shared = [] if json_value(merged["options"].get("disableDefaultAsserts")) is True else defaults.get("assert")
    merged["assert"] = [*_listed(shared), *_listed(test.get("assert"))]
    return merged


def may_name_files(path: Path) -> bool:
    """Whether its cases may change while the file does not."""
    with path.open("rb") as file:
        return any(_REFERENCE.search(line.replace(b"\0", b"")) for line in file)  # UTF-16 has zeros between letters


def referred_files(reference: str, file: Path | None) -> list[Path]:
    """Only files beside or below the dataset: whoever wrote it must not have other files sent to a model."""
    folder, name = file.parent.resolve() if file else None, reference.removeprefix("file://")
    try:
        paths = (
            [path.resolve() for path in (sorted(folder.glob(name)) if "*" in name else [folder / name])]
            if folder
            else []
        )
    except (OSError, ValueError, NotImplementedError) as error:
        raise InputError(f"'{reference[:80]}' names no file: {error}.") from error
    if not (folder and all(path.is_relative_to(folder) for path in paths)):
        raise InputError(
            f"'{reference[:80]}' is outside the dataset's folder. Move it there, or write out its content."
        )
    if not paths:
        raise InputError(f"'{reference[:80]}' names no file.")
    return paths


def load(reference: str, file: Path | None) -> Any:
    path, *others = referred_files(reference, file)
    if others:
        raise InputError(f"'{reference[:80]}' names several files. List them one by one.")
    if path.suffix.lower() not in _TEXT_FILES:
        raise InputError(
            f"'{reference[:80]}' is not supported: nothing in a dataset is run as code,"
            f" and only these files are read: {', '.join(_TEXT_FILES)}."
        )
    text = read_text(path, MAX_YAML)
    if path.suffix.lower() == ".json":
        if len(values := parse_json_file(text, path)) != 1:
            raise InputError(f"{path} must hold one JSON value.")
        return values[0]
    return YamlFile(text, str(path)).only_document() if path.suffix.lower() in (".yaml", ".yml") else text.strip()


def _row_as_test(row: dict[str, Any]) -> dict[str, Any]:
    cells = {name.strip(): typed_text(value) for name, value in row.items()}
    special = {name.lower(): cell for name, cell in cells.items() if _SPECIAL.match(name.lower()) and cell.strip()}
    assertions = [
        from_cell(cell.strip()) | {"metric": special.get("__metric")}
        for name, cell in special.items()
        if name.startswith("__expected")
    ]
    for name, cell in special.items():
        if name.startswith("__config:"):
            if not (found := _CONFIG.fullmatch(name)):
                raise InputError(f"the column '{name}' is not supported. Write it as __config:__expected1:threshold.")
            for assertion in assertions[int(found[1] or 1) - 1 :][:1]:
                assertion["threshold"] = cell
    metadata = {
        name[len("__metadata:") :].removesuffix("[]"): _items(cell) if name.endswith("[]") else cell
        for name, cell in cells.items()
        if name.lower().startswith("__metadata:") and cell.strip()
    }
    return {
        "vars": {name: cell for name, cell in cells.items() if not _SPECIAL.match(name.lower())},
        "assert": assertions,
        "metadata": metadata,
        "options": {key: special[f"__{key}"] for key in ("prefix", "suffix") if f"__{key}" in special},
    } | {
        key: special[name]
        for key in ("description", "threshold", "providerOutput")
        if (name := f"__{key.lower()}") in special
    }


def _items(cell: str) -> list[str]:
    return [item.strip().replace("\\,", ",") for item in re.split(r"(?<!\\),", cell)]


def _entries(test: dict[str, Any], reading: Reading) -> list[Entry]:
    options = _object(test.get("options"), "options", reading.file)
    loader = partial(load, file=reading.file)
    for key in (*filter(test.get, _UNSUPPORTED), *filter(options.get, _UNSUPPORTED_OPTIONS)):
        _refuse(key)
    given = _object(test.get("vars"), "vars", reading.file) or {
        name: test[name] for name in test if name not in _TEST_KEYS
    }
    notes = _object(test.get("metadata"), "metadata", reading.file) | {
        key: test[key] for key in ("description",) if key in test
    }
    affixes = {f"__{key}": typed_text(options.get(key)) for key in ("prefix", "suffix")}
    for name in filter(affixes.get, affixes):
        if reading.placed and not reading.is_placed(name):
            raise InputError(f"this test has a {name[2:]}, which the template leaves out. Put {{{name}}} into it.")
    entries = []
    for variables in _combinations(given, loader, expand=json_value(options.get("disableVarExpansion")) is not True):
        assertions = _listed(test.get("assert"))
        parts: dict[str, Any] = {"checks": read_assertions(assertions, variables, loader, test.get("threshold"))}
        parts |= _request(test, variables, affixes, reading)
        if filled(test.get("providerOutput")) or reading.outputs:
            parts["output"] = test.get("providerOutput") or variables.get(usual_name("output", variables) or "")
        placed_affixes = {name: text for name, text in affixes.items() if reading.is_placed(name)}
        entries.append(Entry(parts, notes | variables | placed_affixes))
    if len(entries) == 1 and filled(test.get("id")):
        entries[0].parts["id"] = test["id"]
    return entries


def _request(
    test: dict[str, Any], variables: dict[str, Any], affixes: dict[str, str], reading: Reading
) -> dict[str, Any]:
    """The config's prompt. Else the variable that is named like a question, or all that no assertion names."""
    if test.get("prompts") and not reading.placed:
        template = _only_prompt(test["prompts"], reading.file)
        if isinstance(template, list):
            return {
                "messages": [
                    each | {"content": fill(typed_text(each.get("content")), variables)} for each in objects(template)
                ]
            }
        question = fill(template, variables)
    elif name := usual_name("input", variables):
        question = typed_text(variables[name])
    else:
        hidden = {*variables_in(test.get("assert")), usual_name("expected", variables)}
        question = as_lines({name: value for name, value in variables.items() if name not in hidden}) or as_lines(
            variables
        )
    return {"input": question if reading.placed else affixes["__prefix"] + question + affixes["__suffix"]}


def _only_prompt(prompts: Any, file: Path | None) -> str | list[Any]:
    first, *others = _listed(prompts)
    prompt: Any = first.get("raw") or first.get("id") if isinstance(first, dict) else first
    if isinstance(prompt, str) and re.fullmatch(r"file://.+|\S+\.\w{1,4}(:\w+)?", prompt) and "{{" not in prompt:
        prompt = load(prompt, file)
    if others or (isinstance(prompt, str) and "\n---\n" in prompt):
        raise InputError("the config has several prompts. In a benchmark, make each the 'template' of a candidate.")
    with suppress(ValueError):
        prompt = decode_json(prompt) if isinstance(prompt, str) and prompt.lstrip().startswith("[") else prompt
    return prompt if objects(prompt) else typed_text(prompt)


def _combinations(given: dict[str, Any], loader: Load, *, expand: bool) -> Iterator[dict[str, Any]]:
    """A variable that lists texts makes a test for each of them."""
    lists = [
        value if expand and isinstance(value, list) and value and type(value[0]) is str else [value]
        for value in given.values()
    ]
    if prod(map(len, lists)) > MAX_COMBINATIONS:
        raise InputError(f"its lists of variables make more than the limit of {MAX_COMBINATIONS:,} tests.")
    for values in product(*lists):
        variables = {name: _variable(value, loader) for name, value in zip(given, values, strict=True)}
        yield {name: _with_others(value, variables) for name, value in variables.items()}


def _variable(value: Any, loader: Load) -> Any:
    if isinstance(value, str) and value.startswith("file://"):
        return typed_text(loader(value))
    if isinstance(value, str):
        return as_javascript(value).removesuffix("\n")
    return value


def _with_others(value: Any, variables: dict[str, Any]) -> Any:
    named = variables_in(value) if isinstance(value, str) else set()
    return fill(value, variables) if named and named <= variables.keys() else value


def _object(value: Any, key: str, file: Path | None) -> dict[str, Any]:
    found = load(value, file) if isinstance(value, str) and key == "vars" and value.strip() else spelled(value)
    if filled(found) and not isinstance(found, dict):
        raise InputError(f"'{key}' must be keys and values, written as 'key: value'.")
    return found or {}


def _listed(value: Any) -> list[Any]:
    return as_list(value) if filled(value) else []


def _refuse(key: str) -> None:
    raise InputError(
        f"a test's '{key}' is not supported. The benchmark says what answers a case, and how it is scored."
    )
