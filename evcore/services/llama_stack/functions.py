"""Scoring functions: evcore's scorers and judges, and those that callers register."""

import msgspec

from evcore.benchmark import ScorerSpec
from evcore.cases import CHECKS
from evcore.errors import InputError, suggest
from evcore.project.prompts import as_text
from evcore.scoring.registry import Registered, registered
from evcore.scoring.scorers import names_code
from evcore.services.llama_stack.models import refuse_code
from evcore.services.llama_stack.protocol import Json, JudgeParams, NewFunction, Params, ParserParams, resource
from evcore.services.llama_stack.templates import verdict_asked
from evcore.store.store import Store
from evcore.text.patterns import compiled

SIMPLE_QA = "llm-as-judge::405b-simpleqa"
_BASE, _VERBATIM, _PARSED = "llm-as-judge::base", "llm-as-judge::verbatim", "parsed"
_MATHS = "basic::regex_parser_math_response"
_NOT_OFFERED = (CHECKS, _VERBATIM, _PARSED, "llm-as-judge::custom", "llm-as-judge::pairwise", "promptfoo")
"""They need options or a baseline, which a caller cannot name."""
_DETAILS = "scorer details"


def listed(store: Store) -> list[Json]:
    own = store.catalog.names(_DETAILS).all().values()
    return [*map(_described, _built_in()), *map(msgspec.json.decode, own)]


def described(store: Store, name: str) -> Json:
    for function in listed(store):
        if function["identifier"] == name:
            return function | {"owner": None, "source": "via_register_api"}
    raise InputError(f"Scoring function '{name}' not found")


def register(store: Store, new: NewFunction) -> ScorerSpec:
    name, params = new.scoring_fn_id, new.params
    if name in _built_in() or store.catalog.scorers.get(name):
        raise InputError(f"Scoring function def with identifier {name} already exists.")
    if names_code(name):
        raise InputError(f"'{name}' would read as module:function. Write its colon twice, or leave it out.")
    if params and not isinstance(params, JudgeParams) and not getattr(params, "parsing_regexes", None):
        raise InputError("A scoring function needs the params of an llm_as_judge, or a regex_parser's regexes.")
    is_parser = isinstance(params, ParserParams)
    spec = adjusted(ScorerSpec(id=_PARSED if is_parser else _BASE, name=name), params)
    provider = new.provider_id or ("basic" if is_parser else "llm-as-judge")
    details: Json = resource("scoring_function", name, provider, new.provider_scoring_fn_id) | {"metadata": {}}
    details |= new.model_dump(include={"description", "return_type", "params"})
    store.catalog.names(_DETAILS).set(name, as_text(details))
    store.catalog.scorers.set(name, spec.model_dump_json())
    return spec


def unregister(store: Store, name: str) -> None:
    if name in _built_in():
        raise InputError(f"'{name}' is built in, and cannot be unregistered.")
    described(store, name)
    store.catalog.scorers.remove(name)
    store.catalog.names(_DETAILS).remove(name)


def spec_of(store: Store, name: str) -> ScorerSpec:
    """Only what is offered or registered, so a caller's word never names code."""
    if stored := store.catalog.scorers.get(name):
        return ScorerSpec.model_validate_json(stored)
    if name not in _built_in():
        known = [*_built_in(), *store.catalog.scorers.all()]
        hint = "The API runs no code that a caller names." if names_code(name) else suggest(name[:200], known)
        raise InputError(f"Scoring_function `{name:.200}` not served by any of the providers. {hint}")
    return ScorerSpec(id=name)


def adjusted(spec: ScorerSpec, params: Params | None) -> ScorerSpec:
    if params is None:
        return spec
    fields = spec.model_dump(exclude_none=True)
    if isinstance(params, JudgeParams):
        if not spec.asks_a_model:
            raise InputError(f"'{spec.label}' is no judge, so it takes no params of the type llm_as_judge.")
        if template := params.prompt_template:
            fields = {"id": _VERBATIM, "name": spec.label, "template": template}
            fields |= verdict_asked(template) or ({} if params.judge_score_regexes else {"scale": [1, 5]})
        if fields["id"] == _VERBATIM and params.judge_score_regexes:
            fields["patterns"] = params.judge_score_regexes
        if params.judge_model.strip():
            fields["model"] = refuse_code(params.judge_model)
    elif isinstance(params, ParserParams) and params.parsing_regexes and (spec.id == _PARSED or "regex_" in spec.id):
        fields = {"id": _PARSED, "name": spec.label, "patterns": params.parsing_regexes, "maths": spec.id == _MATHS}
    for pattern in fields.get("patterns", ()):
        compiled(pattern)
    if params.aggregation_functions:
        fields["aggregations"] = params.aggregation_functions
    return ScorerSpec.model_validate(fields)


def aggregations_of(spec: ScorerSpec) -> list[str]:
    if given := spec.options.get("aggregations"):
        return [given] if isinstance(given, str) else list(given)
    if spec.is_judge:
        return ["categorical_count"] * (spec.label == SIMPLE_QA)
    entry = registered()["scorer"].get(spec.id)
    return list(entry.aggregations) if entry else ["average"]


def _built_in() -> dict[str, Registered]:
    entries = registered()["scorer"] | registered()["judge"]
    return {id: entry for id, entry in entries.items() if not id.startswith(_NOT_OFFERED)}


def _described(id: str) -> Json:
    provider, _, name = id.rpartition("::")
    params: Json = {"type": "basic"}
    if provider == "llm-as-judge":
        name = f"{provider}-{name}"
        params = {"type": "llm_as_judge", "judge_model": "", "prompt_template": None, "judge_score_regexes": []}
    elif name.startswith("regex_parser"):
        params = {"type": "regex_parser", "parsing_regexes": []}
    return resource("scoring_function", id, provider or "evcore", name.replace("_", "-")) | {
        "description": _built_in()[id].description,
        "metadata": {},
        "return_type": {"type": "number"},
        "params": params | {"aggregation_functions": aggregations_of(ScorerSpec(id=id))},
    }
