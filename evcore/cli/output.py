"""What commands print: for people, or with --json for programs."""

import argparse
import os
import sys
from pathlib import Path

from evcore.errors import EvcoreError
from evcore.files import as_json
from evcore.manifest import Calls
from evcore.reporting.text import printable
from evcore.summary import Summary


def show_summary(summary: Summary, args: argparse.Namespace) -> int:
    from rich.console import Console

    from evcore.reporting.markdown import to_markdown
    from evcore.reporting.terminal import print_summary

    print_summary(summary, Console(stderr=args.json))
    if args.json:
        print(as_json(summary))
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(step_summary).open("a", encoding="utf-8") as file:
            file.write(to_markdown(summary))
    return summary.exit_code


def report_failure(error: EvcoreError, args: argparse.Namespace) -> int:
    """With --json, a run that could not even start still prints the summary's keys."""
    print(f"evcore: {printable(str(error))}", file=sys.stderr)
    if getattr(args, "json", False):
        verdict = "incomplete" if error.exit_code == 3 else None
        nothing = {"cases": 0, "errors": 0, "scores": {}, "comparison": None, "calls": Calls(), "files": {}}
        print(
            as_json({"run_id": None, "verdict": verdict, "error": str(error), "exit_code": error.exit_code} | nothing)
        )
    return error.exit_code
