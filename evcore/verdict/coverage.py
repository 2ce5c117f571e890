"""What a run did not measure or compare. Green claims none of it."""

from collections.abc import Iterator

import numpy as np

from evcore.benchmark import Benchmark, Gate
from evcore.cases import CHECKS
from evcore.errors import suggest
from evcore.manifest import Finding, Manifest
from evcore.verdict.pairing import Pairing, Pairs
from evcore.verdict.table import Table
from evcore.verdict.thresholds import gaps, is_too_many
from evcore.verdict.wording import counted, listed


def missing_rows(manifest: Manifest, table: Table, benchmark: Benchmark) -> Iterator[Finding]:
    gate, asked = benchmark.gate, f"{len(table.ids):,} of {counted(manifest.cases, 'case')}"
    if manifest.stopped_after is not None:
        yield Finding("left out", f"It stopped early, after {asked}.")
    elif len(table.ids) < manifest.cases:
        yield Finding("incomplete", f"Only {asked} were asked.")
    if table.scores and (unmeasured := np.flatnonzero(np.all([*table.inapplicable.values()], axis=(0, 2))).tolist()):
        cases = f"{counted(len(unmeasured), 'case')}: {listed([table.name(at) for at in unmeasured])}"
        yield Finding("left out" if len(unmeasured) < len(table.ids) else "incomplete", f"No score applies to {cases}.")
    lacking = {name: gaps(name, table, benchmark) for name in (*table.scores, *gate.thresholds)}
    missing = np.any([table.errors, *lacking.values()], axis=0)
    if is_too_many(missing, gate):
        if errors := int(table.errors.sum()):
            yield Finding("incomplete", f"{errors:,} of {counted(missing.size, 'row')} ended in an error.")
        for name, rows in lacking.items():
            if (rows & ~table.errors).any():
                yield Finding("incomplete", f"{name} is incomplete: {(~rows).sum():,} of {rows.size:,} scored.")
    elif unseen := [table.ids[at] for at in table.critical if missing[at].any()]:
        text = f"{counted(len(unseen), 'critical case')} could not be measured: {listed(unseen)}."
        yield Finding("incomplete", text)
    elif missing.any():
        rows_missing = f"{missing.sum():,} of {counted(missing.size, 'row')}"
        yield Finding("left out", f"{rows_missing} are errors or unscored, and nothing is claimed for them.")


def removed_cases(manifest: Manifest, pairing: Pairing) -> int:
    """The cases that a run did not choose or reach may all be the baseline's."""
    return max(0, len(pairing.baseline.ids) - ((manifest.out_of or manifest.cases) - pairing.added))


def missing_pairs(manifest: Manifest, pairing: Pairing, compared: dict[str, Pairs], gate: Gate) -> Iterator[Finding]:
    table, baseline, paired = pairing.table, pairing.baseline, int(pairing.paired.sum())
    for name in gate.compare or ():
        if name not in table.scores:
            yield Finding("incomplete", f"There is no score {name} to compare. {suggest(name, table.scores)}")
    is_whole = not manifest.out_of and len(table.ids) == manifest.cases
    if is_whole and (gone := [baseline.ids[at] for at in baseline.critical if baseline.ids[at] not in table.positions]):
        text = f"{counted(len(gone), 'critical case')} of the baseline no longer in the dataset: {listed(gone)}."
        yield Finding("incomplete", f"{text} Set a new baseline if that is intended.")
    removed = removed_cases(manifest, pairing)
    counts = {"added": pairing.added, "removed": removed, "edited": pairing.edited}
    unpaired = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    both = max(len(table.ids), round(len(baseline.ids) * len(table.ids) / (manifest.out_of or manifest.cases)))
    if compared and 2 * paired < both:
        few = f"Only {paired:,} of {both:,} cases" if paired else "No case"
        yield Finding("incomplete", f"{few} could be compared ({unpaired} since the baseline). Set a new one.")
        return
    if unpaired:
        yield Finding("left out", f"Cases that differ from the baseline's were not compared: {unpaired}.")
    for name, pairs in compared.items():
        yield from _missing_scores(name, pairs, gate, is_key=bool(manifest.rulers[name].within))
    floors = {name: manifest.rulers[name].scale[0] for name in compared if name != CHECKS and name in baseline.scores}
    if idle := [name for name, floor in floors.items() if np.nanmax(baseline.scores[name], initial=-np.inf) == floor]:
        text = f"The baseline scores the bottom of the scale in {listed(idle)} on every case, so it guards nothing"
        is_useless = len(idle) == len(compared)
        yield Finding("incomplete", f"{text}. Set a new one.") if is_useless else Finding("left out", f"{text} there.")


def _missing_scores(name: str, pairs: Pairs, gate: Gate, is_key: bool) -> Iterator[Finding]:
    """`is_key` says that it comes from a scorer's dict, which the baseline lacks where it applied to no answer."""
    pairing, baseline = pairs.pairing, pairs.pairing.baseline
    inapplicable = pairing.table.inapplicable[name].all(axis=1)
    idle_before = baseline.inapplicable.get(name, np.full((len(baseline.ids), 1), is_key)).all(axis=1)
    is_new = (pairing.aligned(np.asarray(idle_before, float)) == 1) & ~inapplicable
    if is_new.any():
        cases = counted(int(is_new.sum()), "case")
        yield Finding("left out", f"{name} was not compared on {cases} to which it did not apply in the baseline.")
    unknown = np.isnan(pairs.before[pairing.paired & ~inapplicable & ~is_new])
    if unknown.any():
        text = f"The baseline has no {name} score for {unknown.sum():,} of {counted(unknown.size, 'case')}."
        yield Finding("incomplete" if is_too_many(unknown, gate) else "left out", text)
    if lapsed := int((inapplicable & ~np.isnan(pairs.before)).sum()):
        yield Finding("incomplete", f"{name} no longer applies to {counted(lapsed, 'case')} that it scored before.")
    elif unknown.size and not pairs.measured.size and not is_too_many(unknown, gate):
        yield Finding("incomplete", f"No case has a {name} score in both runs.")
