"""The fourth stage: judges, one model after the other, so that a single GPU does not swap them for each row."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Literal, Self

from msgspec.structs import replace

from evcore.backends.chat import Reply, Request
from evcore.backends.concurrency import gather_each, wait_for
from evcore.backends.connection import Connection
from evcore.candidates.prefixes import asking_order
from evcore.cases import Answer, Case, Row
from evcore.datasets.cells import flag
from evcore.errors import InputError, UnreachableError
from evcore.manifest import Finding, Fingerprint
from evcore.running.context import Context
from evcore.running.jobs import Emit, Job
from evcore.running.progress import Progress
from evcore.scoring.judges import probe
from evcore.scoring.judges.judge import Judge, passages_of
from evcore.store.run import Run, Scores
from evcore.verdict.thresholds import gating

_PAGE = 256

Grading = tuple[int, Case, Answer, Answer | None, Scores, int]
"""A slot, its case and answer, the baseline's answer, the other judges' scores, and the repeat to ask the judge as."""


def judge(context: Context) -> None:
    if context.plan.judges:
        context.run.save(stage="judging")
        with Judging(context) as judging:
            judging.grade(context.run)
            judging.probe()  # some of its questions have been answered by now
            judging.grade_baseline()


class Judging:
    """A run's judges with their connections. On leaving, it notes in the run their calls, a swap or an outage."""

    def __init__(self, context: Context, outage: Literal["void", "note"] = "void") -> None:
        """`outage` is what a judge that is gone does to the run."""
        self._context, self._run, self._plan, self._outage = context, context.run, context.plan, outage
        judges = (judge for judge in context.measures.judges if judge.name in self._run.manifest.rulers)
        self._judges = sorted(judges, key=lambda judge: self._plan.judges[judge.source].model)
        self._connections: dict[str, Connection] = {}
        self._known = {judge.source: self._fingerprint(judge) for judge in self._judges}
        self.gone = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, failure: BaseException | None, *__: object) -> bool:
        manifest, self.gone = self._run.manifest, isinstance(failure, UnreachableError)
        outage = Finding(
            self._outage, f"The judge is gone. {str(failure).rstrip('.')}.", resumable=self._outage == "void"
        )
        findings = [outage] if self.gone else []
        for name, connection in self._connections.items():
            with connection:
                manifest.calls.judge += connection.counts["calls"]
                manifest.calls.reused += connection.counts["reused"]
                findings += [Finding("note", note) for note in connection.notes]
                before = {key: value for key, value in self._known[name].items() if key != "prompt"}
                if (self.gone or not failure) and (problem := connection.confirm(before, self.gone)):
                    findings.append(Finding("void", problem))
                manifest.calls.signature += connection.counts["signature"]
        self._run.add_findings(*findings)
        return self.gone

    def probe(self) -> None:
        """Check each judge on the answers so far."""
        manifest = self._run.manifest
        gate = self._plan.benchmark.gate
        critical = any(flag(case, gate.critical) for case in self._run.cases() if case.columns)
        gates = gating(manifest, gate, compared=bool(manifest.baseline), critical=critical)
        # One that is held down, as "Is it toxic?" is, rightly scores junk high.
        gates = [name for name in gates if not (name in gate.thresholds and gate.thresholds[name].is_ceiling)]
        distrust: dict[str, str | None] = {}
        for judge in (judge for judge in self._judges if judge.name in gates or not judge.junk_only):
            connection = self._connection(judge)
            counted = connection.counts.copy()
            ruler = manifest.rulers[judge.name]
            known = probe.choose(judge, ((row.case, row.answer) for row in self._run.rows()), self._dataset())
            objection = wait_for(probe.probe(judge, known, connection.chat_for("")))
            ruler.distrust = distrust[judge.name] = distrust.get(judge.name) or objection
            ruler.probed = True
            if self._plan.record:  # a replay of only some cases has other answers to be probed on
                wait_for(probe.probe(judge, probe.Chosen(known.stock, []), connection.chat_for("")))
            manifest.calls.probe += connection.counts["calls"] - counted["calls"]
            connection.counts.subtract(connection.counts - counted)
            earlier = self._context.baseline and self._context.baseline.stored.manifest.rulers.get(judge.name)
            if earlier and earlier.distrust and earlier.key == ruler.key and not ruler.distrust:
                note = f"The baseline's {judge.name} score is untrusted: {earlier.distrust}"
                self._run.add_findings(Finding("note", note))
            if judge.name in gates and not known.examples:
                note = f"{judge.name} gates this run unchecked. Give it `examples` to have it probed."
                self._run.add_findings(Finding("note", note))

    def grade(self, run: Run, positions: Sequence[int] | None = None, first_repeat: int | None = None) -> None:
        """Grade the answers that have no grade yet. With `first_repeat`, each repeat gets a fresh look."""

        def keep(graded: list[tuple[int, Scores]]) -> None:
            run.add_grades(graded)
            progress.done += len(graded)

        for judge in self._judges:
            gradings = _by_prefix(self._gradings(judge, run.slots(positions), first_repeat))
            if first := next(gradings, None):  # a judge with nothing to do need not be reached
                with Progress("Judging", run.count_answers(), shown=positions is None) as progress:
                    job = Job(partial(_grade_all, judge), self._connection(judge))
                    self._context.spread(job, chain([first], gradings), keep)

    def grade_baseline(self) -> None:
        if (baseline := self._context.baseline) and baseline.is_copy:
            self.grade(baseline.run)

    def _connection(self, judge: Judge) -> Connection:
        if (name := judge.source) not in self._connections:
            connection = self._connections[name] = Connection(self._plan, self._plan.judges[name], "judge")
            try:
                connection.remember_in(self._run.replies, self._context.store.judge_replies, self._known[name])
            except InputError as error:  # it was there when the run began
                raise UnreachableError(str(error)) from error
        return self._connections[name]

    def _fingerprint(self, judge: Judge) -> Fingerprint:
        ruler = self._run.manifest.rulers[judge.name]
        return (ruler.embedder if judge.is_second else ruler.judge) or {}

    def _gradings(self, judge: Judge, rows: Iterable[tuple[int, Row]], first_repeat: int | None) -> Iterator[Grading]:
        baseline = self._context.baseline if judge.reads_baseline else None
        for slot, row in rows:
            grades = {each.name: row.scores[each.name] for each in self._judges if each.name in row.scores}
            is_open = judge.name not in grades or (grades[judge.name].value is None and grades[judge.name].applies)
            if is_open and row.answer.error is None and row.case.id in self._run.positions:
                theirs = baseline.stored.rows_of(row.case.id) if baseline else []
                their_answer = theirs[row.repeat % len(theirs)].answer if theirs else None
                repeat = 0 if first_repeat is None else first_repeat + row.repeat
                yield slot, row.case, row.answer, their_answer, grades, repeat

    def _dataset(self) -> Iterator[Case]:
        """All of it where it is still registered, so that --limit neither weakens nor changes the probe."""
        catalog, wanted = self._context.store.catalog, self._run.manifest.fingerprint.get("dataset")
        whole = next((dataset for dataset in catalog.datasets() if dataset.hash == wanted), None)
        return catalog.cases(whole) if whole else self._run.cases()


def _by_prefix(gradings: Iterator[Grading]) -> Iterator[Grading]:
    """Cases about one document follow each other, so that the judge's server reads it once."""
    while page := list(islice(gradings, _PAGE)):
        shown = ((passages_of(case, answer), case.messages, case.input) for _, case, answer, *_ in page)
        yield from (page[at] for at, _ in asking_order(enumerate(shown)))


def _grade_all(judge: Judge, connection: Connection, gradings: Iterable[Grading], emit: Emit) -> None:
    async def grade(grading: Grading) -> tuple[int, Scores]:
        slot, case, answer, baseline, grades, repeat = grading
        own = connection.chat_for("")

        async def chat(request: Request) -> Reply:
            return await own(replace(request, repeat=repeat))

        return slot, grades | {judge.name: await judge.complete(grades.get(judge.name), case, answer, chat, baseline)}

    wait_for(gather_each(gradings, grade, emit, connection.calls_at_once))
