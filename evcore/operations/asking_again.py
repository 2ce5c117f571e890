"""Asking the cases that moved again, until each is broken, mended or flaky."""

import shutil

from msgspec.structs import replace

from evcore.errors import UnreachableError
from evcore.manifest import Finding
from evcore.running.context import Context
from evcore.running.progress import Progress
from evcore.scoring.batch import keeping_guards
from evcore.stages.judge import Judging
from evcore.stages.run_candidate import Answering
from evcore.stages.score import score_rows
from evcore.store.run import Run
from evcore.verdict.moves import MOST_TRIES
from evcore.verdict.wording import counted, listed

_FIRST_REPEAT = 1000
"""Beyond any run's own repeats, so that each try has a fresh seed."""


def ask_again(context: Context, answering: Answering) -> None:
    run = context.run
    if run.manifest.is_void or context.plan.nearest:
        return
    if wanted := context.assessment(asked_again=True).wanted:
        wanted = _ask_in_rounds(context, answering, wanted)
        answering.count_calls(run, confirming=True)
        answering.vouch(run)
    if wanted and context.plan.mock:  # the recordings lack these calls
        shutil.rmtree(run.folder / "again")
        return
    if wanted:
        text = f"{counted(len(wanted), 'case')} moved and could not be asked again: {listed(list(wanted))}."
        errors = (row.answer.error for row in (run.again.rows() if run.again else ()) if row.case.id in wanted)
        text += f" The first error: {error.splitlines()[0]}" if (error := next(filter(None, errors), None)) else ""
        run.add_findings(Finding("incomplete", text, resumable=True))
    run.save(asked_again=True)


def measure_tries(context: Context) -> None:
    """For a run that took over another's answers and tries. They count only where they settle every case that moved."""
    run = context.run
    if again := run.again:
        score_rows(context, again)
        with Judging(context) as judging:
            judging.grade(again, first_repeat=_FIRST_REPEAT)
    if not context.assessment(asked_again=True).wanted:
        run.save(asked_again=True)
    elif again:
        shutil.rmtree(again.folder)


def _ask_in_rounds(context: Context, answering: Answering, wanted: dict[str, int]) -> dict[str, int]:
    """`wanted` says how many tries each case should have by now. Returns what could not be had."""
    asked: dict[str, int] = {}
    with Judging(context) as judging, keeping_guards(), Progress("Asking again", 0) as progress:
        while wanted and wanted != asked:
            again, asked = _tries_for(context.run, list(wanted)), wanted
            positions, answered = [again.positions[case_id] for case_id in wanted], again.answered()
            asks = [
                (at * MOST_TRIES + attempt, case, _FIRST_REPEAT + attempt, replica)
                for at, case, replica in answering.in_order(again, positions)
                for attempt in range(wanted[case.id])
                if at * MOST_TRIES + attempt not in answered
            ]
            progress.total += len(asks)
            try:
                answering.fill(again, asks, progress)
            except UnreachableError as error:
                context.run.add_findings(Finding("note", str(error)))
                break
            score_rows(context, again, positions)
            judging.grade(again, positions, _FIRST_REPEAT)
            wanted = context.assessment(asked_again=True).wanted
    return wanted


def _tries_for(run: Run, case_ids: list[str]) -> Run:
    again = run.again
    new = list(run.cases(run.positions[each] for each in case_ids if not (again and each in again.positions)))
    if again:
        again.add_cases(new)
        return again
    again = Run.start(run.folder / "again", replace(run.manifest, cases=len(new), repeats=MOST_TRIES), new)
    again.release()
    return again
