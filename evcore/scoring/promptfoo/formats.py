"""Whether a reply is, or holds, JSON, XML or HTML."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from html.parser import HTMLParser
from typing import Any
from xml.etree import ElementTree

from evcore.datasets.values import json_value
from evcore.datasets.yaml_files import YamlFile
from evcore.errors import InputError
from evcore.scoring.builtin.schema import compile_schema, formats
from evcore.scoring.promptfoo.patterns import is_found

_NOTHING = object()
_MAX_TRIES = 1000
"""Each `{` may start an object, and reading from each would take quadratic time."""
_XML_TAG = re.compile(r"<(/?)([^\W\d][\w:.-]*+)(?:\"[^\"<]*+\"|'[^'<]*+'|[^<>\"'])*+>")
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"}
_TABLE_FRAME = {"table", "colgroup", "thead", "tbody", "tfoot", "tr"}
"""Text that stands in these alone is moved out before the table."""
_IN_TABLES = _TABLE_FRAME - {"table"} | {"caption", "col", "td", "th"}
_HOLD_TABLE_PARTS = {"table", "template"}
_ELEMENTS = re.compile(
    "a|abbr|address|article|aside|audio|b|bd[io]|blockquote|body|button|canvas|caption|cite|code|colgroup|data|datalist"
    "|d[dlt]|del|details|dfn|dialog|div|em|fieldset|figcaption|figure|footer|form|h[1-6]|head|header|html|i|iframe|ins"
    "|kbd|label|legend|li|main|map|mark|math|menu|meter|nav|noscript|object|[ou]l|optgroup|option|output|p|picture|pre"
    "|progress|q|r[pt]|ruby|s|samp|script|section|select|slot|small|span|strong|style|su[bp]|summary|svg|table|tbody"
    r"|t[dhr]|template|textarea|tfoot|thead|time|title|u|var|video|.*-.*"
)
_SURE_HTML = re.compile(
    r"<!doctype\s+html|<(?:a|body|br|button|div|form|h[1-6r]|head|html|img|input|li|link|meta|[ou]l|p|script|span|style"
    r"|table|t[dhr])\b",
    re.IGNORECASE,
)
_TAG = r"[a-zA-Z][a-zA-Z0-9-]*+"
_SIGNS_OF_HTML = (
    rf"<{_TAG}(?:\s[^>]*+)?>",
    rf"</{_TAG}\s*+>",
    rf"<{_TAG}(?:\s[^>]*)?/>",
    r"&(?:[a-zA-Z]++|#[0-9]++|#x[0-9a-fA-F]++);",
    r"<!--(?:[^-]|-(?!-))*+-->",
    r"""\s[a-zA-Z-]++=\s*+["'][^"']*+["']""",
)


def equals(text: str, value: Any) -> bool:
    return text == value if isinstance(value, str) else _same(_parsed(text), value)


def is_json(text: str, schema: dict[str, Any] | None) -> bool:
    """No code fence is allowed."""
    return (value := _parsed(text)) is not _NOTHING and _follows(value, schema)


def contains_json(text: str, schema: dict[str, Any] | None) -> bool:
    """Only an object counts, but it may be written loosely, or lack its closing braces."""
    return any(_follows(value, schema) for value in _objects(text))


def is_xml(text: str, required: Any) -> bool:
    """`required` are paths from the root, such as `order.item`."""
    paths = required.get("requiredElements", []) if isinstance(required, dict) else required or []
    try:
        if re.search(r"<!DOCTYPE[^>\[]*+\[", text):
            return False  # its entities could expand without bound
        root = ElementTree.fromstring(text)
    except (ElementTree.ParseError, ValueError):
        return False
    return all(
        _has_path([root], path.strip().split(".")) for path in (paths.split(",") if isinstance(paths, str) else paths)
    )


def contains_xml(text: str, required: Any) -> bool:
    opened: list[tuple[str, int]] = []
    outermost: list[tuple[int, int]] = []
    for tag in _XML_TAG.finditer(text):
        if not (tag[1] or tag[0].endswith("/>")):
            opened.append((tag[2], tag.start()))
        elif tag[1] and not (opened and opened[-1][0] == tag[2]):
            opened.clear()
        else:
            start = opened.pop()[1] if tag[1] else tag.start()
            while outermost and outermost[-1][0] > start:
                outermost.pop()
            outermost.append((start, tag.end()))
    return any(
        not required or is_xml(re.sub("&(?!#?\\w+;)", "&amp;", text[start:end]), required) for start, end in outermost
    )


def is_html(text: str) -> bool:
    """It has an element that HTML knows, and no text outside its elements."""
    reader = _Html()
    reader.feed(text)
    reader.close()
    return reader.is_known and not reader.has_loose_text and not text.lstrip().lower().startswith("<?xml")


def contains_html(text: str) -> bool:
    return bool(_SURE_HTML.search(text)) or sum(bool(re.search(sign, text)) for sign in _SIGNS_OF_HTML) > 1


class _Html(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.is_known = self.has_loose_text = self._has_body = False
        self._open: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _IN_TABLES and _HOLD_TABLE_PARTS.isdisjoint(self._open[-100:]):
            return  # as a browser does
        self.is_known |= tag in _VOID or bool(_ELEMENTS.fullmatch(tag))
        self._has_body |= tag == "body" and not self.has_loose_text
        if tag not in (*_VOID, "html", "head"):
            self._open.append(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in self._open[-100:]:
            while self._open.pop() != tag:
                pass

    def handle_data(self, data: str) -> None:
        is_held = self._has_body or not _TABLE_FRAME.issuperset(self._open[-100:])
        self.has_loose_text |= bool(data.strip()) and not is_held


def _parsed(text: str) -> Any:
    try:
        return _decoder.decode(text)
    except (ValueError, RecursionError):
        return _NOTHING


_decoder = json.JSONDecoder(parse_constant=int)  # NaN is no JSON


def _same(given: Any, wanted: Any) -> bool:
    if isinstance(given, dict) and isinstance(wanted, dict):
        return given.keys() == wanted.keys() and all(_same(given[key], wanted[key]) for key in wanted)
    if isinstance(given, list) and isinstance(wanted, list):
        return len(given) == len(wanted) and all(map(_same, given, wanted))
    return bool(given == wanted) and isinstance(given, bool) == isinstance(wanted, bool)


def _objects(text: str) -> Iterator[Any]:
    end = 0
    for _ in range(_MAX_TRIES):
        if (start := text.find("{", end, -1)) < 0:
            return
        try:
            value, end = _decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            value, end = _loose_object(text, start)
        if value is not None:
            yield value


def _loose_object(text: str, start: int) -> tuple[Any, int]:
    depth, end = 0, min(len(text), start + 100_000)
    for brace in re.compile("[{}]").finditer(text, start, end):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            end = brace.end()
            break
    with suppress(InputError):
        uncommented = re.sub(r"""("(?:\\.|[^"\\])*+")|(?<!:)//.*""", r"\1", text[start:end])
        return json_value(YamlFile(uncommented + "\n" + "}" * depth, "").only_document()), end
    return None, start + 1


def _follows(value: Any, schema: dict[str, Any] | None) -> bool:
    return not schema or _validator(json.dumps(schema)).is_valid(value)


@lru_cache(maxsize=256)
def _validator(encoded: str) -> Any:
    """Draft 7, with patterns read as JavaScript's."""
    from jsonschema import Draft7Validator, ValidationError
    from jsonschema.validators import extend

    def pattern(validator: Any, wanted: str, value: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not is_found(value, wanted):
            yield ValidationError(f"it does not match {wanted}")

    schema = {"$schema": Draft7Validator.META_SCHEMA["$id"]} | json.loads(encoded)
    compile_schema(json.dumps(schema).encode())  # refuses a bad schema, and a $ref that would be fetched
    return extend(Draft7Validator, {"pattern": pattern})(schema, format_checker=formats())


def _has_path(siblings: list[ElementTree.Element], steps: list[str]) -> bool:
    named = [element for element in siblings if element.tag.rpartition("}")[2] == steps[0].rpartition(":")[2]]
    if len(steps) == 1 or not named:
        return bool(named)
    if len(named) == 1:
        return (
            steps[1].removeprefix("@_") in named[0].attrib
            if steps[1].startswith("@_")
            else _has_path(list(named[0]), steps[1:])
        )
    chosen = named[int(steps[1]) :][:1] if steps[1].isdecimal() else []
    return bool(chosen) and _has_path(chosen, [steps[0], *steps[2:]])
