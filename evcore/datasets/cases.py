"""A dataset file as cases."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from evcore.benchmark import Columns
from evcore.cases import Case
from evcore.cells import structured
from evcore.datasets.conversations import holds_messages, read_messages, read_turns, text_of
from evcore.datasets.documents import read_json, read_json_lines, read_parquet, read_yaml
from evcore.datasets.roles import Roles, lists_golds
from evcore.datasets.spreadsheets import read_workbook
from evcore.datasets.tables import Rows, read_delimited
from evcore.datasets.text import MAX_FILE, check_size
from evcore.datasets.values import column_value, decode_json, typed_text
from evcore.errors import InputError
from evcore.files import digest

READERS: dict[str, Callable[[Path, Roles], Rows]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".txt": read_delimited,
    ".json": read_json,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".yaml": read_yaml,
    ".yml": read_yaml,
    ".parquet": read_parquet,
    ".xlsx": read_workbook,
}
_READ_WHOLE = (read_json, read_yaml, read_workbook)


def read_cases(path: Path, columns: Columns | None = None, *, outputs: bool = False) -> Iterator[Case]:
    """The file's cases in order. With `outputs`, each needs an answer made elsewhere instead of an input."""
    reader = READERS.get(path.suffix.lower())
    if not path.is_file():
        raise InputError(f"There is no dataset file {path}.")
    if reader is None:
        raise InputError(f"{path} is not a kind of file that evcore reads. Save it as one of: {', '.join(READERS)}.")
    check_size(path.stat().st_size, MAX_FILE, path)

    def read() -> Iterator[Case]:
        roles = Roles(columns or Columns(), outputs)
        return _cases(reader(path, roles), roles, path)

    return _identified(list(read()).__iter__ if reader in _READ_WHOLE else read, path)


def _identified(read: Callable[[], Iterable[Case]], path: Path) -> Iterator[Case]:
    """Give ids to the cases that have none. That takes a first pass, to learn which inputs are repeated."""
    counts = cache(partial(_count_repeats, read))
    places: dict[str, str] = {}
    copies: Counter[str] = Counter()
    for case in read():
        if not case.id:
            case.id = _made_id(case, counts(), copies)
        if case.id in places:
            raise InputError(f"{path}, {case.place}: the id '{case.id}' is already used on {places[case.id]}.")
        places[case.id] = case.place
        yield case
    if not places:
        raise InputError(f"{path} holds no cases.")


def _count_repeats(read: Callable[[], Iterable[Case]]) -> dict[str, Counter[int]]:
    """How often each gold occurs, for each input that stands more than once."""
    first_golds: dict[str, int] = {}
    repeats: dict[str, Counter[int]] = {}
    for case in read():
        if not case.id:
            key, gold = _input_hash(case), hash(tuple(case.golds))
            if key not in first_golds:
                first_golds[key] = gold
            elif key in repeats:
                repeats[key][gold] += 1
            else:
                repeats[key] = Counter((first_golds[key], gold))
    return repeats


def _made_id(case: Case, repeats: dict[str, Counter[int]], copies: Counter[str]) -> str:
    """A hash of the input. Repeats are told apart by their gold, else their other columns, else their order."""
    key = _input_hash(case)
    if key not in repeats:
        return key
    by_gold = repeats[key][hash(tuple(case.golds))] == 1
    filled = {} if by_gold else {name: typed_text(value) for name, value in case.columns.items() if _filled(value)}
    key = f"{key}-{digest(case.golds, filled)[:8]}"
    copies[key] += 1
    return key if copies[key] == 1 else f"{key}-{copies[key]}"


def _input_hash(case: Case) -> str:
    return digest(case.input, case.messages, case.turns)[:12]


def _cases(rows: Rows, roles: Roles, path: Path) -> Iterator[Case]:
    assign = cache(roles.assign)
    place = ""
    for place, row in rows:
        try:
            if any(row.values()) or any(map(_filled, row.values())):
                yield _case(row, assign(tuple(row)), place, roles.outputs)
        except InputError as error:
            raise InputError(f"{path}, {place}: {error}") from error
    try:
        if place:
            roles.check_mapping()
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _case(row: dict[str, Any], parts: dict[str, str], place: str, outputs: bool) -> Case:
    cells = {role: row[name] for role, name in parts.items()}
    taken = parts.values()
    question = cells.get("input")
    case = Case(
        id=typed_text(cells["id"]).strip() if "id" in cells else "",
        input="",
        expected=_gold(cells["expected"], parts["expected"]) if "expected" in cells else None,
        output=typed_text(cells["output"]) if "output" in cells else None,
        columns={name: v if type(v) is str else column_value(v) for name, v in row.items() if name not in taken},
        place=place,
    )
    if holds_messages(question):
        if _filled(cells.get("messages")):
            raise InputError(f"both '{parts['input']}' and '{parts['messages']}' hold messages. Keep one.")
        cells["messages"] = question
    elif isinstance(question, list) and question and all(isinstance(item, str) for item in question):
        raise InputError(f"'{parts['input']}' is a list. Write one text, or put user turns in a 'turns' column.")
    elif _filled(question):
        case.input = typed_text(question)
    if "messages" in cells or "turns" in cells:
        _add_conversation(case, cells.get("messages"), cells.get("turns"))
    if not (case.input or case.messages or outputs):
        raise InputError("the input is empty. Fill it in, or remove the row.")
    return case


def _add_conversation(case: Case, messages: Any, turns: Any) -> None:
    if _filled(messages := structured(messages)):
        case.messages, case.turns = read_messages(messages)
    if _filled(turns := structured(turns)):
        case.turns += read_turns(turns)
    asked = [text_of(message) for message in case.messages if message["role"] == "user"]
    if case.messages and not case.turns:
        last = case.messages[-1]
        if (
            last["role"] in ("system", "assistant")
            and case.input
            and case.input not in ("", *asked[-1:], text_of(last))
        ):
            case.messages.append({"role": "user", "content": case.input})  # the messages were its history
        elif last["role"] == "assistant" and asked and case.expected is None and text_of(last).strip():
            case.expected = text_of(case.messages.pop())  # a transcript, whose answer must not reach the model
    case.input = case.input or (case.turns or asked or [text_of(message) for message in case.messages] or [""])[-1]


def _gold(cell: Any, column: str) -> str | list[str] | None:
    if isinstance(cell, str) and cell.lstrip().startswith("[") and lists_golds(column):
        with suppress(ValueError, RecursionError):
            cell = decode_json(cell)
        if not isinstance(cell := structured(cell), list):
            raise InputError(f'\'{column}\' is not a valid list. Write it as ["one answer", "another"].')
    if isinstance(cell, list) and not any(isinstance(item, list | dict) for item in cell):
        return [typed_text(item) for item in cell if _filled(item)] or None
    return typed_text(cell) if _filled(cell) else None


def _filled(value: Any) -> bool:
    return bool(value.strip()) if isinstance(value, str) else value is not None and value != []
