"""What a run records about itself, beside its rows."""

from typing import Any, Literal

from msgspec import Struct, field

from evcore.project.data_files import DataFiles
from evcore.project.prompts import Prompt

Fingerprint = dict[str, str]
"""What ran, in words that can be diffed: `model`, `digest`, `quantization`, `temperature`, `commit` and so on."""


class Ruler(Struct):
    """How one score was measured. Scores are comparable only under equal keys."""

    key: str
    scale: tuple[float, float] = (0, 1)
    judge: Fingerprint | None = None
    probed: bool = False
    distrust: str | None = None
    """Why this judge may not gate the run, where it failed its probe."""
    pass_mark: float | None = None
    """The lowest value that passes. Without one, the first above the middle of the scale."""
    relative: bool = False
    """Whether it says how an answer stands against the baseline's, and not how good it is."""
    embedder: Fingerprint | None = None
    """Where the score asks an embedding model beside its judge."""
    within: tuple[str, str] | None = None
    """Where a scorer gives a dict of scores: that scorer, and the key of this one."""


class Finding(Struct, frozen=True):
    """One thing that there is to say about a run, and what it does to the verdict."""

    effect: Literal["fail", "void", "regressed", "incomplete", "inconclusive", "left out", "note"]
    """`void` says that the scores mean nothing, for better or worse, as after a model was swapped midway.

    What is `left out` changes no verdict, but stands in the headline of a green run.
    """
    text: str
    in_answers: bool = False
    """Whether it lies in the answers, so that scoring them again does not mend it."""
    resumable: bool = False

    def __str__(self) -> str:
        return self.text + " Go on with --resume." * self.resumable


class Calls(Struct):
    candidate: int = 0
    judge: int = 0
    reused: int = 0
    probe: int = 0
    confirm: int = 0
    """The candidate's further calls, for cases that were asked again."""
    signature: int = 0
    """Those of one token each, by which a model without a digest is recognised."""


class Acceptance(Struct):
    """Answers that someone took into a baseline."""

    created: str
    run_id: str
    cases: list[str]
    replaced: str
    """The baseline that it was before."""


class Manifest(Struct, kw_only=True):
    id: str
    benchmark: str
    candidate: str
    """A short name for what was under test."""
    created: str
    plan: dict[str, Any]
    """The settings that it ran with. They hold no secret."""
    cases: int
    repeats: int = 1
    out_of: int | None = None
    """The size of the dataset, where only some of its cases were chosen."""
    stage: Literal["answering", "scoring", "judging", "reporting", "finished"] = "answering"
    fingerprint: Fingerprint = {}
    rulers: dict[str, Ruler] = {}
    descriptors: dict[str, str] = {}
    """The key of each."""
    scored_with: DataFiles = {}
    """The data files that the scorers read."""
    columns: list[str] | None = []
    """The further columns that the candidate is sent. None where that is not known."""
    prompts: list[Prompt] = []
    baseline: str | None = None
    calls: Calls = field(default_factory=Calls)
    stopped_after: int | None = None
    """The number of cases after which early stopping ended the run."""
    asked_again: bool = False
    """Whether the cases that moved were asked again, as far as the gate wanted."""
    flow_run: str | None = None
    """Its id in Prefect."""
    findings: list[Finding] = []
    accepted: list[Acceptance] = []
    """Where there are any, this is a baseline put together from several runs."""

    @property
    def keys(self) -> dict[str, str]:
        """Of each scorer, judge and descriptor. They are known before any answer is, unlike a dict's scores."""
        scorers = {ruler.within[0] if ruler.within else name: ruler.key for name, ruler in self.rulers.items()}
        return self.descriptors | scorers

    @property
    def is_void(self) -> bool:
        return any(finding.effect == "void" for finding in self.findings)
