"""A judge, held against answers whose right verdict is known."""

from collections import defaultdict
from statistics import fmean

from msgspec import Struct

from evcore.backends.concurrency import for_each, wait_for
from evcore.backends.connection import Connection
from evcore.benchmark import Columns, Gate
from evcore.cases import Score
from evcore.errors import EvcoreError, InputError
from evcore.manifest import Calls
from evcore.operations import known_answers
from evcore.operations.known_answers import Known
from evcore.plan.addresses import rekeyed
from evcore.plan.plan import Plan, make_plans, measuring_plan, with_settings
from evcore.plan.settings import Settings
from evcore.running.judge_identity import recognised
from evcore.running.manifests import judge_ruler
from evcore.running.progress import Progress
from evcore.scoring.judges.judge import Judge
from evcore.scoring.judges.probe import LEAST_AGREEMENT
from evcore.scoring.measures import Measures
from evcore.stages.register_dataset import register_dataset
from evcore.store.labels import LabelBook
from evcore.store.replies import Replies
from evcore.store.run import Run
from evcore.store.store import Store
from evcore.verdict import agreement
from evcore.verdict.agreement import Agreement, PairAgreement, Preference, Statistic
from evcore.verdict.wording import counted

_MADE = 100
_BASE, _PAIRWISE = "llm-as-judge::base", "llm-as-judge::pairwise"


class PassRate(Struct):
    run_id: str
    cases: int
    judged: float
    corrected: Statistic | None
    """None where the judge is no better than chance."""


class JudgeCheck(Struct, kw_only=True):
    judge: str
    model: str
    fit: bool
    headline: str
    labels: str
    """Where the right verdicts came from."""
    rows: int
    unscored: int
    figures: Agreement | PairAgreement
    misjudged: list[str]
    calls: Calls
    pass_rate: PassRate | None = None


def check_judge(settings: Settings, label: str | None = None, run_name: str | None = None) -> JudgeCheck:
    store = Store(settings.out).create()
    run = store.finished_run(run_name) if run_name else None
    plan = _plan(settings, store, run, _BASE)
    given = LabelBook(store.root, plan.benchmark.name).all()
    if run and not settings.dataset:
        if not given:
            raise InputError("--run needs a FILE of labelled rows, or answers labelled with `evcore label`.")
        [judge] = _one_judge(plan, settings, pairs=False).judges
        return _check(judge, known_answers.of_people(judge, given), "the answers that people labelled", plan, run)
    dataset = register_dataset(plan)
    label = known_answers.label_column(store.catalog.cases(dataset), label)
    pairs = known_answers.holds_pairs(next(store.catalog.cases(dataset))) if label else None
    if run and (pairs or not label):
        raise InputError(f"--run needs single answers with labels, and {dataset.source} has none.")
    plan = _plan(settings, store, run, _PAIRWISE) if pairs else plan
    measures = _one_judge(plan, settings, pairs)
    [judge] = measures.judges
    if label:
        known = known_answers.labelled(judge, store.catalog.cases(dataset), label, settings.limit, dataset.source)
        origin = f"the column '{label}' of {dataset.source}"
    else:
        known = known_answers.made(judge, store.catalog.cases(dataset), settings.limit or _MADE)
        origin = f"the golds of {dataset.source}, which has no labelled answers"
    if known and any(example.case is known[0].case for example in judge.examples):
        origin = "the judge's own examples, since the dataset has no labelled answers or golds that suit it"
    else:
        measures.check((each.case for each in known), dataset.source)
    if people := known_answers.of_people(judge, given):
        known, origin = people + known, f"{counted(len(people), 'answer')} that people labelled, and {origin}"
    return _check(judge, known, origin, plan, run)


def _check(judge: Judge, known: list[Known], origin: str, plan: Plan, run: Run | None) -> JudgeCheck:
    if not known or (not judge.pairwise and len({each.label >= judge.pass_mark for each in known}) < 2):
        raise InputError(f"Checking '{judge.name}' takes both right and wrong answers. Label some, or raise --limit.")
    scores, calls = _grade(judge, known, plan, Store(plan.out), run)
    check = _assess(judge, known, scores, model=plan.judges[judge.name].model, origin=origin, calls=calls)
    if run and isinstance(check.figures, Agreement):
        check.pass_rate = _pass_rate(run, judge, check.figures)
    return check


def _plan(settings: Settings, store: Store, run: Run | None, default_judge: str) -> Plan:
    """The judge is found as a run would find it, so that the one that is checked is the one that gates."""
    if settings.benchmark:
        return make_plans(settings)[-1]
    if run is None:
        source = {} if settings.dataset else {"benchmark": "basics"}
        return make_plans(settings.model_copy(update=source | {"scorers": settings.scorers or [default_judge]}))[-1]
    old = Plan.of(run, store)
    benchmark = with_settings(old.benchmark, settings).model_copy(update={"columns": Columns()})
    if settings.judge or settings.base_url or settings.judge_base_url:
        plan = measuring_plan(benchmark, old.name, old.source, settings, store)
    else:
        plan = old.model_copy(update={"benchmark": benchmark, "mock": False, "record": False})
    plan.judges = {name: rekeyed(judge, settings) for name, judge in plan.judges.items()}
    return plan


def _one_judge(plan: Plan, settings: Settings, pairs: bool | None) -> Measures:
    """`pairs` is None where there are no labels, and any judge will do."""
    for name in set(settings.scorers) - plan.judges.keys():
        raise InputError(f"'{name}' is no judge here. `evcore scorers` lists the judges.")
    specs = [spec for spec in plan.benchmark.scorers if spec.label in plan.judges]
    if not specs:
        raise InputError(f"'{plan.benchmark.name}' has no judge. Name one with --judge or --scorer.")
    suited = [spec for spec in specs if pairs in (None, spec.id == _PAIRWISE)]
    if not suited:
        raise InputError(f"Rows with output_1 and output_2 go with --scorer {_PAIRWISE}, and it with no other rows.")
    if len(suited) > 1:
        raise InputError(f"Choose one judge with --scorer: {', '.join(spec.label for spec in suited)}.")
    return Measures(plan.benchmark.model_copy(update={"scorers": suited, "descriptors": [], "gate": Gate()}))


def _grade(judge: Judge, known: list[Known], plan: Plan, store: Store, run: Run | None) -> tuple[list[Score], Calls]:
    scores = [Score(None)] * len(known)
    failed: list[str] = []

    async def grade(at: int) -> None:
        scores[at] = await judge.grade(known[at].case, known[at].answer, connection.chat_for(""), known[at].rival)
        failed.extend(step.error for step in scores[at].steps if step.error)
        scores[at].steps = []
        progress.done += 1

    with Connection(plan, plan.judges[judge.name], "judge") as connection:
        found = recognised(connection)
        theirs = run and run.manifest.rulers.get(judge.name)
        if run and not (theirs and theirs.key == judge_ruler(judge, found, plan).key):
            raise InputError(
                f"Run {run.id} was not graded by '{judge.name}' on {found['model']} as it is now, so this judge's "
                "errors are not that run's. Score it again with `evcore rescore`."
            )
        connection.remember_in(Replies(None), store.judge_replies, found)
        with Progress("Judging", len(known)) as progress:
            wait_for(for_each(range(len(known)), grade, connection.calls_at_once))
        if problem := connection.confirm(found):
            raise EvcoreError(problem)
    if 10 * len(failed) > len(known):  # an outage says nothing about the judge
        raise EvcoreError(f"The judge could not be checked: {len(failed):,} calls failed. The last one: {failed[-1]}")
    return scores, Calls(judge=connection.counts["calls"], reused=connection.counts["reused"])


def _assess(judge: Judge, known: list[Known], scores: list[Score], model: str, origin: str, calls: Calls) -> JudgeCheck:
    def kind(value: float) -> float:
        return value if judge.pairwise else value >= judge.pass_mark

    scored = [(each, score, score.value) for each, score in zip(known, scores, strict=True) if score.value is not None]
    unscored = [score.reason for score in scores if score.value is None]
    misjudged = [each.case.id for each, _, value in scored if kind(value) != kind(each.label)]
    figures: Agreement | PairAgreement
    if judge.pairwise:
        figures = _pair_figures([(each, score) for each, score, _ in scored])
        accuracy = figures.agreement.value if figures.agreement else 0
        certain = bool(figures.agreement and figures.agreement.low > 0.5)
    else:
        verdicts = [score.value for score in scores]
        lengths = [len(each.answer.text) for each in known]
        figures = agreement.agreement([each.label for each in known], verdicts, lengths, judge.pass_mark)
        # Both kinds weigh the same, or a judge that passes everything would look good where most answers are right.
        accuracy = fmean(1 - wrong.value if wrong else 0 for wrong in (figures.false_passes, figures.false_fails))
        certain = figures.beats_chance
    accuracy *= len(scored) / len(known)
    accurate = round(accuracy, 9) >= LEAST_AGREEMENT
    headline = f"It judged {accuracy:.1%} properly"
    headline += ", with right and wrong answers weighted alike" * (not judge.pairwise)
    headline += f"; gating takes {LEAST_AGREEMENT:.0%}."
    headline += f" But {len(known)} rows are too few to rule out luck." * (accurate and not certain)
    if unscored:
        headline += f" It left {len(unscored):,} of {len(known):,} unscored ({unscored[0].rstrip('.')})."
    return JudgeCheck(
        judge=judge.name,
        model=model,
        fit=accurate and certain,
        headline=headline,
        labels=origin,
        rows=len(known),
        unscored=len(unscored),
        figures=figures,
        misjudged=list(dict.fromkeys(misjudged)),
        calls=calls,
    )


def _pair_figures(scored: list[tuple[Known, Score]]) -> PairAgreement:
    choices: dict[object, Preference] = {1: 1, "candidate": 1, 0: 2, "baseline": 2}
    first, second = (
        # A score that took no call has no orders.
        [choices.get(score.details.get(order, score.value)) for _, score in scored]
        for order in ("candidate_first", "baseline_first")
    )
    return agreement.pair_agreement(
        [choices.get(each.label) for each, _ in scored],
        first,
        second,
        [len(each.answer.text) for each, _ in scored],
        [len(each.rival.text) if each.rival else 0 for each, _ in scored],
    )


def _pass_rate(run: Run, judge: Judge, figures: Agreement) -> PassRate | None:
    """A case counts once, since its repeats are not independent."""
    passes = defaultdict(list)
    for row in run.rows():
        if (value := row.scores.get(judge.name, Score(None)).value) is not None:
            passes[row.case.id].append(value >= judge.pass_mark)
    if not passes:
        return None
    passed, cases = sum(map(fmean, passes.values())), len(passes)
    return PassRate(run.id, cases, passed / cases, agreement.corrected_pass_rate(passed, cases, figures))
