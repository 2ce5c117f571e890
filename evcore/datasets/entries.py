"""A row sorted into the parts of a case, whatever its shape, and the case that it makes."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from evcore.benchmark import Columns
from evcore.cases import Case
from evcore.datasets.cells import leads_into, plain
from evcore.datasets.checks import read_checks
from evcore.datasets.conversations import has_content, holds_messages, read_messages, read_turns, written_in
from evcore.datasets.golds import read_gold
from evcore.datasets.values import column_value, filled, spelled, typed_text
from evcore.errors import InputError

_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)


class Entry(NamedTuple):
    parts: dict[str, Any]
    """By the names of `Columns`."""
    columns: dict[str, Any]
    names: Mapping[str, str] = {}
    """The column that each part came from, where it came from one."""


@dataclass
class Reading:
    """What is known while one dataset is read."""

    columns: Columns
    outputs: bool
    """Whether a case needs an answer made elsewhere instead of an input."""
    placed: frozenset[str]
    """The names in the benchmark's templates."""
    file: Path | None
    left_out: Counter[str]
    """How many rows made no case, by the reason."""
    pending: dict[str, list[Any]] = field(default_factory=dict)
    """The messages of logged calls whose reply is yet to come."""
    answered: set[str] = field(default_factory=set)
    """The spans that have made their case."""

    def is_placed(self, *names: str) -> bool:
        """Whether a template puts one of these columns into the prompt, which is then left to it."""
        return any(plain(path) == plain(name) or leads_into(path, name) for path in self.placed for name in names)


def make_case(entry: Entry, place: str, reading: Reading) -> Case:
    parts, names = entry.parts, entry.names
    columns = {name: column_value(value) for name, value in entry.columns.items()}
    case = Case(id=typed_text(parts["id"]).strip() if "id" in parts else "", input="", columns=columns, place=place)
    if "expected" in parts:
        case.expected = read_gold(parts["expected"], names.get("expected", "expected"))
        if parts["expected"] == [] and "expected" in names:
            columns[names["expected"]] = []  # no gold, but to a scorer of tool calls it says that none is wanted
    if "output" in parts and not (reading.outputs and parts["output"] is None):
        case.output = typed_text(parts["output"])
    if "checks" in parts:
        case.checks = read_checks(parts["checks"])
    question = parts.get("input")
    if type(question) is str and question[:1] not in "[ " and "messages" not in parts and "turns" not in parts:
        case.input = question  # nearly every row, so it is spared the rest
    else:
        _add_request(case, parts, names)
    if not (case.input.strip() or reading.outputs or any(map(has_content, case.messages))):
        raise InputError("the input is empty. Fill it in, or remove the row.")
    if (
        case.expected is None
        and not case.checks
        and parts.keys() & {"expected", "checks"}
        and _TOTAL.fullmatch(case.input)
    ):
        raise InputError("this looks like a row of totals. Remove it, or give it a gold if it is a case.")
    if "passage" in parts and filled(parts["passage"]):
        surround(case, before=f"{typed_text(parts['passage'])}\n\n")
    return case


def surround(case: Case, before: str = "", after: str = "") -> None:
    """Add text to the question, wherever the case holds it."""
    if case.turns:
        case.turns[-1] = before + case.turns[-1] + after
    elif case.messages and isinstance(content := case.messages[-1]["content"], str):
        case.messages[-1]["content"] = before + content + after
    elif case.messages and content:
        first, last = ([{"type": "text", "text": text}] if text else [] for text in (before, after))
        case.messages[-1]["content"] = [*first, *content, *last]
    case.input = before + case.input + after


def as_lines(values: Mapping[str, Any]) -> str:
    """Several inputs as one text. A single one needs no name."""
    texts = {name: typed_text(value) for name, value in values.items() if filled(value)}
    return "\n\n".join(text if len(texts) == 1 else f"{name}: {text}" for name, text in texts.items())


def _add_request(case: Case, parts: dict[str, Any], names: Mapping[str, str]) -> None:
    question, messages, name = parts.get("input"), parts.get("messages"), names.get("input", "input")
    if holds_messages(question):
        if filled(messages):
            raise InputError(f"both '{name}' and '{names.get('messages', 'messages')}' hold messages. Keep one.")
        messages = question
    elif isinstance(question, list) and question and all(isinstance(item, str) for item in question):
        raise InputError(f"'{name}' is a list. Write one text, or put user turns in a 'turns' column.")
    elif filled(question):
        case.input = typed_text(question)
    if messages or "turns" in parts:
        _add_conversation(case, messages, parts.get("turns"))


def _add_conversation(case: Case, messages: Any, turns: Any) -> None:
    if filled(messages := spelled(messages)):
        case.messages, case.turns = read_messages(messages)
    if filled(turns := spelled(turns)):
        case.turns += read_turns(turns)
    asked = [written_in(message) for message in case.messages if message["role"] == "user"]
    if case.messages and not case.turns:
        last = case.messages[-1]
        if last["role"] in ("system", "assistant") and case.input not in ("", *asked[-1:], written_in(last)):
            case.messages.append({"role": "user", "content": case.input})  # the messages were its history
        elif last["role"] == "assistant" and asked and case.expected is None and written_in(last).strip():
            case.expected = written_in(case.messages.pop())  # a transcript, whose answer must not reach the model
    case.input = case.input or (case.turns or asked or [written_in(message) for message in case.messages] or [""])[-1]
