"""The fifth stage: the verdict, and every file that shows it."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from evcore.cases import Row
from evcore.project.files import as_json, write_text
from evcore.project.prompts import as_text
from evcore.reporting.evidently import process as evidently_process
from evcore.reporting.evidently.process import REPORT
from evcore.reporting.junit import write_junit
from evcore.reporting.links import known_links
from evcore.reporting.markdown import to_markdown
from evcore.reporting.pages.run import write_page
from evcore.reporting.rows import ROW_FILES, write_rows
from evcore.reporting.spans import SPANS, write_spans
from evcore.reporting.text import line
from evcore.running.context import Context
from evcore.store.run import Run
from evcore.summary import Change, Rank, Summary
from evcore.verdict.assess import assess
from evcore.verdict.breakdown import break_down
from evcore.verdict.comparison import broken_cases, changes_of
from evcore.verdict.gate import Assessment
from evcore.verdict.ranking import rank
from evcore.verdict.wording import counted

_EXCERPT = 300
_BROKEN_DOWN = ("label", "json_fields", "checks")


def report(context: Context) -> None:
    run = context.run
    run.save(stage="reporting")
    assessment = context.assessment()
    summary, changes = summarize(context, assessment)
    if rivals := [(found, rival.table) for rival in context.rivals if (found := rival.run.summary())]:
        summary.ranking = rank([*rivals, (summary, context.table)], context.plan.benchmark)
    write_text(run.folder / "broken.json", as_json(broken_cases(assessment, changes)))
    for rival in context.rivals:
        _add_ranking(rival, summary.ranking)
    names = ROW_FILES | {"spans": SPANS} | ({"report": REPORT} if context.plan.dashboard else {})
    summary.files = {name: str(run.folder / file) for name, file in names.items()}

    def write_own() -> None:
        write_spans(run)
        _write_views(context, summary, changes, run.folder)

    if context.plan.dashboard:  # Evidently's process has a core of its own, and little else to do
        report_to_evidently(context, summary, meanwhile=write_own, first=partial(write_rows, Run(run.folder)))
    else:
        write_rows(run)
        write_own()
    _conclude(context, summary)


def _add_ranking(context: Context, ranking: list[Rank]) -> None:
    """An earlier candidate's files are the ones that are shown where its verdict is the worst."""
    if summary := context.run.summary():
        summary.ranking = ranking
        if summary.verdict == "incomplete":  # its baseline's scores may be gone, which the page needs
            write_summary(context, summary)
        else:
            write_verdict(context, summary, changes_of(context.assessment()), context.run.folder)


def summarize(context: Context, assessment: Assessment) -> tuple[Summary, list[Change]]:
    """The summary, and every changed case with the largest losses first."""
    run, baseline = context.run, context.baseline
    summary, changes = assess(assessment, baseline.stored.manifest if baseline else None)
    for change in summary.broken:
        assert baseline is not None
        change.input = line(run.rows_of(change.id)[0].case.input, _EXCERPT)
        change.before_text, change.after_text = _answer(baseline.run, change, max), _answer(run, change, min)
    if summary.errors or any(score.unscored for score in summary.scores.values()):
        summary.notes += _on_failures(run)
    for name, measure in context.measures.scores.items():
        if measure.aggregate and name in summary.scores:
            scores = (score for score in run.scores(name) if score.value is not None)
            summary.scores[name].aggregates = measure.aggregate(scores)
    _add_breakdowns(context, summary)
    return summary, changes


def _add_breakdowns(context: Context, summary: Summary) -> None:
    ids = {spec.label: spec.id for spec in context.plan.benchmark.scorers}
    for name, estimate in summary.scores.items():
        if ids.get(name) in _BROKEN_DOWN or context.table.shortfalls[name]:
            estimate.breakdown = break_down(context.run.scores(name))
            if context.baseline and summary.comparison:
                before = context.baseline.run
                shared = (at for case_id, at in before.positions.items() if case_id in context.table.positions)
                summary.comparison.scores[name].breakdown = break_down(before.scores(name, shared))


def report_to_evidently(context: Context, summary: Summary, **work: Callable[[], object]) -> Path:
    judges = [name for name, ruler in context.run.manifest.rulers.items() if ruler.judge]
    return evidently_process.write_report(
        context.run.folder,
        context.store.workspace,
        summary,
        context.table,
        context.baseline_table,
        self_contained=context.plan.self_contained,
        judges=judges,
        is_partial=context.run.manifest.out_of is not None,
        **work,
    )


def write_verdict(context: Context, summary: Summary, changes: list[Change], folder: Path) -> None:
    _write_views(context, summary, changes, folder)
    _conclude(context, summary)


def _write_views(context: Context, summary: Summary, changes: list[Change], folder: Path) -> None:
    names = {"page": "index.html", "junit": "junit.xml", "markdown": "summary.md", "summary": "summary.json"}
    paths = {name: folder / file for name, file in names.items()}
    run, baseline = context.run, context.baseline
    summary.files |= {name: str(path) for name, path in paths.items()}
    write_page(paths["page"], summary, changes, run, baseline.run if baseline else None, context.table, context.store)
    summary.files.setdefault("report", summary.files["page"])  # where Evidently was not loaded
    write_junit(paths["junit"], summary, changes, run.rows())


def _conclude(context: Context, summary: Summary) -> None:
    """The summary is written last: a run that has one is whole."""
    write_summary(context, summary)
    if context.baseline and summary.verdict == "incomplete":
        context.baseline.forget_scores()


def write_summary(context: Context, summary: Summary) -> None:
    write_text(Path(summary.files["markdown"]), to_markdown(summary, known_links(context.store.root)))
    write_text(Path(summary.files["summary"]), as_json(summary))


def _answer(run: Run, change: Change, choose: Callable[..., Row]) -> str:
    """Of a case's repeats, the best or the worst."""
    rows = [row for row in run.rows_of(change.id) if change.score in row.scores]
    answer = choose(rows, key=lambda row: row.scores[change.score].value or 0).answer
    return line(answer.text or as_text(answer.tool_calls or ""), _EXCERPT)


def _on_failures(run: Run) -> list[str]:
    """The most common causes, so that nobody has to open the rows to learn why a run is incomplete."""
    if any(finding.resumable for finding in run.manifest.findings):  # an outage, which has its own finding
        return []
    causes: Counter[str] = Counter()
    for row in run.rows():
        unscored = {name: score for name, score in row.scores.items() if score.value is None and score.applies}
        found = [*(f"{name} unscored: {score.reason}" for name, score in unscored.items()), row.answer.error]
        causes.update(cause.partition("\n")[0][:300] for cause in found if cause)
    return [f"{counted(count, 'row')}: {cause}" for cause, count in causes.most_common(2)]
