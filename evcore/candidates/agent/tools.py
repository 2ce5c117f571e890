"""A function as a tool: how it is described to a model, and how a model's call of it is run."""

import asyncio
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model

from evcore.datasets.cells import structured
from evcore.errors import CallError, InputError
from evcore.processes.threads import in_thread
from evcore.project.prompts import as_text
from evcore.project.sources import code_digest


class ToolError(CallError):
    """A call failed. The message goes back to the model."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    function: Callable[..., Any] | None
    """None where it lives in another process."""
    schema: dict[str, Any]
    digest: str

    @classmethod
    def of(cls, name: str, function: Callable[..., Any]) -> Self:
        try:
            schema = _arguments_model(function).model_json_schema()
        except (PydanticUserError, NameError, TypeError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"'{name}' must be a Python function whose parameters JSON can hold: {cause}") from error
        description = " ".join((inspect.getdoc(function) or "").split())
        return cls(name, description, function, schema, code_digest(function.__module__)[:12])

    @property
    def listing(self) -> str:
        """Its line in a prompt."""
        parameters = self.schema["properties"]
        form = f" Its argument is a JSON object with {', '.join(parameters)}." if len(parameters) > 1 else ""
        return f"- {self.name}: {self.description}{form}"

    @property
    def definition(self) -> dict[str, Any]:
        """What a server's own tool calling is given."""
        function = {"name": self.name, "description": self.description, "parameters": self.schema}
        return {"type": "function", "function": function}

    def arguments(self, text: str) -> dict[str, Any]:
        """What follows `TOOL name:` is a JSON object of arguments, or else the first argument."""
        parameters, value = self.schema["properties"], structured(text)
        if isinstance(value, dict) and value.keys() <= parameters.keys():
            return value
        if not parameters or not text:
            return {}
        first = next(iter(parameters))
        return {first: text if parameters[first].get("type") == "string" else value}

    async def run(self, arguments: dict[str, Any]) -> object:
        """Here, and for as long as it takes."""
        try:
            checked = self._checker.model_validate(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            raise ToolError("; ".join(faults)) from error
        values = {field.alias or name: getattr(checked, name) for name, field in self._checker.model_fields.items()}
        assert self.function is not None
        try:
            return await in_thread(partial(self.function, **values))
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():  # the run is stopping
                raise
            raise ToolError(f"{type(error).__name__}: {error}") from error

    @cached_property
    def _checker(self) -> type[BaseModel]:
        assert self.function is not None
        return _arguments_model(self.function)


def shown(result: object) -> str:
    """A result as the model reads it."""
    try:
        return as_text(result)
    except (TypeError, ValueError, RecursionError):
        return str(result)


def _arguments_model(function: Callable[..., Any]) -> type[BaseModel]:
    # Aliases let a parameter have a name that pydantic keeps for itself, such as `json` or `schema`.
    fields: dict[str, Any] = {
        f"field_{name}": (
            Any if parameter.annotation is parameter.empty else parameter.annotation,
            Field(... if parameter.default is parameter.empty else parameter.default, alias=name),
        )
        for name, parameter in inspect.signature(function, eval_str=True).parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }
    return create_model("arguments", __config__=ConfigDict(extra="forbid", coerce_numbers_to_str=True), **fields)
