"""A user's tools. They share one process of their own, so a crash or a hang fails only the call that caused it."""

import pickle
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from evcore.candidates.agent.tools import Tool, ToolError, shown
from evcore.errors import CallError, InputError, UnreachableError
from evcore.processes.contained import Contained, CrashError
from evcore.processes.outline import look_elsewhere
from evcore.processes.reads import Reads
from evcore.processes.serving import Served
from evcore.project.folders import current_project, project_of
from evcore.project.functions import load_function

TIMEOUT_SECONDS: float = 30

_Functions = dict[str, Callable[..., Any]]


class OwnTools:
    """A pickled copy carries the tools' code, because a cluster's workers do not have their modules."""

    def __init__(self, targets: Sequence[str]) -> None:
        self._targets = list(dict.fromkeys(targets))
        self._label, self._project = ", ".join(self._targets), current_project()
        self._load: Callable[[], _Functions] = partial(_imported, self._targets)
        self._worker: Contained | None = None
        self.is_copy, self.reads = False, Reads()
        self.tools = look_elsewhere(self._label, partial(_described, self._targets)) if targets else {}
        if len(self.tools) < len(self._targets):
            raise InputError(f"Two of the agent's tools have the same name: {self._label}.")

    async def run(self, name: str, arguments: dict[str, Any]) -> object:
        if self._worker is None:
            digests = None if self.is_copy else [tool.digest for tool in self.tools.values()]
            with project_of(self._project):
                load = partial(_served, self._load, digests)
                self._worker = Contained(self._label, load, TIMEOUT_SECONDS, self.reads)
        try:
            return await self._worker.call(name, arguments)
        except TimeoutError as error:
            raise ToolError(f"no result after {TIMEOUT_SECONDS:g} seconds") from error
        except CallError as error:
            raise ToolError(f"the tool {error}" if isinstance(error, CrashError) else str(error)) from error
        except InputError as error:  # they did load when the run began
            raise UnreachableError(str(error)) from error

    async def aclose(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            await worker.aclose()

    def __getstate__(self) -> dict[str, Any]:
        load = partial(pickle.loads, self._code) if self.tools else self._load
        return vars(self) | {"_load": load, "_worker": None, "is_copy": True}

    @cached_property
    def _code(self) -> bytes:
        with project_of(self._project):
            return look_elsewhere(self._label, partial(_packed, self._targets))


def _imported(targets: list[str]) -> _Functions:
    return {target.partition(":")[2]: load_function(target) for target in targets}


def _described(targets: list[str]) -> dict[str, Tool]:
    return {name: replace(Tool.of(name, function), function=None) for name, function in _imported(targets).items()}


def _packed(targets: list[str]) -> bytes:
    import cloudpickle

    functions = _imported(targets)
    for target in targets:
        cloudpickle.register_pickle_by_value(sys.modules[target.partition(":")[0]])
    try:
        return bytes(cloudpickle.dumps(functions))
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"The agent's tools cannot go to Dask's workers: {error}.") from error


def _served(load: Callable[[], _Functions], digests: list[str] | None) -> Served:
    tools = {name: Tool.of(name, function) for name, function in load().items()}
    if digests and digests != [tool.digest for tool in tools.values()]:
        raise InputError("The agent's tools were edited during the run.")

    async def run(name: str, arguments: dict[str, Any]) -> object:
        return await tools[name].run(arguments)

    return Served(run, shown, is_async=True)
