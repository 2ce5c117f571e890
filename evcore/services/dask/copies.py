"""A connection's copies on the workers: how they are made, and how what they did gets back to the original."""

import pickle
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy, deepcopy
from dataclasses import dataclass, field
from typing import Any

import cloudpickle

from evcore.backends.chat import Reply, Request
from evcore.backends.compatible.heard import Heard
from evcore.backends.concurrency import wait_for
from evcore.backends.connection import Connection
from evcore.backends.remembering import Memory
from evcore.errors import InputError
from evcore.plan.environment import secret
from evcore.running.jobs import Emit, Job
from evcore.store.replies import Replies


@dataclass
class Usage:
    counts: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    replies: dict[str, bytes] = field(default_factory=dict)
    heard: dict[str, Heard] = field(default_factory=dict)

    @contextmanager
    def of(self, connection: Connection) -> Iterator[None]:
        """Takes in all that the copy does meanwhile."""
        memory = Memory(Replies(None))
        connection.counts, connection.remembered = self.counts, memory
        try:
            yield
        finally:
            self.notes, self.heard = connection.notes, deepcopy(connection.fleet.heard)
            self.replies = {key: body for key in memory.new if (body := memory.own.get(key))}
            connection.remembered = None

    def credit(self, original: Connection) -> None:
        original.counts += self.counts
        original.fleet.own_notes.update(self.notes)
        for address, heard in self.heard.items():
            original.fleet.heard[address].join(heard)
        if original.remembered:
            for key, body in self.replies.items():
                original.remembered.keep(key, body)


def check_copy(connection: Connection) -> None:
    """On another machine the key may be missing, and the same address may lead to another model."""
    source = connection.source
    if (variable := source.key_variable) and not secret(variable):
        raise InputError(f"{variable} is not set. Keys are never sent to workers: set it there and restart it.")
    if source.provider != "python":
        found = wait_for(connection.fleet.identify(connection.identity))
        if found.get("digest") != connection.identity.get("digest"):
            raise InputError(f"{source.model} has another digest there than it had when this run began.")


def pack(original: Connection) -> bytes:
    """Without its key, which a copy reads from its worker's environment."""
    packed: bytes = cloudpickle.dumps((original.plan, original.source, original.role, original.identity))
    return packed


def unpack(packed: bytes, calls_at_once: int) -> Connection:
    plan, source, role, identity = pickle.loads(packed)
    connection = Connection(plan, source, role)
    connection.identity, connection.calls_at_once = identity, calls_at_once
    return connection


def not_remembered(job: Job, items: Iterable[Any], emit: Emit) -> Iterator[Any]:
    """The items that need a call. Those that a judge's stored replies settle are done here, where the store is."""
    if job.connection is None or job.connection.role != "judge":  # a candidate's tools must not run twice
        yield from items
        return
    recalling = copy(job.connection)
    recalling.chat, recalling.calls_at_once = _refuse, 0
    for item in items:
        recalling.counts = Counter()
        try:
            job.work(recalling, [item], emit)
        except _NotRememberedError:
            yield item
        else:
            job.connection.counts += recalling.counts


class _NotRememberedError(Exception):
    pass


async def _refuse(_: Request) -> Reply:
    raise _NotRememberedError
