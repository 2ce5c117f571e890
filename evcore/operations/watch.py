"""Whether a benchmark's candidates have changed since its last complete run."""

import time
from typing import Any

import msgspec

from evcore.backends.connection import Connection
from evcore.manifest import Fingerprint
from evcore.plan.plan import Plan, make_plans
from evcore.plan.settings import Options, load_settings
from evcore.project.data_files import read_again
from evcore.project.prompts import as_text
from evcore.stages.run_candidate import load_candidate
from evcore.store.store import Store
from evcore.summary import Summary
from evcore.text.changes import describe_changes, from_replies

RETRY_SECONDS = (15 * 60, 3600, 4 * 3600, 24 * 3600)
"""How long a change without a complete run waits to be announced again. The last wait repeats."""

Fingerprints = dict[str, Fingerprint]
"""By the candidate's name. A benchmark's only candidate has none."""


class _Announcement(msgspec.Struct):
    fingerprint: dict[str, Any]
    count: int
    time: float


class _Signing(msgspec.Struct):
    said: Fingerprint
    time: float


class Sighting:
    """A benchmark's candidates as they are now. It raises where they cannot be seen.

    It generates nothing, but for the signature of a model without a digest, which is kept for `sign_every` seconds.
    """

    def __init__(self, benchmark: str) -> None:
        plans = make_plans(load_settings(Options(benchmark=benchmark)))
        self._plans = {plan.name if len(plans) > 1 else "": plan for plan in plans}
        self._store = Store(plans[0].out).create()
        self._name, self._baseline = plans[0].benchmark.name, plans[0].baseline
        names = self._store.catalog.names
        self._settled, self._announced, self._signed = names("settled"), names("announced"), names("signed")
        self._now = {name: self._look_at(plan) for name, plan in self._plans.items()}

    def changes(self) -> list[str]:
        """Since the last complete unattended run, or else since the baseline."""
        if settled := self._settled.get(self._name):
            before = self._by_candidate(msgspec.json.decode(settled))
        elif self._baseline and "" in self._plans:
            ran = self._store.run(self._baseline).manifest.fingerprint
            before = {"": {key: value for key, value in ran.items() if key not in ("dataset", "commit")}}
        else:
            return ["seen for the first time"]
        for name in before.keys() & self._now.keys():
            self._now[name] |= read_again(before[name])
        if changes := self._changes_since(before):
            return changes
        if any(now.keys() - before[name].keys() for name, now in self._now.items()):
            # Such as a first signature. Without it on record, the next swap would have nothing to differ from.
            self._settled.set(
                self._name, as_text({name: now | from_replies(before[name]) for name, now in self._now.items()})
            )
        return []

    def announce(self) -> bool:
        """Whether the change should start a run now. If so, that is noted."""
        stored = self._announced.get(self._name)
        last = msgspec.json.decode(stored, type=_Announcement) if stored else None
        if not last or self._changes_since(self._by_candidate(last.fingerprint)):
            last = _Announcement(self._now, 0, 0)
        elif time.time() < last.time + RETRY_SECONDS[: last.count][-1]:
            return False
        self._announced.set(self._name, as_text(_Announcement(self._now, last.count + 1, time.time())))
        return True

    def settle(self, summary: Summary) -> None:
        """A complete run has seen these candidates. Its signatures are newer than any that were kept."""
        runs = {entry.candidate: entry.run_id for entry in summary.ranking} | {"": summary.run_id}
        for name, plan in self._plans.items():
            ran = self._store.run(runs[name]).manifest.fingerprint if name in runs else {}
            self._now[name] |= read_again(ran)
            if said := from_replies(ran):
                self._now[name] |= said
                self._keep(plan, self._now[name])
        self._settled.set(self._name, as_text(self._now))
        self._announced.remove(self._name)

    def _look_at(self, plan: Plan) -> Fingerprint:
        assert plan.source is not None
        stored = self._signed.get(plan.source.signed_by)
        last = msgspec.json.decode(stored, type=_Signing) if stored else None
        known = last.said if last and 0 <= time.time() - last.time < plan.benchmark.sign_every else None
        with Connection(plan, plan.source, "candidate") as connection:
            found = connection.fingerprint(known if plan.benchmark.signature else {})
            if connection.counts["signature"]:
                self._keep(plan, found)
        return found | load_candidate(plan).fingerprint()

    def _keep(self, plan: Plan, found: Fingerprint) -> None:
        assert plan.source is not None
        self._signed.set(plan.source.signed_by, as_text(_Signing(from_replies(found), time.time())))

    def _changes_since(self, before: Fingerprints) -> list[str]:
        if before.keys() != self._now.keys():
            return [f"the candidates are now {', '.join(plan.name for plan in self._plans.values())}"]
        return [
            f"{name}: {change}" if name else change
            for name, now in self._now.items()
            for change in describe_changes(before[name], now)
        ]

    def _by_candidate(self, stored: dict[str, Any]) -> Fingerprints:
        """Version 0.1 kept one fingerprint, with keys such as "digest of NAME" where there were several candidates."""
        if not any(isinstance(value, str) for value in stored.values()):
            return stored
        suffixes = {name: f" of {name}" if name else "" for name in self._plans}
        return {
            name: {key.removesuffix(suffix): value for key, value in stored.items() if key.endswith(suffix)}
            for name, suffix in suffixes.items()
        }
