"""One case over the runs: each answer, and what had changed before it."""

from evcore.reporting.history import Occasion, occasions_of
from evcore.reporting.links import Links
from evcore.reporting.pages.case import WHOLE, QuotedRun, ShownAnswer, shown_case, worst_first
from evcore.reporting.pages.html import MOST_ROWS, render
from evcore.reporting.pages.overview import ListedRun
from evcore.store.run import Run
from evcore.store.store import Store


def history_page(store: Store, benchmark: str, case_id: str, runs: list[ListedRun], start: int) -> str:
    """`runs` are the benchmark's, newest first."""
    ids = [run.run_id for run in runs if not run.accepted]
    found = occasions_of(case_id, (Run(store.folder_of(id)) for id in ids[start : start + MOST_ROWS]), MOST_ROWS)
    answers = [(_answer(each), _answer(each.before) if each.before else None) for each in found]
    occasions = [
        (each, list(QuotedRun("", each.run).means(each.rows)), old and (old.text, old.scores) == (new.text, new.scores))
        for each, (new, old) in zip(found, answers, strict=True)
    ]
    case = shown_case(found[0].rows[0].case, [], [], WHOLE) if found else None
    data = {"case": case, "answers": [(new, old and old.text) for new, old in answers]}
    page = {"benchmark": benchmark, "case_id": case_id, "start": start, "total": len(ids)}
    return render("history.html", links=Links(), occasions=occasions, data=data, **page)


def _answer(occasion: Occasion) -> ShownAnswer:
    return QuotedRun("", occasion.run).answer(worst_first(occasion.rows)[0], WHOLE)
