"""What commands print: for people, or with --json for programs."""

import argparse
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from evcore.errors import EvcoreError
from evcore.manifest import Calls
from evcore.project.files import as_json
from evcore.reporting.text import line, printable
from evcore.summary import Summary


def show_summary(summary: Summary, args: argparse.Namespace) -> int:
    from rich.console import Console

    from evcore.cli.arguments import store_from
    from evcore.reporting.links import known_links
    from evcore.reporting.markdown import to_markdown
    from evcore.reporting.terminal import print_summary

    links = known_links(store_from(args).root)
    print_summary(summary, Console(stderr=args.json), link=links.page(summary) if links else "")
    if args.json:
        print(as_json(summary))
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(step_summary).open("a", encoding="utf-8") as file:
            file.write(to_markdown(summary, links))
    return summary.exit_code


def show_listing(args: argparse.Namespace, rows: Sequence[Mapping[str, Any]], columns: str, if_empty: str = "") -> None:
    """All keys of the rows as JSON, or a table of those that `columns` names."""
    if args.json or not rows:
        show_result(args, rows, if_empty)
    else:
        show_table(rows, columns)


def show_table(rows: Iterable[Mapping[str, Any]], columns: str) -> None:
    from rich.console import Console

    from evcore.reporting.terminal import print_table

    names = columns.split()
    print_table(Console(), names, ([row.get(name) for name in names] for row in rows))


def show_result(args: argparse.Namespace, result: object, text: str) -> None:
    print(as_json(result) if args.json else printable(text))


def stream_json(head: Mapping[str, Any], key: str, items: Iterable[object]) -> None:
    """One object, whose last key lists items that may not fit in memory together."""
    print(msgspec.json.encode({**head, key: []}).decode().removesuffix("]}"), end="")
    for number, item in enumerate(items):
        print("," * bool(number), msgspec.json.encode(item).decode(), sep="\n", end="")
    print("\n]}")


def labelled_lines(fields: Mapping[str, object], indent: str = "", limit: int | None = None) -> str:
    """A line for each field that has a value."""
    filled = {line(name): value for name, value in fields.items() if value not in (None, "")}
    width = max(map(len, filled), default=0)
    return "\n".join(f"{indent}{name:{width}}  {line(str(value), limit)}" for name, value in filled.items())


def warn(message: object) -> None:
    print(f"evcore: {printable(str(message))}", file=sys.stderr)


def report_failure(error: EvcoreError, args: argparse.Namespace) -> int:
    """With --json, a run that could not even start still prints the summary's keys."""
    warn(error)
    if getattr(args, "json", False):
        verdict = "incomplete" if error.exit_code == 3 else None
        nothing = {"cases": 0, "errors": 0, "scores": {}, "comparison": None, "calls": Calls(), "files": {}}
        print(
            as_json({"run_id": None, "verdict": verdict, "error": str(error), "exit_code": error.exit_code} | nothing)
        )
    return error.exit_code
