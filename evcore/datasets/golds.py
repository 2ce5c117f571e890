"""A cell as a case's golds."""

from typing import Any

from evcore.datasets.roles import lists_golds
from evcore.datasets.values import as_list, filled, quoted_texts, spelled, typed_text
from evcore.errors import InputError


def read_gold(cell: Any, column: str) -> str | list[str] | None:
    if isinstance(cell, str):
        if not cell.lstrip().startswith(("[", "{")):
            return str(cell) if cell.strip() else None
        if texts := quoted_texts(cell):
            cell = texts
        elif cell.lstrip().startswith("[") and lists_golds(column):
            cell = spelled(cell)
            if not isinstance(cell, list):
                raise InputError(f'\'{column}\' is not a valid list. Write it as ["one answer", "another"].')
    if lists_golds(column) and (spans := squad_texts(cell)) is not None:
        cell = spans
    if isinstance(cell, list) and not any(isinstance(item, list | dict) for item in cell):
        return [typed_text(item) for item in cell if filled(item)] or None
    return typed_text(cell) or None


def squad_texts(cell: Any) -> list[Any] | None:
    """Of SQuAD's `answers`, which is `{"text": [...], "answer_start": [...]}` or a list of such objects, the texts."""
    spans = as_list(spelled(cell))
    if not all(isinstance(span, dict) and span.keys() - {"answer_start"} == {"text"} for span in spans):
        return None
    listed = (
        spelled(span["text"]) if isinstance(spelled(span.get("answer_start")), list) else span["text"] for span in spans
    )
    return [text for texts in listed for text in as_list(texts)]
