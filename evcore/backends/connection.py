"""A source of replies, ready to be asked. It puts the wrappers around a backend in their order."""

from collections import Counter
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from evcore.backends.chat import Chat, Reply, Request
from evcore.backends.concurrency import wait_for
from evcore.backends.fleet import Fleet
from evcore.backends.identity import read_patiently
from evcore.backends.recording import Player, Recorder, read_preamble
from evcore.backends.recordings import find_recording, place_to_record
from evcore.backends.remembering import Memory
from evcore.backends.replicas import keeping_to
from evcore.errors import EvcoreError
from evcore.manifest import Fingerprint
from evcore.plan.addresses import Role, Source
from evcore.plan.plan import Plan
from evcore.processes.reads import Reads
from evcore.project.prompts import as_text
from evcore.store.replies import Replies
from evcore.text.changes import describe_changes, from_replies, steady


class Connection(ExitStack):
    """Its parts are opened when they are first needed, and closed when it is left."""

    def __init__(self, plan: Plan, source: Source, role: Role) -> None:
        super().__init__()
        self.plan, self.source, self.role = plan, source, role
        self.calls_at_once = plan.benchmark.concurrency * len(source.addresses)
        self.counts: Counter[str] = Counter()
        self.reads = Reads()
        self.identity: Fingerprint = {}
        self.remembered: Memory | None = None
        self.swapped = False
        self._options = source.sampling.options if source.is_model else {}

    def chat_for(self, scope: str | None, replica: int | None = None) -> Chat:
        """For one case. Replies are remembered under a scope, and found again only under the same one."""
        chat = _counted(keeping_to(replica, self.chat) if self.source.replicas else self.chat, self.counts)
        if self.remembered and scope is not None and not self.plan.mock:
            chat = self.remembered.around(chat, self.counts, scope, steady(self.identity), self._options)
        return self._recorder.around(chat) if self.plan.record else chat

    def fingerprint(self, known: Fingerprint | None = None) -> Fingerprint:
        """Read anew each time. With a recent reading `known`, it costs no call to the model."""
        if self.plan.mock:
            self.identity = read_preamble(self._recording).fingerprint | {"replayed": "yes"}
        else:
            self.identity = wait_for(self.fleet.identify(known))
        return self._with_options(self.identity)

    def check(self) -> None:
        """Raises what `fingerprint` would, without paying for a signature."""
        self.fingerprint({})
        if not self.plan.mock:
            wait_for(self.fleet.try_unlisted())

    def remember_in(self, own: Replies, shared: Replies, known: Fingerprint | None = None) -> None:
        """Other runs' replies count only where they are surely this model's."""
        self.remembered = Memory(own, shared if "digest" in self.fingerprint(known) else None)

    def confirm(self, before: Fingerprint, gone: bool = False) -> str | None:
        """Why the calls cannot be trusted to have reached one and the same model, if so.

        A server that is already known to be `gone` is asked once, and its silence is no news.
        """
        try:
            after = read_patiently(lambda: self._recheck(before, gone), 0 if gone else self.plan.benchmark.patience)
        except EvcoreError as error:
            return None if gone else f"The {self.role} could not be identified again after its calls. {error}"
        changes = describe_changes(before, after) or ([] if self.plan.mock else self.fleet.midway())
        self.identity = from_replies(after) | self.identity
        self.swapped = bool(changes)
        if self.remembered:
            if changes:
                self.remembered.forget()
            else:
                self.remembered.share()
        return f"The {self.role} changed during the run: {'; '.join(changes)}." if changes else None

    @property
    def notes(self) -> list[str]:
        return [] if self.plan.mock else sorted(self.fleet.notes)

    @property
    def replicas(self) -> int:
        return 1 if self.plan.mock else len(self.fleet)

    @cached_property
    def fleet(self) -> Fleet:
        fleet = Fleet(self.source, self.plan.benchmark, self.counts, self.reads)
        self.callback(lambda: wait_for(fleet.aclose()))
        return fleet

    @cached_property
    def chat(self) -> Chat:
        """Where a reply comes from that is not remembered."""
        if self.plan.mock:
            return Player(self._recording, self._options, self.plan.nearest)
        return self.fleet.chat(self.calls_at_once)

    def _recheck(self, before: Fingerprint, gone: bool) -> Fingerprint:
        if self.plan.mock or gone:
            return self.fingerprint(before)
        return self._with_options(wait_for(self.fleet.recheck(before)))

    def _with_options(self, identity: Fingerprint) -> Fingerprint:
        return identity | {name: as_text(value) for name, value in self._options.items()}

    @cached_property
    def _recorder(self) -> Recorder:
        path, rank = place_to_record(self.plan.benchmark, self.role, self.source.model)
        recorder = Recorder(path, rank, self.identity, self._options)
        self.callback(recorder.tidy)
        return recorder

    @cached_property
    def _recording(self) -> Path:
        return find_recording(self.plan.benchmark, self.role, self.source.model)


def _counted(chat: Chat, counts: Counter[str]) -> Chat:
    async def counted(request: Request) -> Reply:
        reply = await chat(request)
        counts["calls"] += 1
        return reply

    return counted
