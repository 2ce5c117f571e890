"""The run that another is held to."""

import shutil
from collections.abc import Iterator
from functools import cached_property

from evcore.errors import InputError, StoreError
from evcore.manifest import Finding, Manifest
from evcore.plan.plan import Plan
from evcore.running.ruler import corrections, edits, measured_like, rescored_names
from evcore.store.run import Run
from evcore.store.store import Store
from evcore.text.changes import describe_changes
from evcore.verdict.thresholds import gating
from evcore.verdict.wording import counted, listed


class Baseline:
    def __init__(self, store: Store, run_id: str, run: Run, read: list[str] | None) -> None:
        """`read` are the columns that the run's scorers read."""
        if not (stored := Run.at(store.folder_of(run_id))):
            raise InputError(f"The baseline {run_id} is no longer in {store.root}.")
        self._store, self._run, self.stored = store, run, stored
        self.sent = sent_to_both(self.stored.manifest, run.manifest)
        same_cases = self.stored.manifest.fingerprint.get("dataset") == run.manifest.fingerprint.get("dataset")
        self._corrected = {} if same_cases else corrections(self.stored, run.cases(), self.sent, read)

    @cached_property
    def run(self) -> Run:
        """Its answers under the run's scorers, judges, golds and checks. The stored run itself never changes."""
        return measured_like(self.stored, self._run.manifest, self._corrected)

    @property
    def is_copy(self) -> bool:
        return self.run is not self.stored

    def forget_scores(self) -> None:
        """For when they may be faulty. The judges' replies that went into them stay remembered."""
        if self.is_copy:
            shutil.rmtree(self.run.folder, ignore_errors=True)

    def findings(self) -> Iterator[Finding]:
        was, now = self.stored.manifest, self._run.manifest
        for name in rescored_names(was, now):
            old = was.rulers.get(name)
            why = describe_changes(old.judge or {}, now.rulers[name].judge or {}) if old else ["it had no such score"]
            text = f"The baseline's answers were scored again by {name} ({'; '.join(why) or 'it changed'})."
            yield Finding("note", text)
        if self.is_copy and (files := edits(was, now)):
            yield Finding("note", f"The baseline's answers were scored again, since a scorer's data was {files}.")
        if self._corrected:
            cases = counted(len(self._corrected), "case")
            yield Finding("note", f"The baseline's answers were scored again on {cases} whose gold or checks changed.")
        gated = gating(was, Plan.of(self.stored, self._store).benchmark.gate, compared=True)
        if dropped := [name for name in gated if name not in now.rulers]:
            yield Finding("left out", f"The baseline was also held to {listed(dropped)}, which this run has dropped.")


def sent_to_both(one: Manifest, other: Manifest) -> list[str]:
    """The columns whose change makes a case another one. A column that only one candidate got is that one's change."""
    known = [set(manifest.columns) for manifest in (one, other) if manifest.columns is not None]
    return sorted(set.intersection(*known)) if known else []


def lost_pin(store: Store, run: Run) -> Iterator[Finding]:
    """For a run without a baseline: one with its cases is pinned under another name, as after a file was renamed."""
    (first,) = run.cases([0])
    for name, run_id in store.catalog.baselines.all().items():
        try:
            twins = Run(store.folder_of(run_id)).rows_of(first.id)
        except (StoreError, OSError):
            continue
        if twins and twins[0].case.input == first.input:
            ours = run.manifest.benchmark
            advice = f"To be held to it, give --name {name} or --baseline {run_id}."
            yield Finding("left out", f"No baseline is pinned for {ours}, but that of {name} has its cases. {advice}")
            return
