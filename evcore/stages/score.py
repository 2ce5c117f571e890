"""The third stage: scorers and descriptors, which ask no model."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from itertools import tee
from pathlib import Path

from evcore.cases import Answer, Case
from evcore.project.data_files import WRITTEN, DataFiles, changed_since, merged
from evcore.running.context import Context
from evcore.running.jobs import Emit, Job
from evcore.running.manifests import with_named_scores
from evcore.running.progress import Progress
from evcore.scoring.batch import score_pairs
from evcore.scoring.measures import Measures
from evcore.store.run import Run, Scored

_BATCH = 1000


def score(context: Context) -> None:
    context.run.save(stage="scoring")
    score_rows(context, context.run)
    score_baseline(context)


def score_baseline(context: Context) -> None:
    if context.baseline and context.baseline.is_copy:
        score_rows(context, context.baseline.run)


def score_rows(context: Context, run: Run, positions: Sequence[int] | None = None) -> None:
    """Score the answers that have no scores yet."""
    _score_waiting(context, run, positions)
    if any(scorer.is_users for scorer in context.measures.scorers):
        named = [*run.named_scores(), *_named_in_baseline(context)]
        if named:
            run.save(rulers=with_named_scores(run.manifest, list(dict.fromkeys(named))))


def _named_in_baseline(context: Context) -> list[tuple[str, str]]:
    """The keys that an unchanged scorer's dict had there. One that no answer earns any more is lost, not dropped."""
    keys = context.run.manifest.keys
    rulers = context.baseline.stored.manifest.rulers.values() if context.baseline else ()
    return [ruler.within for ruler in rulers if ruler.within and keys.get(ruler.within[0]) == ruler.key]


def _score_waiting(context: Context, run: Run, positions: Sequence[int] | None) -> None:
    if not (waiting := run.count_unscored()):
        return
    batch: list[tuple[int, Scored]] = []

    def note(read: DataFiles) -> None:
        """A file that the candidate made in this run is part of its answer. No other run is scored again on it."""
        if read:
            began = datetime.fromisoformat(context.run.manifest.created).timestamp()
            made = {name: WRITTEN for name in read if changed_since(Path(name), began)}
            run.save(scored_with=merged(run.manifest.scored_with, read | made))

    def keep(result: tuple[int, Scored, DataFiles]) -> None:
        slot, scored, read = result
        note(read)
        batch.append((slot, scored))
        progress.done += 1
        if len(batch) == _BATCH:
            run.add_scores(batch)
            batch.clear()

    job = Job(partial(_score_all, context.measures, context.plan.benchmark.scorer_timeout))
    with Progress("Scoring", waiting, shown=positions is None) as progress:
        context.spread(job, run.unscored(positions), keep)
    note(context.measures.reads.news())
    run.add_scores(batch)


def _score_all(
    measures: Measures, timeout: float, _: None, items: Iterable[tuple[int, Case, Answer]], emit: Emit
) -> None:
    def pair(item: tuple[int, Case, Answer]) -> tuple[Case, Answer]:
        _, case, answer = item
        answer.expects_json |= measures.wants_json
        return case, answer

    slots, pairs = tee(items)
    scored = score_pairs(measures.scorers, measures.descriptors, map(pair, pairs), timeout, measures.reads)
    for item, result in zip(slots, scored, strict=True):
        emit((item[0], result, measures.reads.news()))
