import csv
import json
from pathlib import Path


def rows_of(summary):
    files = summary["files"] if isinstance(summary, dict) else summary.files
    return [json.loads(line) for line in Path(files["rows"]).read_bytes().splitlines()]


def ledger_rows(out="out"):
    with Path(out, "experiments.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
