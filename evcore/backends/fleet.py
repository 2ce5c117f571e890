"""The backends behind one source: one, or one for each replica. Together they must show one and the same model."""

import asyncio
import math
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from evcore.backends.chat import Backend, Chat
from evcore.backends.identity import Witness
from evcore.backends.pacing import Paced
from evcore.backends.replicas import Replicas
from evcore.backends.retry import Retried
from evcore.benchmark import Benchmark
from evcore.errors import InputError, UnreachableError
from evcore.manifest import Fingerprint
from evcore.plan.addresses import Source
from evcore.plan.environment import secret
from evcore.processes.reads import Reads
from evcore.project.folders import project_of
from evcore.project.functions import label_of
from evcore.text.changes import describe_changes

if TYPE_CHECKING:
    from evcore.backends.compatible.heard import Heard


class Fleet:
    def __init__(self, source: Source, limits: Benchmark, counts: Counter[str], reads: Reads) -> None:
        self._source, self._limits = source, limits
        self._backends = {
            address: _backend(source.model_copy(update={"base_url": address}), limits, reads)
            for address in source.addresses
        }
        self._witnesses = {address: Witness(source, each, limits, counts) for address, each in self._backends.items()}
        """Of those in use."""
        self.own_notes: set[str] = set()

    def __len__(self) -> int:
        return len(self._witnesses)

    @property
    def notes(self) -> set[str]:
        return self.own_notes.union(*(backend.notes for backend in self._backends.values()))

    def chat(self, calls_at_once: int) -> Chat:
        limits, ceiling = self._limits, math.ceil(calls_at_once / len(self._backends))
        paced = {
            address: Paced(self._backends[address].chat, ceiling, limits.timeout, self._source.provider == "python")
            for address in self._witnesses
        }
        chat = Replicas(paced, self.own_notes) if len(paced) > 1 else paced.popitem()[1]
        who = label_of(self._source.name) if self._source.provider == "python" else "The server"
        return Retried(chat, limits.retries, limits.patience, limits.timeout, who)

    async def identify(self, known: Fingerprint | None = None) -> Fingerprint:
        """A replica that does not answer now is never asked, since nobody knows what it serves."""
        found = await self._read(lambda witness: witness.identify(known), "was left out")
        self._witnesses = {address: self._witnesses[address] for address in found}
        (first, identity), *others = found.items()
        for address, other in others:
            if changes := describe_changes(identity, other):
                raise InputError(
                    f"The replicas {first} and {address} of {self._source.model} differ: {'; '.join(changes)}. "
                    "To compare them, make each a candidate of its own."
                )
        return identity

    async def recheck(self, before: Fingerprint) -> Fingerprint:
        """That of the replica which has changed most."""
        found = await self._read(lambda witness: witness.recheck(before), "could not be identified after the calls")
        return max(found.values(), key=lambda after: len(describe_changes(before, after)))

    async def try_unlisted(self) -> None:
        for witness in self._witnesses.values():
            await witness.try_unlisted()

    @property
    def heard(self) -> dict[str, "Heard"]:
        """By address, for the servers whose replies name their model."""
        return {address: each.heard for address, each in self._backends.items() if hasattr(each, "heard")}

    def midway(self) -> list[str]:
        return list(dict.fromkeys(change for witness in self._witnesses.values() for change in witness.midway()))

    async def aclose(self) -> None:
        for backend in self._backends.values():
            await backend.aclose()

    async def _read(self, read: Callable[[Witness], Awaitable[Fingerprint]], silent: str) -> dict[str, Fingerprint]:
        """From those that answer, of which there must be one."""
        readings = await asyncio.gather(*map(read, self._witnesses.values()), return_exceptions=True)
        found = {address: got for address, got in zip(self._witnesses, readings, strict=True) if isinstance(got, dict)}
        for address, got in zip(self._witnesses, readings, strict=True):
            if isinstance(got, UnreachableError) and found:
                self.own_notes.add(f"The replica {address} did not answer, and {silent}.")
            elif isinstance(got, BaseException):
                raise got
        return found


def _backend(source: Source, limits: Benchmark, reads: Reads) -> Backend:
    """Each is imported on demand: the HTTP libraries would be a fifth of a function's ten-case run."""
    if source.app:
        from evcore.backends.app import App

        return App(source.app)
    if not source.is_model:
        from evcore.backends.function import Function

        with project_of(limits._file):
            return Function(source.name, limits.timeout, limits.concurrency, reads)
    from evcore.backends.providers import SERVERS

    return SERVERS[source.provider](source, source.key_variable and secret(source.key_variable))
