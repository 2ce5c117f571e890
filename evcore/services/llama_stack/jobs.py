"""Jobs. A job's id is its run's. Only one that is under way, or that ended without a result, has a file beside that."""

import asyncio
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from evcore.errors import EvcoreError, InputError, UnreachableError
from evcore.plan.settings import Options, Settings
from evcore.project.files import write_text
from evcore.reporting.links import public_links
from evcore.services.llama_stack import benchmarks, work
from evcore.services.llama_stack.orders import Orders
from evcore.services.llama_stack.protocol import BenchmarkConfig, Json
from evcore.services.llama_stack.results import results_of
from evcore.services.llama_stack.workers import AT_ONCE, Workers
from evcore.services.prefect.connect import served_api
from evcore.store.run import Run
from evcore.store.store import RUN_ID, Store, new_run_id

Status = Literal["scheduled", "in_progress", "completed", "failed", "cancelled"]

_LONGEST_START = 30


class Ticket(BaseModel):
    benchmark: str
    dataset: str | None
    """With its version, so that a job goes on with the same rows. None for the file that the benchmark names."""
    config: BenchmarkConfig
    ending: Literal["failed", "cancelled"] | None = None
    cause: str = ""


class Jobs:
    def __init__(self, settings: Settings, orders: Orders, workers: Workers) -> None:
        self._settings, self._orders, self._workers = settings, orders, workers
        self._store = Store(settings.out)
        self._folder = self._store.root / "api" / "jobs"
        self._tasks: dict[str, asyncio.Task[EvcoreError | None]] = {}
        self._turns, self._begun = asyncio.Semaphore(AT_ONCE), set[str]()

    def resume(self) -> None:
        """Go on with those that the last server left unfinished."""
        for path in sorted(self._folder.glob("*.json")):
            with suppress(ValidationError):
                if (ticket := self._ticket(path.stem)) and not ticket.ending:
                    self._launch(path.stem, ticket, None)

    async def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def start(self, name: str, config: BenchmarkConfig) -> Json:
        """It returns once the run has begun, so that a mistake is the reply to this request."""
        store, job_id = Store(self._store.root), new_run_id()
        benchmark = benchmarks.load(store, name)
        dataset = benchmarks.dataset_of(store, benchmark)
        ticket = Ticket(benchmark=name, dataset=None if dataset == benchmark.dataset else dataset, config=config)
        options = await self._options(ticket)
        self._save(job_id, ticket)
        must_wait, task = len(self._tasks) >= AT_ONCE, self._launch(job_id, ticket, options)
        with suppress(TimeoutError):
            async with asyncio.timeout(0 if must_wait else _LONGEST_START):
                while not (task.done() or self._run(job_id)):
                    await asyncio.wait([task], timeout=0.02)
        if task.done() and not task.cancelled() and (error := task.result()) and not self._run(job_id):
            self._file(job_id).unlink()
            raise error
        return self.described(name, job_id)

    def described(self, name: str, job_id: str) -> Json:
        return {"job_id": job_id, "status": self._state(name, job_id)[0]}

    async def cancel(self, name: str, job_id: str) -> None:
        """It returns when the calls have stopped. One that has ended stays as it is."""
        status, _ = self._state(name, job_id)
        if (task := self._tasks.get(job_id)) and (ticket := self._ticket(job_id)):
            if not ticket.ending:
                self._save(job_id, ticket.model_copy(update={"ending": "cancelled"}))
                task.cancel()
            await asyncio.wait([task])
        elif status == "in_progress":
            raise InputError(f"Job {job_id} was started by a command. Stop it there.")

    async def result(self, name: str, job_id: str) -> Json:
        """It waits for the job to end."""
        while (state := self._state(name, job_id))[0] in ("scheduled", "in_progress"):
            await (asyncio.wait([self._tasks[job_id]]) if job_id in self._tasks else asyncio.sleep(0.5))
        status, cause = state
        if status != "completed" or not (run := self._run(job_id)):
            kind = UnreachableError if status == "failed" else InputError
            raise kind(f"Job is not completed, Status: {status}. {cause}".strip())
        return await asyncio.to_thread(results_of, run) | {"evcore": self._verdict(run)}

    def _launch(self, job_id: str, ticket: Ticket, options: Options | None) -> "asyncio.Task[EvcoreError | None]":
        task = self._tasks[job_id] = asyncio.create_task(self._carry_out(job_id, ticket, options))
        task.add_done_callback(lambda _: self._tasks.pop(job_id))
        return task

    async def _carry_out(self, job_id: str, ticket: Ticket, options: Options | None) -> EvcoreError | None:
        try:
            async with self._turns:
                self._begun.add(job_id)
                options = options or await self._options(ticket)
                options._run_id = job_id
                prefect = self._settings.prefect_api_url or served_api(self._store.root)
                await self._workers.do(partial(work.run_job, options, prefect), prefect)
        except EvcoreError as error:
            self._save(job_id, ticket.model_copy(update={"ending": "failed", "cause": str(error)}))
            return error
        finally:
            self._begun.discard(job_id)
        self._file(job_id).unlink()
        return None

    async def _options(self, ticket: Ticket) -> Options:
        store = Store(self._store.root)
        benchmark = benchmarks.load(store, ticket.benchmark)
        benchmark.dataset = ticket.dataset or benchmark.dataset
        return await self._orders.to_evaluate(store, benchmark, ticket.config)

    def _state(self, name: str, job_id: str) -> tuple[Status, str]:
        """And why, where it failed."""
        ticket, run = (self._ticket(job_id), self._run(job_id)) if RUN_ID.fullmatch(job_id) else (None, None)
        if ticket and ticket.benchmark == name:
            if job_id in self._tasks and not ticket.ending:
                return "in_progress" if job_id in self._begun else "scheduled", ""
            return ticket.ending or "failed", ticket.cause
        if not run or name != run.manifest.benchmark != benchmarks.load(Store(self._store.root), name).name:
            raise InputError(f"Job {job_id} not found")
        if run.in_progress:
            return "in_progress", ""
        if not (summary := run.summary()):
            return "failed", "Its run was interrupted."
        is_void = any(finding.effect == "void" and finding.in_answers for finding in run.manifest.findings)
        if is_void or not run.count_answers():
            return "failed", " ".join([summary.headline, *summary.notes])
        return "completed", ""

    def _verdict(self, run: Run) -> Json:
        summary = run.final_summary()
        return {
            "verdict": summary.verdict,
            "headline": summary.headline,
            "exit_code": summary.exit_code,
            "untrusted": {name: score.distrust for name, score in summary.scores.items() if score.distrust},
            "page": public_links(self._store.root).run(run.id),
        }

    def _run(self, job_id: str) -> Run | None:
        return Run.at(self._store.folder_of(job_id))

    def _file(self, job_id: str) -> Path:
        return self._folder / f"{job_id}.json"

    def _ticket(self, job_id: str) -> Ticket | None:
        return Ticket.model_validate_json(path.read_bytes()) if (path := self._file(job_id)).exists() else None

    def _save(self, job_id: str, ticket: Ticket) -> None:
        write_text(self._file(job_id), ticket.model_dump_json())
