"""The second stage: the candidate answers every case."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from evcore.backends.app_body import check_body
from evcore.backends.concurrency import gather_each, wait_for
from evcore.backends.connection import Connection
from evcore.backends.remembering import Memory
from evcore.benchmark import Benchmark, Identity
from evcore.candidates.agent.loop import Agent
from evcore.candidates.model import SENT_COLUMNS, Model
from evcore.candidates.prefixes import asking_order
from evcore.cases import Answer, Case
from evcore.errors import UnreachableError
from evcore.manifest import Calls, Finding, Fingerprint
from evcore.plan.plan import Plan
from evcore.plan.settings import Settings
from evcore.project.data_files import DataFiles, as_fact, files_in, merged
from evcore.project.folders import project_of
from evcore.project.prompts import placeholders
from evcore.running.choosing import Selection
from evcore.running.context import Context
from evcore.running.fitting import fit
from evcore.running.jobs import Emit, Job, Spread, here
from evcore.running.manifests import commit, new_manifest
from evcore.running.progress import Progress
from evcore.running.resuming import note_start, start_or_resume
from evcore.scoring.batch import score_pairs
from evcore.store.catalog import Dataset
from evcore.store.run import Run
from evcore.store.store import Store
from evcore.text.changes import from_replies

Ask = tuple[int, Case, int, int | None]
"""A slot with its case, its repeat, and the replica that it belongs to."""
Answered = tuple[list[tuple[int, Answer]], DataFiles]
"""Answers by their slots, and the files that the user's code has newly read."""
_SPOT_CHECKS = 10


class Answering:
    """A candidate with its connection. Making one refuses a case that could never be answered or scored."""

    def __init__(self, plan: Plan, dataset: Dataset, spread: Spread, settings: Settings) -> None:
        assert plan.source is not None
        self._measures = fit(plan, Store(plan.out).catalog.cases(dataset), settings)
        self._plan, self._spread, self._cases = plan, spread, Selection(plan, dataset)
        # A cluster's workers cannot tell a server's work from waiting behind each other.
        self._spread_calls = here if plan.source.provider != "python" and _bounds_latency(plan.benchmark) else spread
        self._candidate = load_candidate(plan)
        self._measures.check(self._cases, dataset.source, _case_checks(plan, self._candidate), self._cases.whole())
        self.connection = Connection(plan, plan.source, "candidate")
        self.connection.callback(_close, self._candidate)
        self._job = Job(partial(_answer_all, self._candidate), self.connection)
        self._identity: Fingerprint = {}
        self._run: Run | None = None
        self._gone = False

    def begin(self, findings: Iterable[Finding]) -> Context:
        """A new run, or the one to go on with."""
        plan, cases, candidate = self._plan, self._cases, self._candidate
        note_start(plan)
        self._identity = self.connection.fingerprint()
        manifest = new_manifest(
            plan,
            self._measures,
            cases.count,
            self._identity | candidate.fingerprint() | {"dataset": cases.dataset.hash} | commit(),
            [*_mismatches(plan.benchmark.identity, self._identity), *findings, *cases.findings],
            out_of=cases.out_of,
            prompts=candidate.prompts,
            columns=_columns_sent(plan, candidate),
        )
        if plan.name == self.connection.source.model:  # a replay may be of another model than the default
            manifest.candidate = self._identity["model"]
        run = start_or_resume(plan, manifest, cases, self._still_holds)
        context = Context(plan, run, self._measures, self._spread)
        if not context.is_finished:
            run.save(stage="answering", calls=Calls(reused=run.count_answers(), signature=manifest.calls.signature))
            self.count_calls(run, confirming=True)
            self.connection.remembered, self._run = Memory(run.replies), run
        return context

    def ask(self, run: Run, positions: Sequence[int] | None = None) -> bool:
        """Answer what is unanswered. False where the server is gone: all that is left then becomes an error."""
        answered, repeats = run.answered(), run.manifest.repeats
        asks = (
            (at * repeats + repeat, case, repeat, replica)
            for at, case, replica in self.in_order(run, positions)
            for repeat in range(repeats)
        )
        try:
            with Progress("Answering", run.manifest.cases * repeats - len(answered), positions is None) as progress:
                self.fill(run, (ask for ask in asks if ask[0] not in answered), progress)
        except UnreachableError as error:
            done = run.answered(errors_too=True)
            unanswered = (slot for slot in range(run.manifest.cases * repeats) if slot not in done)
            run.add_answers((slot, Answer(error=str(error))) for slot in unanswered)
            run.add_findings(Finding("void", f"{str(error).rstrip('.')}.", in_answers=True, resumable=True))
            self._gone = True
        return not self._gone

    def in_order(self, run: Run, positions: Sequence[int] | None) -> Iterator[tuple[int, Case, int | None]]:
        """Each case's position, the case and its replica, in the order that suits the servers' caches."""
        openings = map(self._candidate.opening, run.cases(positions))
        prompts = zip(range(run.manifest.cases) if positions is None else positions, openings, strict=True)
        order = asking_order(prompts, self.connection.replicas)
        cases = run.cases(at for at, _ in order)
        return ((at, case, replica) for (at, replica), case in zip(order, cases, strict=True))

    def fill(self, run: Run, asks: Iterable[Ask], progress: Progress) -> None:
        def keep(delivered: Answered) -> None:
            answers, read = delivered
            self._note(read)
            run.add_answers(answers)
            progress.done += len(answers)

        self._spread_calls(self._job, asks, keep)

    def count_calls(self, run: Run, confirming: bool = False) -> None:
        calls, counts = run.manifest.calls, self.connection.counts
        if confirming:
            calls.confirm += counts["calls"]
        else:
            calls.candidate += counts["calls"]
            calls.reused += counts["reused"]
        calls.signature += counts["signature"]
        counts.clear()

    def vouch(self, run: Run) -> None:
        """Note in the run whether all its calls reached one and the same model."""
        manifest = run.manifest
        problem = self.connection.confirm(from_replies(manifest.fingerprint) | self._identity, self._gone)
        manifest.fingerprint |= from_replies(self.connection.identity | manifest.fingerprint)
        manifest.calls.signature += self.connection.counts.pop("signature", 0)
        if self.connection.swapped:
            manifest.fingerprint["changed midway"] = "yes"  # so that no other run takes these answers
        problems = [Finding("void", problem, in_answers=True)] if problem else []
        run.add_findings(*problems, *(Finding("note", note) for note in self.connection.notes))

    def close(self) -> None:
        """A function may save its cache only now."""
        self.connection.close()
        self._note(_newly_read(self._candidate, self.connection))

    def _note(self, read: DataFiles) -> None:
        if read and (run := self._run):
            fingerprint = run.manifest.fingerprint
            run.save(fingerprint=fingerprint | as_fact(merged(files_in(fingerprint), read)))

    def _still_holds(self, earlier: Run) -> bool:
        """Where the fingerprint cannot show a change, a few answers must come again, or others that score alike."""
        if self._identity.get("identity") != "unverified" or self._plan.mock:
            return True
        slots, repeats = sorted(earlier.answered()), earlier.manifest.repeats
        positions = sorted({slot // repeats for slot in slots[:: 1 + (len(slots) - 1) // _SPOT_CHECKS or 1]})
        stored = {slot: row for slot, row in earlier.slots(positions) if row.repeat == 0 and row.answer.error is None}
        delivered: list[Answered] = []
        self._spread_calls(self._job, ((slot, row.case, 0, None) for slot, row in stored.items()), delivered.append)
        for _, read in delivered:
            self.connection.reads.put_back(read)
        fresh = (each for answers, _ in delivered for each in answers)
        return all(self._is_alike(stored[slot].case, stored[slot].answer, answer) for slot, answer in fresh)

    def _is_alike(self, case: Case, old: Answer, new: Answer) -> bool:
        if new.error is None and (old.text, old.tool_calls) == (new.text, new.tool_calls):
            return True
        if new.error is not None or self._measures.judges or not self._measures.scorers:
            return False
        scored = score_pairs(
            self._measures.scorers, [], [(case, old), (case, new)], self._plan.benchmark.scorer_timeout
        )
        before, after = ([score.value for score in scores.values()] for scores, _ in scored)
        return before == after


def load_candidate(plan: Plan) -> Agent | Model:
    benchmark = plan.benchmark
    is_model = plan.source is not None and plan.source.is_model
    with project_of(benchmark._file):
        return Agent.load(benchmark.agent) if benchmark.agent else Model.load(benchmark, whole_case=not is_model)


def _answer_all(candidate: Agent | Model, connection: Connection, asks: Iterable[Ask], emit: Emit) -> None:
    async def answer(ask: Ask) -> tuple[int, Answer]:
        slot, case, repeat, replica = ask
        # Where one call is the whole answer, storing the answer stores the call.
        several_calls = isinstance(candidate, Agent) or len(case.turns) > 1
        chat = connection.chat_for(case.id if several_calls else None, replica)
        return slot, await candidate.answer(case, chat, repeat)

    def deliver(answers: list[tuple[int, Answer]]) -> None:
        emit((answers, _newly_read(candidate, connection)))

    try:
        wait_for(gather_each(asks, answer, deliver, connection.calls_at_once))
    finally:
        if isinstance(candidate, Agent) and candidate.own_tools.is_copy:  # it lives for one shard
            _close(candidate)


def _newly_read(candidate: Agent | Model, connection: Connection) -> DataFiles:
    read = connection.reads.news()
    return merged(read, candidate.own_tools.reads.news()) if isinstance(candidate, Agent) else read


def _close(candidate: Agent | Model) -> None:
    if isinstance(candidate, Agent):
        wait_for(candidate.own_tools.aclose())


def _bounds_latency(benchmark: Benchmark) -> bool:
    ids = {spec.label: spec.id for spec in benchmark.descriptors}
    bounded = (*benchmark.gate.thresholds, *benchmark.gate.relative)
    checked = (id for spec in benchmark.scorers for id in spec.options.get("uses") or ())
    return any(ids.get(name, name).startswith("latency") for name in (*bounded, *checked))


def _case_checks(plan: Plan, candidate: Agent | Model) -> list[Callable[[Case], object]]:
    checks: list[Callable[[Case], object]] = [candidate.check] if isinstance(candidate, Model) else []
    app = plan.source and plan.source.app
    return [*checks, partial(check_body, placeholders(app.body))] if app else checks


def _columns_sent(plan: Plan, candidate: Agent | Model) -> list[str]:
    benchmark, app = plan.benchmark, plan.source and plan.source.app
    versioned = [prompt.text for prompt in candidate.prompts] if isinstance(candidate, Model) else []
    in_prompts = placeholders("\n".join([benchmark.system or "", benchmark.template or "", *versioned]))
    return sorted({*SENT_COLUMNS, *in_prompts, *(placeholders(app.body) if app else ())})


def _mismatches(pinned: Identity | None, found: Fingerprint) -> Iterator[Finding]:
    for name, wanted in (pinned.model_dump(exclude_none=True) if pinned else {}).items():
        actual, wanted = found.get(name, ""), wanted.removeprefix("sha256:")
        compared = actual[: len(wanted)] if name == "digest" else actual
        if compared.lower() != wanted.lower():
            shown = actual[:16] or "not shown by its server"
            yield Finding("fail", f"The model's {name} is {shown}, but the benchmark pins {wanted}.", in_answers=True)
