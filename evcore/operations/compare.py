"""Two stored runs, held against each other."""

from msgspec.structs import replace

from evcore.benchmark import Benchmark, Gate
from evcore.manifest import Calls, Finding, Manifest
from evcore.plan.addresses import rekeyed
from evcore.plan.plan import Plan
from evcore.plan.settings import Settings
from evcore.project.functions import is_passed
from evcore.running.context import Context
from evcore.running.manifests import descriptor_keys, scorer_rulers
from evcore.running.ruler import measured_like
from evcore.scoring.measures import Measures
from evcore.stages.judge import Judging
from evcore.stages.report import summarize, write_verdict
from evcore.stages.score import score_baseline, score_rows
from evcore.store.run import Run
from evcore.store.store import Store
from evcore.summary import Summary


def compare(baseline_name: str, run_name: str, settings: Settings) -> Summary:
    """Hold a run against another, by the run's own scorers and gate. Neither of the two is changed."""
    store = Store(settings.out)
    baseline, stored = store.finished_run(baseline_name), store.finished_run(run_name)
    context, own = held_against(baseline, stored, settings), stored.final_summary()
    summary, changes = summarize(context, context.assessment())
    summary.files = {name: path for name, path in own.files.items() if path != own.files["page"]}
    write_verdict(context, summary, changes, stored.folder / "compared" / baseline.id)
    return summary


def held_against(baseline: Run, stored: Run, settings: Settings) -> Context:
    """The stored run with this baseline, both measured by one ruler."""
    plan = Plan.of(stored, Store(settings.out))
    plan.judges = {name: rekeyed(judge, settings) for name, judge in plan.judges.items()}
    measures = Measures(_needed(plan.benchmark, baseline.manifest, stored.manifest))
    context = Context(plan, _Draft(stored, _against(baseline, stored.manifest, measures)), measures)
    assert context.baseline is not None
    if context.baseline.is_copy:  # only today's scorers can score it, so they score both
        manifest = context.run.manifest
        judged = {name: ruler for name, ruler in manifest.rulers.items() if ruler.judge}
        rulers = scorer_rulers(measures) | judged
        today = replace(manifest, rulers=rulers, descriptors=descriptor_keys(measures), scored_with={})
        context = Context(plan, _Draft(measured_like(stored, today, {}), today), measures)
        score_rows(context, context.run)
        score_baseline(context)
    _judge(context)
    return context


def _needed(benchmark: Benchmark, baseline: Manifest, run: Manifest) -> Benchmark:
    """Scorers that were passed in from Python may be gone with their process, so they are asked for only to score."""
    same_cases = baseline.fingerprint.get("dataset") == run.fingerprint.get("dataset")
    named = [spec for spec in benchmark.scorers if not is_passed(spec.id)]
    if len(named) < len(benchmark.scorers) and same_cases and run.keys.items() <= baseline.keys.items():
        return benchmark.model_copy(update={"scorers": named, "gate": Gate()})
    return benchmark


def _against(baseline: Run, was: Manifest, measures: Measures) -> Manifest:
    relative = [judge.name for judge in measures.judges if judge.reads_baseline and was.baseline != baseline.id]
    findings = [finding for finding in was.findings if finding.effect != "incomplete"]  # those were of its own baseline
    if baseline.manifest.stopped_after is not None:
        findings.append(Finding("left out", f"Run {baseline.id} stopped early, so only its sample is compared."))
    rulers = {name: ruler for name, ruler in was.rulers.items() if name not in relative}
    return replace(was, baseline=baseline.id, rulers=rulers, calls=Calls(), findings=findings, asked_again=False)


def _judge(context: Context) -> None:
    """Give the baseline the grades that it lacks, and probe the judges that now gate."""
    assert context.baseline is not None
    judged = [ruler for ruler in context.run.manifest.rulers.values() if ruler.judge]
    unprobed = [ruler for ruler in judged if not ruler.probed]
    if unprobed or (judged and context.baseline.is_copy):
        with Judging(context, outage="note") as judging:  # the other scores can still be compared
            if unprobed:
                judging.probe()
            judging.grade_baseline()
        for ruler in unprobed if judging.gone else ():
            ruler.distrust = "it could not be probed"


class _Draft(Run):
    """A stored run whose manifest changes in memory only."""

    def __init__(self, run: Run, manifest: Manifest) -> None:
        super().__init__(run.folder)
        self.manifest = manifest

    def save(self, **changes: object) -> None:
        self.manifest = replace(self.manifest, **changes)
