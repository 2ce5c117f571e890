"""A run's summary: the verdict, the figures behind it, and the reasons in words."""

from collections.abc import Iterator

import numpy as np

from evcore.manifest import Manifest
from evcore.summary import EXIT_CODES, Change, Summary
from evcore.verdict import wording
from evcore.verdict.comparison import changes_of, comparison_of
from evcore.verdict.estimates import MAX_SLICES, estimate, slices
from evcore.verdict.gate import VERDICTS, Assessment
from evcore.verdict.shifts import usage
from evcore.verdict.table import case_means, measured_mean
from evcore.verdict.thresholds import passing
from evcore.verdict.wording import counted, figure, listed

_MAX_LISTED = 500
_JUDGES_OF_CORRECTNESS = ("llm-as-judge::base", "llm-as-judge::same", "llm-as-judge::405b-simpleqa")


def assess(assessment: Assessment, baseline: Manifest | None) -> tuple[Summary, list[Change]]:
    """The summary, and every changed case with the largest losses first."""
    manifest, table, benchmark = assessment.manifest, assessment.table, assessment.benchmark
    changes = changes_of(assessment)
    verdict = assessment.verdict
    everything = np.arange(len(table.ids))
    means = {name: measured_mean(values) for name, values in usage(table, benchmark.prices).items()}
    summary = Summary(
        run_id=manifest.id,
        verdict=verdict,
        headline="",
        exit_code=0 if verdict == "inconclusive" and benchmark.gate.allow_inconclusive else EXIT_CODES[verdict],
        benchmark=manifest.benchmark,
        candidate=manifest.candidate,
        created=manifest.created,
        cases=len(table.ids),
        repeats=manifest.repeats,
        errors=int(table.errors.sum()),
        cut_off=table.cut_off,
        replayed=table.replayed,
        nearest=table.nearest,
        scores={name: estimate(name, everything, assessment) for name in table.scores},
        descriptors={name: measured_mean(case_means(values)) for name, values in table.descriptors.items()},
        usage={name: mean for name, mean in means.items() if mean is not None},
        checks=assessment.checks,
        critical_failures=assessment.critical_failures,
        failed_checks=[failed for _, failed in assessment.failed_checks[:_MAX_LISTED]],
        scope="suite" if assessment.is_suite else "general",
        slices=list(slices(assessment)),
        calls=manifest.calls,
        calls_saved=(manifest.cases - len(table.ids)) * manifest.repeats if manifest.stopped_after else 0,
        fingerprint=manifest.fingerprint,
    )
    if baseline and assessment.pairing:
        summary.comparison = comparison_of(assessment, assessment.pairing, baseline, changes)
    summary.reasons = _reasons(assessment)
    left_out = [str(finding) for finding in assessment.findings if finding.effect == "left out"]
    opening = summary.reasons[0] if summary.reasons else _good_news(assessment, summary, whole=not left_out)
    summary.headline = " ".join([opening, *left_out])
    notes = [str(finding) for finding in assessment.findings if finding.effect == "note"]
    summary.notes = [*notes, *_notes(assessment, summary)]
    return summary, changes


def _reasons(assessment: Assessment) -> list[str]:
    """A run that stopped early on a loss has left other questions open, which is no news."""
    settled = assessment.manifest.stopped_after is not None and assessment.verdict in ("fail", "regressed")
    effects = ("fail", "void", "regressed") if settled else VERDICTS
    return [str(finding) for finding in assessment.findings if finding.effect in effects]


def _good_news(assessment: Assessment, summary: Summary, whole: bool) -> str:
    if gating := {name: assessment.differences[name] for name in assessment.outcomes}:
        if assessment.is_suite and not assessment.sampled and summary.comparison:
            return wording.suite_holds(gating, assessment.broken(), summary.comparison.flaky_count)
        whole = whole or (assessment.sampled and not summary.errors)
        return f"{wording.no_regression(gating, whole)} {wording.stayed_broken(assessment.broken())}".strip()
    means = listed([f"{summary.shown(name)} {figure(found.mean)}" for name, found in summary.scores.items()])
    means, cases = means or "no scores", counted(summary.cases, "case")
    if assessment.verdict == "pass":
        held = "No check kept failing" if summary.failed_checks else "Every check held"
        return f"{held} on {cases}: {means}."
    return f"Measured {cases}, with nothing to check against: {means}."


def _notes(assessment: Assessment, summary: Summary) -> Iterator[str]:
    manifest, table = assessment.manifest, assessment.table
    if manifest.fingerprint.get("identity") == "unverified":
        yield "Model identity unverified: with no digest and no signature, a swap behind its name would go unnamed."
    if table.replayed:
        model = manifest.fingerprint.get("model", "the candidate")
        yield f"{counted(table.replayed, 'row')} came from recordings of {model}, with the recorded latency."
    if empty := int(np.nansum(table.descriptors.get("empty_retrieval", 0))):
        yield f"Empty retrieval: {counted(empty, 'answer')} had no passage to rest on."
    if table.labelled:
        yield f"{counted(table.labelled, 'answer')} counted as a person labelled it, and not as it was scored."
    if table.cut_off:
        yield f"{counted(table.cut_off, 'answer')} got cut off before the end."
    if manifest.stopped_after is not None:
        yield (
            f"Stopped early after {summary.cases:,} of {counted(manifest.cases, 'case')}, which saved "
            f"{counted(summary.calls_saved, 'call')}. The means and intervals rest on that sample, "
            "and tend to overstate what made it stop."
        )
    is_whole = not any(finding.effect == "left out" for finding in assessment.findings)
    if assessment.is_suite and is_whole and assessment.verdict == "pass" and assessment.outcomes:
        yield wording.other_cases({name: assessment.differences[name] for name in assessment.outcomes})
    for name, ruler in manifest.rulers.items():
        if ruler.distrust and name not in assessment.gating:
            yield f"{name} gates nothing, and is not to be trusted: {ruler.distrust.rstrip('.')}."
    yield from _lenient_judges(assessment)
    for column, groups in table.slices.items():
        if len(groups) > MAX_SLICES:
            yield f"Only the {MAX_SLICES} most common of the {len(groups):,} values of {column} are sliced."


def _lenient_judges(assessment: Assessment) -> Iterator[str]:
    """A probe uses only answers that are clearly wrong. A judge can pass it and still be lenient with the rest."""
    table = assessment.table
    specs = [spec for spec in assessment.benchmark.scorers if spec.label in table.scores]
    for exact in (spec.label for spec in specs if spec.id == "match"):
        wrong = table.scores[exact] == 0
        for name in (spec.label for spec in specs if spec.id in _JUDGES_OF_CORRECTNESS):
            passed = passing(table.scores[name][wrong], name, assessment.manifest, assessment.benchmark.gate).sum()
            if passed >= 5 and 2 * passed > wrong.sum():
                in_doubt = not assessment.manifest.rulers[name].distrust
                advice = " Read some, to see which of the two to believe." * in_doubt
                yield f"{name} passed {passed:,} of the {wrong.sum():,} answers that {exact} calls wrong.{advice}"
