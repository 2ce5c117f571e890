"""What replies say of the model that made them."""

import re

from evcore.backends.compatible.completion import Completion
from evcore.backends.compatible.kinds import OLLAMA, VLLM, ServerKind
from evcore.backends.masking import Mask
from evcore.manifest import Fingerprint

_MOST_VALUES = 4


class Heard:
    """Streamed and whole replies are kept apart, since a gateway may name the same model otherwise in each."""

    def __init__(self) -> None:
        self._values: dict[tuple[bool, str], list[str]] = {}
        self._latest: dict[bool, Fingerprint] = {True: {}, False: {}}
        self._last: object = None

    def take(self, completion: Completion, kind: ServerKind, mask: Mask) -> None:
        about, streamed = completion.about, completion.is_streamed
        metadata, build = about.get("metadata"), about.get("system_fingerprint")
        version = metadata.get("weight_version") if isinstance(metadata, dict) else None
        if (last := (streamed, about.get("model"), version, build)) == self._last:
            return
        self._last = last
        steady = kind is VLLM or re.match(kind.build, str(build))
        said = {
            "snapshot": about.get("model"),
            "served weight version": version,
            "build" if steady else "system fingerprint": kind is not OLLAMA and build,
        }
        facts = {name: mask.clean(str(value)) for name, value in said.items() if value}
        self._latest[streamed] |= facts
        for name, value in facts.items():
            self._keep((streamed, name), value)

    def join(self, other: "Heard") -> None:
        """Take in what a cluster's worker heard from the same server."""
        for key, values in other._values.items():
            for value in values:
                self._keep(key, value)

    def _keep(self, key: tuple[bool, str], value: str) -> None:
        values = self._values.setdefault(key, [])
        if value not in values and len(values) < _MOST_VALUES:
            values.append(value)

    @property
    def facts(self) -> Fingerprint:
        return self._latest[True] | self._latest[False]

    @property
    def first_and_other(self) -> tuple[Fingerprint, Fingerprint]:
        """The facts on which the replies disagreed."""
        varied = {name: values for (_, name), values in self._values.items() if len(values) > 1}
        return {name: each[0] for name, each in varied.items()}, {name: each[1] for name, each in varied.items()}
