"""A user's Python function as a backend."""

import inspect
import os
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import msgspec

from evcore.backends.chat import Reply, Request
from evcore.backends.masking import Mask
from evcore.backends.replies import application_reply
from evcore.backends.transcript import text_of
from evcore.cases import Answer, ToolCall
from evcore.errors import CallError, InputError, UnreachableError
from evcore.manifest import Fingerprint
from evcore.processes.contained import BlockedError, Contained, CrashError
from evcore.processes.reads import Reads
from evcore.processes.serving import RaisedError, Served, is_async, storable
from evcore.processes.threads import interruptibly, is_main_thread, on_main_thread
from evcore.project.functions import function_digest, is_passed, label_of, load_function

_TEXT_KEYS = ("text", "answer", "output", "content")
_NEEDS_ITS_THREAD = re.compile(r"in that same thread|only works in main thread|different thread")


class Function:
    """It keeps its own time, because only it can tell a call that hangs from those that this one holds up."""

    def __init__(self, name: str, timeout: float, concurrency: int, reads: Reads) -> None:
        self.notes: set[str] = set()
        self._name, self._label, self._timeout = name, label_of(name), timeout
        at_home = timeout if is_passed(name) and is_main_thread() else None
        self._in_turn = Contained(name, partial(_load, name, at_home), timeout, reads)
        self._in_threads = Contained(name, partial(_load, name, None), timeout, reads, threads=True)
        self._used = self._in_threads if concurrency > 1 else self._in_turn
        self._mask = Mask(value for name, value in os.environ.items() if name.endswith("API_KEY"))

    async def chat(self, request: Request) -> Reply:
        """Its own client may quote its key, as OpenAI's errors do."""
        try:
            reply = await self._ask(request)
        except CallError as error:
            raise CallError(self._mask.clean(str(error))) from None
        return (
            msgspec.convert(self._mask.clean(msgspec.to_builtins(reply)), Reply) if self._mask.finds(reply) else reply
        )

    async def _ask(self, request: Request) -> Reply:
        used = self._used
        try:
            reply: Reply = await used.call(request)
        except RaisedError as error:
            if used is self._in_turn or not _NEEDS_ITS_THREAD.search(str(error)):
                raise CallError(f"{error}\n{error.trace}") from error
            self._used = self._in_turn
            self.notes.add(f"{self._label} holds something that is tied to one thread, so its calls took turns.")
            return await self._ask(request)
        except CrashError as error:
            raise CallError(f"{self._label} {error}") from error
        except BlockedError as error:
            raise CallError(f"no reply within {self._timeout:g} s (tried 2 times)") from error
        except InputError as error:  # it did load when the run began
            raise UnreachableError(str(error)) from error
        return reply

    async def fingerprint(self) -> Fingerprint:
        """Of the code in the latest worker, whatever has become of the files since."""
        if self._used.about is None:
            await self._used.start()
        return {"server": "python", "code": self._used.about}

    async def aclose(self) -> None:
        await self._in_threads.aclose()
        await self._in_turn.aclose()


def _load(name: str, timeout_on_main_thread: float | None) -> Served:
    function, label = load_function(name), label_of(name)
    (_, first), *rest = _wanted(function, label).items()

    def ask(request: Request) -> Any:
        offered = {"input": text_of(request.messages[-1]), "case": request.case, "messages": request.messages}
        call = partial(function, offered[first], **{key: offered[part] for key, part in rest})
        if timeout_on_main_thread and not is_async(function):
            return on_main_thread(partial(interruptibly, timeout_on_main_thread, call))
        return call()

    return Served(ask, partial(_reply, label), is_async(function), function_digest(name)[:12])


def _wanted(function: Callable[..., Any], name: str) -> dict[str, str]:
    """What each parameter gets: the first the input text, unless it asks for the case or the messages."""
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # written in C
        return {"text": "input"}
    wants: dict[str, str] = {}
    for at, (key, parameter) in enumerate(parameters.items()):
        annotation = getattr(parameter.annotation, "__name__", parameter.annotation)
        if key in ("case", "messages") or annotation in ("Case", "evcore.Case"):
            wants[key] = "messages" if key == "messages" else "case"
        elif at == 0:
            wants[key] = "input"
        elif parameter.default is parameter.empty and "VAR" not in parameter.kind.name:
            raise InputError(f"{name} needs '{key}', but is given only the input text, `case` and `messages`.")
    if not wants:
        raise InputError(f"{name} must take the input text.")
    return wants


def _reply(name: str, result: Any) -> Reply:
    if isinstance(result, Answer):
        return _whole(name, result)
    fields = result if isinstance(result, Mapping) else {"text": result}
    text = next((fields[key] for key in _TEXT_KEYS if key in fields), None)
    if text is None and not fields.get("tool_calls"):
        shown = f"an object without any of {', '.join(_TEXT_KEYS)}" if fields is result else "None"
        raise CallError(f"{name} returned {shown}")
    return application_reply(name, text, *map(fields.get, ("tool_calls", "context", "sources")))


def _whole(name: str, answer: Answer) -> Reply:
    if answer.error is not None:
        raise CallError(str(answer.error))
    read = _reply(name, {key: getattr(answer, key) for key in ("text", "tool_calls", "context", "sources")})
    calls = answer.tool_calls if all(isinstance(call, ToolCall) for call in answer.tool_calls or ()) else []
    rest = msgspec.structs.replace(answer, text="", tool_calls=calls or [], context=None, sources=[])
    try:
        given = msgspec.to_builtins(storable(rest))
    except ValueError as error:
        raise CallError(f"{name} returned an Answer with a wrong field: {error}") from error
    shared = {key: given.pop(key) for key in Reply.__struct_fields__ if key in given}
    shared["reasoning"] = f"{answer.reasoning}\n{read.reasoning}".strip()
    return msgspec.convert(msgspec.to_builtins(read) | shared | {"more": given}, Reply)
