"""Why a run did not pass, for a test's failure."""

from itertools import islice

from evcore.reporting import tables
from evcore.reporting.text import line, number
from evcore.store.run import Run
from evcore.summary import Summary

_MOST_CASES = 10


def failure_message(summary: Summary, run: Run) -> str:
    lines = [f"{summary.verdict}: {summary.headline}", *(f"- {reason}" for reason in tables.reasons(summary))]
    if summary.comparison:
        lines.append(f"What changed: {'; '.join(tables.changed(summary.comparison))}")
    shown = tables.largest_losses(summary)[:_MOST_CASES]
    for change in shown:
        lines += ["", f"{change.id}: {change.score} {number(change.before)} -> {number(change.after)}"]
        lines += [f"  input:  {change.input}", f"  before: {change.before_text}", f"  now:    {change.after_text}"]
    failed = [*summary.critical_failures, *(one.id for one in summary.failed_checks if one.status == "failing")]
    for case_id in islice(dict.fromkeys(failed), 0 if shown else _MOST_CASES):
        row = run.rows_of(case_id)[0]
        lines += ["", f"{case_id}: {'; '.join(score.reason for score in row.scores.values() if score.reason)}"]
        lines += [f"  input:  {line(row.case.input, 300)}", f"  now:    {line(row.answer.text, 300)}"]
    notes = summary.notes if summary.verdict == "incomplete" else []
    return "\n".join([*lines, "", *notes, f"Every case: {summary.files['page']}"])
