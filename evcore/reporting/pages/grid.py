"""Several runs' answers to each case, side by side."""

from collections import defaultdict

from evcore.reporting import tables
from evcore.reporting.links import Links
from evcore.reporting.pages.case import Badge, QuotedRun, Room, ShownCase, shown_case, worst_first
from evcore.reporting.pages.case_list import CaseList
from evcore.reporting.pages.groups import Group, Groups
from evcore.reporting.pages.html import render
from evcore.reporting.tables import Cell, TextTable, Tone
from evcore.reporting.text import number
from evcore.store.run import Run
from evcore.summary import Summary, score_name
from evcore.verdict.wording import TRAITS

_MARKS = {"good": "✓", "bad": "✗", "unsure": "?"}


def grid_page(summaries: list[Summary], runs: list[Run]) -> str:
    scores = {name: estimate for summary in summaries for name, estimate in summary.scores.items()}
    usage = dict.fromkeys(name for summary in summaries for name in summary.usage)
    rows = [
        {
            "Candidate": Cell(title, link=Links().run(summary.run_id)),
            **{
                score_name(name, scores[name].distrust): tables.figure(
                    number(summary.scores[name].mean if name in summary.scores else None)
                )
                for name in scores
            },
            **{TRAITS.get(name, name): tables.figure(number(summary.usage.get(name))) for name in usage},
            "Cases": tables.figure(f"{summary.cases:,}"),
            "Verdict": tables.status(summary.verdict),
        }
        for title, summary in zip(_titles(runs), summaries, strict=True)
    ]
    return render("grid.html", links=Links(), summaries=summaries, table=TextTable("Candidates", rows))


def grid_cases(runs: list[Run]) -> CaseList:
    quoted = [QuotedRun(title, run) for title, run in zip(_titles(runs), runs, strict=True)]
    tones: dict[str, list[Tone]] = defaultdict(list)
    for each in quoted:
        for row in each.run.rows():
            tones[row.case.id].append(each.outcome(row))

    def show(case_id: str, room: Room) -> ShownCase | None:
        found = [(each, worst_first(rows)[0]) for each in quoted if (rows := each.run.rows_of(case_id))]
        badges: list[Badge] = [(tone := each.outcome(row), f"{_MARKS[tone]} {each.title}") for each, row in found]
        answers = [each.answer(row, room) for each, row in found]
        return shown_case(found[0][1].case, answers, badges, room) if found else None

    members = [
        ("Disagree", "Some pass and others do not.", [id for id, own in tones.items() if len(set(own)) > 1]),
        ("All fail", "No candidate passes.", [id for id, own in tones.items() if set(own) == {"bad"}]),
        ("All", "In the dataset's order.", list(tones)),
    ]
    return CaseList(Groups([Group(name, meaning, ids, len(ids)) for name, meaning, ids in members if ids]), runs, show)


def _titles(runs: list[Run]) -> list[str]:
    names = [run.manifest.candidate for run in runs]
    return [name if names.count(name) == 1 else f"{name} · {run.id}" for name, run in zip(names, runs, strict=True)]
