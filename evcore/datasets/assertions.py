"""promptfoo's assertions as checks, with the meaning that they have in its version 0.126."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from evcore.datasets.cells import follow
from evcore.datasets.values import at_line_of, json_value, typed_text
from evcore.datasets.yaml_files import YamlFile
from evcore.errors import InputError, suggest

_LISTS = ("contains-any", "contains-all", "icontains-any", "icontains-all")
_SCHEMAS = ("is-json", "contains-json")
_NEED_NO_VALUE = (*_SCHEMAS, "is-xml", "contains-xml", "is-html", "contains-html", "is-refusal", "latency")
DETERMINISTIC = (
    *_LISTS,
    *_NEED_NO_VALUE,
    *("equals", "contains", "icontains", "starts-with", "regex", "levenshtein", "word-count", "finish-reason"),
    *("bleu", "gleu", "rouge-n", "tool-call-f1"),
)
SUPPORTED = (*DETERMINISTIC, "llm-rubric", "similar", "similar:cosine", "assert-set")
_CODE = ("javascript", "python", "ruby", "webhook")
_OTHERS = (
    "agent-rubric answer-relevance classifier contains-sql context-faithfulness context-recall context-relevance"
    " conversation-relevance cost factuality g-eval guardrails is-sql is-valid-function-call"
    " is-valid-openai-function-call is-valid-openai-tools-call meteor model-graded-closedqa model-graded-factuality"
    " moderation perplexity perplexity-score pi rouge-l rouge-s search-rubric similar:dot similar:euclidean skill-used"
    " trace-error-spans trace-span-count trace-span-duration trajectory:goal-success trajectory:step-count"
    " trajectory:tool-args-match trajectory:tool-sequence trajectory:tool-used"
)
_TYPES = sorted({*SUPPORTED, *_CODE, *_OTHERS.split()} - {"assert-set"}, key=len, reverse=True)
_CELL = re.compile(rf"((?:not-)?({'|'.join(_TYPES)}))(?:\(([0-9]+(?:\.[0-9]+)?)\))?(?::(.*))?", re.DOTALL)
_CELL_ALIASES = {"fn:": "javascript:", "eval:": "javascript:", "grade:": "llm-rubric:"}
_CELL_THRESHOLDS = {"similar": 0.8, "latency": 0.75, "levenshtein": 0.75, "rouge-n": 0.75}
_FIELD = re.compile(r'[\s,]*+(?:"((?:\\["\\]|""|[^"])*+)"\s*+(?=,|$)|([^",][^,]*+))')
_VARIABLE = re.compile(r"\{\{-?\s*+([\w.]++)\s*+-?\}\}")
_TEMPLATE_CODE = re.compile(r"\{\{.{0,60}|\{%.{0,60}")

Load = Callable[[str], Any]
"""Gives the content of a `file://` reference."""


def from_cell(cell: str) -> dict[str, Any]:
    """A cell such as `icontains: oslo` or `similar(0.9): Hello`. Any other text must equal the reply."""
    for alias, name in _CELL_ALIASES.items():
        cell = name + cell.removeprefix(alias) if cell.startswith(alias) else cell
    if not (found := _CELL.fullmatch(cell)):
        return {"type": "equals", "value": cell}
    name, kind, threshold, value = found.groups()
    value = (comma_separated(value) if kind in _LISTS else value.strip()) if value else None
    return {"type": name, "value": value, "threshold": float(threshold) if threshold else _CELL_THRESHOLDS.get(kind)}


def comma_separated(text: str) -> list[str]:
    fields, end = [], 0
    while found := _FIELD.match(text, end):
        quoted, end = found[1], found.end()
        fields.append(found[2].strip() if quoted is None else re.sub(r'\\(["\\])|"(")', r"\1\2", quoted))
    if text[end:].strip(", \t\n"):
        raise InputError(f"the quotes in '{text.strip()[:60]}' do not enclose whole items.")
    return fields


def read_assertions(
    assertions: Any, variables: Mapping[str, Any], load: Load | None = None, threshold: Any = None
) -> list[dict[str, Any]]:
    """With a threshold they are one check, which holds where their weighted mean reaches it."""
    if not isinstance(assertions, list) or not all(isinstance(each, dict) for each in assertions):
        raise InputError("'assert' must be a list, such as [{type: contains, value: refund}].")
    checks, weights = [], []
    for assertion in assertions:
        with at_line_of(assertion):
            weight = _number(assertion.get("weight", 1), "weight")
            found = _checks(assertion, variables, load)
            if threshold is not None and (
                len(found) > 1 or any(check["id"] != "promptfoo::assertion" for check in found)
            ):
                raise InputError(f"'{assertion['type']}' is not supported under a test's or a set's 'threshold'.")
        if weight:  # with none, an assertion cannot fail
            checks += found
            weights += [weight] * len(found)
    if threshold is None or not checks:
        return checks
    members = [check | {"weight": weight} for check, weight in zip(checks, weights, strict=True)]
    name = f"{_number(threshold, 'threshold'):g} of {', '.join(check['name'] for check in checks)}"
    return [_check(name, type="assert-set", value=members, threshold=_number(threshold, "threshold"))]


def fill(template: str, variables: Mapping[str, Any]) -> str:
    """Of Nunjucks only `{{name}}`: all else is code."""

    def value_of(found: re.Match[str]) -> str:
        if found[1].split(".")[0] not in variables:
            raise InputError(f"'{found[0]}' names no variable of this test. {suggest(found[1], variables)}")
        return as_javascript(variables[found[1]] if found[1] in variables else follow(variables, found[1]))

    if code := _TEMPLATE_CODE.search(_VARIABLE.sub("", template)):
        raise InputError(f"the template code '{code[0]}' is not supported: only a plain {{{{variable}}}} is filled in.")
    return _VARIABLE.sub(value_of, template)


def variables_in(value: Any) -> set[str]:
    return {name.split(".")[0] for name in _VARIABLE.findall(typed_text(value))}


def as_javascript(value: Any) -> str:
    """The text that JavaScript makes of a value: `1.10` is 1.1 there."""
    value = json_value(value)
    if isinstance(value, list):
        return ",".join(map(as_javascript, value))
    return typed_text(int(value) if isinstance(value, float) and value.is_integer() else value)


def _checks(assertion: dict[str, Any], variables: Mapping[str, Any], load: Load | None) -> list[dict[str, Any]]:
    name = typed_text(assertion.get("type")).strip().lower()
    kind, threshold = name.removeprefix("not-"), assertion.get("threshold")
    _refuse_unsupported(name, assertion)
    if name == "assert-set":
        return read_assertions(assertion.get("assert"), variables, load, threshold)
    value = _value(kind, json_value(assertion.get("value")), variables, load)
    threshold = None if threshold is None else _number(threshold, "threshold")
    if kind not in _NEED_NO_VALUE and (value in (None, []) or (value == "" and kind not in ("equals", "levenshtein"))):
        raise InputError(f"the assertion '{name}' needs a value.")
    shown = ", ".join(map(typed_text, value)) if isinstance(value, list) else value
    title = ": ".join(
        filter(None, (typed_text(assertion.get("metric")), name, typed_text(threshold if shown is None else shown)))
    )
    if kind == "llm-rubric":
        check = _check(title, id="llm-as-judge::rubric", value=[typed_text(value)])
    elif kind.startswith("similar"):
        check = _check(title, id="similar", value=value, facts=False, min=0.75 if threshold is None else threshold)
    else:
        form = json_value(assertion.get("normalizeUnicode")) if kind in ("equals", "contains") else None
        check = _check(title, type=kind, value=value, threshold=threshold, form="NFC" if form is True else form or None)
    return [check | ({"not": True} if name != kind else {})]


def _refuse_unsupported(name: str, assertion: dict[str, Any]) -> None:
    kind = name.removeprefix("not-")
    if kind in _CODE:
        raise InputError(
            f"the assertion '{name}' is not supported: nothing in a dataset is run as code. Write it as a scorer."
        )
    if kind not in SUPPORTED or name == "not-assert-set":
        hint = "Remove it, or write it as a scorer." if kind in _TYPES else suggest(name, SUPPORTED)
        raise InputError(f"the assertion '{name or assertion.get('$ref', '')}' is not supported. {hint}")
    for key in assertion.keys() & {"transform", "contextTransform", "rubricPrompt"}:
        raise InputError(f"'{key}' of the assertion '{name}' is not supported. Remove it, or write a scorer.")


def _value(kind: str, given: Any, variables: Mapping[str, Any], load: Load | None) -> Any:
    def resolved(item: Any) -> Any:
        if not isinstance(item, str):
            return item
        if item.startswith("package:") or (item.startswith("file://") and not load):
            raise InputError(f"the value '{item[:60]}' is not supported. Write the value itself.")
        return load(item) if load and item.startswith("file://") else fill(item, variables)

    value = list(map(resolved, given)) if isinstance(given, list) else resolved(given)
    if kind in _SCHEMAS and isinstance(value, str):
        return json_value(YamlFile(value, "in its schema").only_document())
    if kind in _LISTS and isinstance(value, str):
        return comma_separated(value)
    if isinstance(value, list) and kind != "equals":
        return list(map(as_javascript, value))
    return value if value is None or isinstance(value, list | dict) else as_javascript(value)


def _check(name: str, **options: Any) -> dict[str, Any]:
    given = {key: value for key, value in options.items() if value is not None}
    return {"id": "promptfoo::assertion", "name": " ".join(name.split())[:120], "literal": True} | given


def _number(value: Any, name: str) -> float:
    if not re.fullmatch(r"\s*[-+]?([0-9]{1,30}\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?\s*", text := typed_text(value)):
        raise InputError(f"the {name} '{text[:40]}' is not a number. Write it as 0.8.")
    return float(text)
