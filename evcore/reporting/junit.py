"""A run as JUnit XML. It is red exactly when the exit code is not 0."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from evcore.cases import CHECKS, Row
from evcore.project.files import write_text
from evcore.reporting import tables
from evcore.reporting.text import interval, line, number, printable
from evcore.summary import Change, Summary
from evcore.text.changes import steady
from evcore.verdict.wording import counted

_MOST_CASES = 500
Mark = Literal["failure", "error", "skipped"] | None
_CHECK_MARKS: dict[str, Mark] = {"holds": None, "known": "skipped", "flaky": "skipped"}
_MARKS: dict[str | None, Mark] = {
    "fail": "failure",
    "regressed": "failure",
    "inconclusive": "failure",
    "incomplete": "error",
    "unmeasured": "skipped",
}


class _Test(NamedTuple):
    group: str
    name: str
    mark: Mark
    message: str
    details: tuple[str, ...] = ()


def write_junit(path: Path, summary: Summary, changes: list[Change], rows: Iterable[Row] = ()) -> Path:
    tests = [*_tests(summary, changes), *(_own_checks(summary, rows) if CHECKS in summary.scores else ())]
    tests = [test._replace(mark="skipped") if _is_excused(test, summary) else test for test in tests]
    marks = [test.mark for test in tests]
    totals = {
        "tests": str(len(tests)),
        "failures": str(marks.count("failure")),
        "errors": str(marks.count("error")),
    }
    benchmark = line(summary.benchmark)
    root = ElementTree.Element("testsuites", totals, name="evcore")
    suite = ElementTree.SubElement(root, "testsuite", totals, name=benchmark, skipped=str(marks.count("skipped")))
    properties = ElementTree.SubElement(suite, "properties")
    for name, value in {"run": summary.run_id, "candidate": summary.candidate, **steady(summary.fingerprint)}.items():
        ElementTree.SubElement(properties, "property", name=line(name), value=line(value, 500))
    for test in tests:
        case = ElementTree.SubElement(suite, "testcase", classname=f"{benchmark}.{test.group}", name=line(test.name))
        said = {"message": line(test.message, 1000)} if test.mark else {}
        body = ElementTree.SubElement(case, test.mark or "system-out", said)
        body.text = printable("\n".join([test.message, *test.details]))
    ElementTree.indent(root)
    write_text(path, f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n')
    return path


def _is_excused(test: _Test, summary: Summary) -> bool:
    """What a benchmark lets through stays in sight but is not red, and an incomplete run claims no failure."""
    if summary.exit_code == 0:
        return test.mark is not None
    return test.mark == "failure" and summary.verdict == "incomplete"


def _tests(summary: Summary, changes: list[Change]) -> Iterator[_Test]:
    changed = summary.comparison.changed if summary.comparison else []
    mark = _MARKS.get(summary.verdict, "failure") if summary.exit_code else None
    details = (*tables.reasons(summary), *(f"Changed: {change}" for change in changed))
    yield _Test("run", "verdict", mark, summary.headline, details)
    yield _Test("run", "every case is answered", "error" if summary.errors else None, counted(summary.errors, "error"))
    for name, estimate in summary.scores.items():
        message = f"mean {number(estimate.mean)}; {estimate.scored:,} scored, {estimate.unscored:,} unscored"
        message += f"; untrusted: {estimate.distrust}" if estimate.distrust else ""
        yield _Test("scores", f"{name} is measured", "error" if estimate.unscored else None, message)
    for check in summary.checks:
        name = f"{check.name}: {tables.rule(check)}"
        yield _Test("checks", name, _MARKS.get(check.status), f"{name}, found {tables.measured(check)}")
    for case_id in summary.critical_failures[:_MOST_CASES]:
        yield _Test("critical", case_id, "failure", f"The critical case {case_id} failed.")
    yield from _comparisons(summary, changes)


def _comparisons(summary: Summary, changes: list[Change]) -> Iterator[_Test]:
    for name, moved in summary.differences.items():
        losses = [change for change in changes if change.score == name and change.is_loss and not change.flaky]
        listed = [(change.id, _loss(change)) for change in losses[:_MOST_CASES]]
        rest = [f"and {len(losses) - _MOST_CASES:,} more"] if len(losses) > _MOST_CASES else []
        message = (
            f"{moved.verdict or 'not gated'}: {number(moved.delta, sign=True)} "
            f"({interval(moved.low, moved.high, sign=True)}); {moved.worse:,} worse, {moved.better:,} better"
        ) + "; untrusted" * bool(name in summary.scores and summary.scores[name].distrust)
        # In a run that is red for another reason, a score that could not be told apart is no failure.
        undecided = moved.verdict == "inconclusive" and summary.verdict != "inconclusive"
        mark = "skipped" if undecided else _MARKS.get(moved.verdict)
        yield _Test("baseline", f"{name} is no worse", mark, message, (*(text for _, text in listed), *rest))
        if moved.verdict == "regressed":
            yield from (_Test(f"broken.{line(name)}", case_id, "failure", text) for case_id, text in listed)


def _own_checks(summary: Summary, rows: Iterable[Row]) -> Iterator[_Test]:
    """Each check of the first cases, and of any case in which one failed."""
    statuses = {(failed.id, failed.check): failed.status for failed in summary.failed_checks}
    failed_ids = {case_id for case_id, _ in statuses}
    for count, row in enumerate(row for row in rows if row.repeat == 0 and CHECKS in row.scores):
        score = row.scores[CHECKS]
        for check, value in score.parts.items() if count < _MOST_CASES or row.case.id in failed_ids else ():
            status = statuses.get((row.case.id, check), "failing" if value < 1 else "holds")
            mark = _CHECK_MARKS.get(status, "failure")
            yield _Test(f"cases.{line(row.case.id)}", check, mark, f"{status}: {score.reason}" if mark else status)


def _loss(change: Change) -> str:
    cause = f" ({change.cause})" if change.cause else ""
    return f"{change.id}: {number(change.before)} -> {number(change.after)}{cause}" + ", confirmed" * change.confirmed
