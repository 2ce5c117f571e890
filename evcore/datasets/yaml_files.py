"""The one reader of YAML that users write.

It builds values from the parser's events, so that nothing is retyped unasked (`no`, `0123`, a date, any key),
and so that deep nesting and alias bombs are refused before they are built.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from evcore.datasets.text import MAX_YAML, check_size
from evcore.datasets.values import MAX_DEPTH, TOO_DEEP, Bare, Located, as_list
from evcore.errors import InputError

KeyPath = tuple[str | int, ...]

MAX_ALIASED = 1_000_000
_NULLS = {"", "~", "null", "Null", "NULL"}
_BARE = re.compile(r"-?((0|[1-9][0-9]{0,99})(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?|[tT]rue|TRUE|[fF]alse|FALSE")
_NUMBER_SIGN = re.compile(r" #\d+\b")
_TYPING_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null")}
_TAGS = {None, "!", *_TYPING_TAGS, *(f"tag:yaml.org,2002:{name}" for name in ("str", "seq", "map", "timestamp"))}
_HINTS = {
    "\t": "Indent with spaces, not tabs.",
    "\xa0": "Replace the non-breaking spaces with plain ones.",
    "```": "Remove the code fence.",
    "": "Check the indentation, and quote text that holds ': '.",
}


class YamlFile:
    """A file's documents, with the line of each value by its path, which starts with the document's index."""

    def __init__(self, text: str, where: str, first_line: int = 1) -> None:
        check_size(len(text), MAX_YAML, where)
        self.documents: list[Any] = []
        self.lines: dict[KeyPath, int] = {}
        self._where, self._first_line = where, first_line
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._size = self._aliased = self._deepest = 0
        lines = enumerate(text.split("\n") if _NUMBER_SIGN.search(text) else ())
        self._number_signs = {(at, sign.start()): sign[0] for at, line in lines for sign in _NUMBER_SIGN.finditer(line)}
        self._events: Iterator[Any] = yaml.parse(text, yaml.CSafeLoader)
        try:
            for event in self._events:
                if isinstance(event, yaml.NodeEvent):
                    document = self._node(event, (len(self.documents),))
                    self.documents += [] if document is None else [document]
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error, text) from error
        except yaml.reader.ReaderError as error:
            line = first_line + text.count("\n", 0, text.find(chr(error.character)))
            raise self.error(line, f"YAML does not allow the character U+{error.character:04X}.") from error

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self._where}, line {line}: {message}")

    def error_at(self, path: KeyPath, message: str) -> InputError:
        return self.error(self.lines.get((0, *path), self._first_line), message)

    def only_document(self) -> Any:
        if len(self.documents) > 1:
            raise self.error(self.lines[1,], "a second document starts here. Remove the '---' before it.")
        return self.documents[0] if self.documents else None

    def _line(self, event: Any) -> int:
        return int(event.start_mark.line) + self._first_line

    def _syntax_error(self, error: yaml.MarkedYAMLError, text: str) -> InputError:
        line = error.problem_mark.line if error.problem_mark else 0
        if "nesting depth" in str(error.problem):  # newer parsers have a limit of their own
            return self.error(line + self._first_line, TOO_DEEP)
        start = error.context_mark.line if error.context_mark else line
        context = f" {error.context} from line {start + self._first_line}" if start != line else ""
        near = "\n".join(text.split("\n")[max(line - 1, 0) : line + 1])
        hint = next(hint for sign, hint in _HINTS.items() if sign in near)
        return self.error(line + self._first_line, f"this is not valid YAML: {error.problem}{context}. {hint}")

    def _node(self, event: Any, path: KeyPath) -> Any:
        line = self.lines[path] = self._line(event)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor, path, line)
        if len(path) > MAX_DEPTH:
            raise self.error(line, TOO_DEEP)
        if event.tag not in _TAGS:
            raise self.error(line, f"the tag '{event.tag}' is not supported. Quote text that starts with '!'.")
        size, deepest = self._size, self._deepest
        self._size, self._deepest = size + 1, len(path)
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value) // 100
            value = _scalar(event)
            sign = (end := event.end_mark) and self._number_signs.get((end.line, end.column))
            if sign and not (event.style or isinstance(value, Bare)):
                raise self.error(
                    line, f"YAML drops '{sign[1:]}' as a comment. Quote the text, or write '# ' for a comment."
                )
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._node(item, (*path, index)) for index, item in enumerate(self._children())]
        else:
            value = self._mapping(path)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size, self._deepest - len(path)
        self._deepest = max(deepest, self._deepest)
        return value

    def _alias(self, anchor: Any, path: KeyPath, line: int) -> Any:
        if anchor not in self._anchors:
            raise self.error(line, f"no anchor '&{anchor}' ends before here. Quote text that starts with '*'.")
        value, size, height = self._anchors[anchor]
        self._size += size
        self._aliased += size
        self._deepest = max(self._deepest, len(path) + height)
        if self._aliased > MAX_ALIASED:
            raise self.error(line, f"aliases expand to more than the limit of {MAX_ALIASED:,} values.")
        if self._deepest > MAX_DEPTH:
            raise self.error(line, TOO_DEEP)
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, path: KeyPath) -> dict[str, Any]:
        own = Located()
        own.line = self.lines[path]
        for event in self._children():
            line = self._line(event)
            if not isinstance(event, yaml.ScalarEvent):
                raise self.error(line, "a key must be text. Quote a value that starts with '{' or '['.")
            key, inner = event.value, (*path, event.value)
            if key in own:
                raise self.error(line, f"the key '{key}' already stands on line {self.lines[inner]}.")
            own[key] = self._node(next(self._events), inner)
            self.lines[inner] = line
        merged = own.pop("<<", [])
        for defaults in as_list(merged):
            if not isinstance(defaults, dict):
                raise self.error(self.lines[*path, "<<"], "'<<' can only merge keys and values.")
            own.update({key: value for key, value in defaults.items() if key not in own})
        return own


def _scalar(event: yaml.ScalarEvent) -> Any:
    if event.tag not in _TYPING_TAGS and (event.tag or event.style):
        return event.value
    if event.value in _NULLS:
        return None
    return Bare(event.value) if _BARE.fullmatch(event.value) else event.value
