"""The first baseline of a benchmark that runs unattended."""

from evcore.manifest import Finding
from evcore.store.baselines import reservation
from evcore.store.store import Store
from evcore.summary import Summary


def adopt_baseline(summary: Summary, store: Store) -> Finding | None:
    """Pin the run where its benchmark has no baseline. What it then finds is a note, unless the run was unfit."""
    if store.catalog.baselines.get(summary.benchmark) or (summary.comparison and not summary.ranking):
        return None
    run = store.run(summary.run_id)
    rivals = [store.run(entry.run_id).manifest for entry in summary.ranking]
    if sum(not manifest.plan["reference"] for manifest in rivals) > 1:
        return Finding("note", "It has no baseline, and several candidates could be it. Pin one.")
    if reason := reservation(run) or (summary.exit_code and f"it is {summary.verdict}"):
        return Finding("incomplete", f"It has no baseline, and this run cannot be one: {reason}.")
    store.catalog.baselines.set(summary.benchmark, run.id)
    return Finding("note", f"It had no baseline, so run {run.id} is now its baseline.")
