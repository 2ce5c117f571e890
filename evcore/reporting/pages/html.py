"""The frame of every page: one file that holds its style and script, and may load nothing from elsewhere."""

import base64
import hashlib
from functools import cache
from pathlib import Path

import msgspec
from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined

from evcore.reporting import tables
from evcore.reporting.text import line, number
from evcore.summary import score_name
from evcore.verdict.wording import counted

MOST_ROWS = 50

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("text.js", "tables.js", "case.js", "actions.js", "list.js", "history.js")
_encode = msgspec.json.Encoder().encode


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


def inert(value: object) -> bytes:
    """JSON that cannot end the script element that holds it."""
    return _encode(value).replace(b"<", b"\\u003c")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(_ASSETS),
        bytecode_cache=FileSystemBytecodeCache(),  # compiling takes longer than a small run
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style = (_ASSETS / "page.css").read_text(encoding="utf-8")
    script = '"use strict";\n' + "".join((_ASSETS / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'"
    )
    templates.globals |= {"style": style, "script": script, "policy": policy, "tables": tables, "most_rows": MOST_ROWS}
    templates.filters |= {
        "line": lambda text, limit=1000: line(text, limit),
        "number": number,
        "score_name": score_name,
        "counted": counted,
        "inert": lambda value: inert(value).decode(),
    }
    return templates


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
