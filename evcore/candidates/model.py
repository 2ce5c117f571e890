"""A plain model or an application: each case is sent as it stands, turn by turn."""

from dataclasses import dataclass
from typing import Any, Self

from evcore.backends.chat import Chat, Request
from evcore.backends.transcript import Transcript
from evcore.benchmark import Candidate
from evcore.candidates.turns import first_turn, play
from evcore.cases import Answer, Case, Message
from evcore.datasets.cells import column, structured
from evcore.datasets.conversations import written_in
from evcore.errors import CallError, InputError, suggest
from evcore.manifest import Fingerprint
from evcore.project import prompts
from evcore.project.files import digest
from evcore.project.prompts import Prompt

_TOOL_COLUMNS = ("tools", "functions", "function")
SENT_COLUMNS = (*_TOOL_COLUMNS, "response_format")
_PYTHON_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}


@dataclass(frozen=True)
class Model:
    spec: Candidate
    prompts: list[Prompt]
    whole_case: bool
    """Whether the backend is an application, which may read any column."""

    @classmethod
    def load(cls, spec: Candidate, whole_case: bool) -> Self:
        if spec.system and spec.prompt:
            raise InputError("A candidate has both `system` and `prompt`. Keep one of them.")
        return cls(spec, [prompts.load_prompt(spec.prompt)] if spec.prompt else [], whole_case)

    def fingerprint(self) -> Fingerprint:
        spec = self.spec
        inline = {"system prompt": spec.system, "prompt template": spec.template}
        parts = inline | {"JSON schema": spec.json_schema, "tools": spec.tools}
        return prompts.versions(self.prompts) | {name: digest(part)[:12] for name, part in parts.items() if part}

    def check(self, case: Case) -> None:
        if not (case.input.strip() or case.messages or case.turns):  # it was registered for its answers
            raise InputError("it has no input. Give it the column `input_query` or `chat_completion_input`.")
        if self.spec.template:
            values = prompts.case_values(case)
            for name in prompts.placeholders(self.spec.template) - values.keys():
                raise InputError(f"the template names '{name}', which is no column. {suggest(name, values)}")
        self._tools(case)

    def opening(self, case: Case) -> object:
        """What the case's first call sends, in the order in which a model reads it."""
        return self._tools(case), self._dress(first_turn(case), case)

    async def answer(self, case: Case, chat: Chat, repeat: int) -> Answer:
        transcript, tools, schema = Transcript(chat), self._tools(case), self._schema(case)

        async def respond(messages: list[Message]) -> str:
            whole = case if self.whole_case else None
            request = Request(self._dress(messages, case), schema, tools=tools, repeat=repeat, case=whole)
            return (await transcript.ask(request, "answer the case")).text

        try:
            earlier = await play(case, respond)
        except CallError as error:
            return Answer(error=str(error), steps=transcript.steps)
        return transcript.answer(earlier=earlier, expects_json=schema is not None)

    def _dress(self, messages: list[Message], case: Case) -> list[Message]:
        """Add the system prompt, and put the case's own user turns into the template."""
        system = self.prompts[0].text if self.prompts else self.spec.system
        if not (system or self.spec.template):
            return messages
        values = prompts.case_values(case)
        first_own = len(case.messages) if case.turns else len(messages) - 1
        messages = [
            self._fill(message, values) if at >= first_own and message["role"] == "user" else message
            for at, message in enumerate(messages)
        ]
        return [{"role": "system", "content": prompts.render(system, values)}, *messages] if system else messages

    def _fill(self, message: Message, values: dict[str, Any]) -> Message:
        if not self.spec.template:
            return message
        said, parts = written_in(message), [] if isinstance(message["content"], str) else message["content"]
        text = prompts.render(self.spec.template, values | {"input": said, "input_query": said})
        images = [part for part in parts if "text" not in part]
        return message | {"content": [{"type": "text", "text": text}, *images] if images else text}

    def _schema(self, case: Case) -> dict[str, Any] | None:
        """The benchmark's, else that of the case's `response_format`, which a logged request brings."""
        if self.spec.json_schema is not None or not case.columns:
            return self.spec.json_schema
        if column(case, "response_format.type") == "json_object":
            return {"type": "object"}
        schema = column(case, "response_format.json_schema.schema", "response_format.schema")
        return schema if isinstance(schema, dict) else None

    def _tools(self, case: Case) -> list[dict[str, Any]]:
        given = structured(column(case, *_TOOL_COLUMNS)) if case.columns else None
        tools = given if isinstance(given, list | dict) else self.spec.tools
        if isinstance(given, str) and given.lstrip().startswith(("[", "{")):
            raise InputError("its tool definitions are not valid JSON.")
        functions = [tools] if isinstance(tools, dict) else tools
        if not all(isinstance(tool, dict) and "name" in tool.get("function", tool) for tool in functions):
            raise InputError("each tool definition must be an object with a `name`.")
        return [{"type": "function", "function": _json_types(tool.get("function", tool))} for tool in functions]


def _json_types(schema: Any) -> Any:
    """BFCL's definitions name Python's types, which servers refuse."""
    if not isinstance(schema, dict):
        return schema
    return {
        key: _PYTHON_TYPES.get(value, value) if key == "type" and isinstance(value, str) else _json_types(value)
        for key, value in schema.items()
    }
