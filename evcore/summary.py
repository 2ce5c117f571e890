"""The outcome of a run, as printed by `--json` and stored in summary.json."""

from typing import Any, Literal

from msgspec import Struct, field

from evcore.manifest import Calls, Fingerprint

Verdict = Literal["pass", "measured", "fail", "regressed", "incomplete", "inconclusive"]
Outcome = Literal["pass", "regressed", "inconclusive"]
"""Of one score against the baseline."""
EXIT_CODES: dict[Verdict, int] = {
    "pass": 0,
    "measured": 0,
    "fail": 1,
    "regressed": 1,
    "incomplete": 3,
    "inconclusive": 4,
}


class ClassFigures(Struct):
    rows: int
    """Those whose gold is this class."""
    precision: float | None
    recall: float | None
    f1: float


class Breakdown(Struct, omit_defaults=True):
    parts: dict[str, float] = {}
    """The mean of each field or check, over the rows that have it."""
    classes: dict[str, ClassFigures] = {}
    macro_f1: float | None = None
    confusion: dict[str, dict[str, int]] = {}
    """The number of rows by gold, then by the class that was chosen."""


class Estimate(Struct):
    """A mean over cases with its interval. `scored` and `unscored` count rows; errors are in neither."""

    mean: float | None
    low: float | None
    high: float | None
    scored: int
    unscored: int = 0
    scale: tuple[float, float] = (0, 1)
    aggregates: dict[str, Any] = {}
    pass_at_k: float | None = None
    pass_all_k: float | None = None
    flaky: list[str] = []
    """The first of the cases that passed some repeats and failed others."""
    flaky_count: int = 0
    distrust: str | None = None
    """Why the judge behind it is not to be trusted. Every view that shows the score then marks it "untrusted"."""
    inapplicable: int = 0
    """The rows that gave the scorer nothing to go on."""
    breakdown: Breakdown | None = None


class Difference(Struct):
    """This run minus the baseline, over the cases that both measured."""

    delta: float | None
    low: float | None
    high: float | None
    worse: int
    better: int
    pairs: int
    before: float | None = None
    after: float | None = None
    p_value: float | None = None
    tolerance: float = 0
    """In the score's own units."""
    verdict: Outcome | None = None
    """None where the score does not gate."""
    general: Outcome | None = None
    """What can be said of other cases like these."""
    broken: int = 0
    """Of the cases that got worse, those that stayed so when they were asked again."""
    more_cases: int | None = None
    could_miss: float | None = None
    breakdown: Breakdown | None = None
    """The baseline's, on the cases that both runs have."""


class Change(Struct):
    """One case whose score moved."""

    id: str
    score: str
    before: float
    after: float
    cause: str | None = None
    """A mechanical cause of the loss: cut off, refused, invalid JSON or unparsed tool call."""
    input: str | None = None
    before_text: str | None = None
    after_text: str | None = None
    """The starts of the case's input and of both answers, for the losses that a summary lists."""
    confirmed: bool = False
    """Whether it stayed that way when it was asked again."""
    flaky: bool = False
    """Whether it came back when it was asked again."""
    parts: list[str] = []
    """The checks or fields that fell."""

    @property
    def is_loss(self) -> bool:
        """One more check can break in a case that already had the lowest score."""
        return self.after < self.before or bool(self.parts)


class FailedCheck(Struct):
    """One of a case's own checks that did not hold."""

    id: str
    check: str
    status: Literal["broken", "failing", "flaky", "known", "unconfirmed"]
    """It is `broken` where it held in the baseline, `known` where it did not, and `failing` where that has no say."""


class Shift(Struct):
    before: float
    after: float
    significant: bool = False


class Comparison(Struct):
    baseline: str
    changed: list[str]
    scores: dict[str, Difference]
    paired: int = 0
    added: int = 0
    removed: int = 0
    edited: int = 0
    broken: list[Change] = []
    """The largest losses only. Flaky cases are among them only where their number is the regression."""
    mended: list[Change] = []
    flaky: list[str] = []
    """The first of the cases that pass and fail by chance."""
    flaky_count: int = 0
    causes: dict[str, int] = {}
    usage: dict[str, Shift] = {}
    """The figures beside the scores: latency, tokens, cost, refusals and so on."""
    moved: list[str] = []
    """Those that moved significantly, and the worst slice, a sentence each."""


class Check(Struct):
    """One bound of one threshold."""

    name: str
    bound: Literal["min_mean", "max_mean", "min_row", "max_row", "max_ratio", "max_rise"]
    limit: float
    value: float | None
    """The mean, the worst row, or the ratio to or rise above the baseline."""
    status: Literal["pass", "fail", "unmeasured"]
    failed_rows: int = 0


class Slice(Struct):
    column: str
    value: str
    cases: int
    scores: dict[str, Estimate]
    differences: dict[str, Difference] = {}


class Standing(Struct):
    """One score of one candidate among several."""

    mean: float | None
    rank: int
    distrust: str | None = None


class Rank(Struct):
    rank: int
    """Shared by candidates that cannot be told apart."""
    candidate: str
    run_id: str
    verdict: Verdict
    score: str
    """The score that `rank` and `mean` are of."""
    mean: float | None
    scores: dict[str, Standing] = {}
    usage: dict[str, float] = {}
    chosen: bool = False
    """Whether it is the fastest of those that tie for best."""
    could_trail: float | None = None
    """For the chosen one: the largest gap to the highest mean that the cases do not rule out."""

    def __post_init__(self) -> None:
        if self.score and not self.scores:  # as an older run stored it
            self.scores = {self.score: Standing(self.mean, self.rank)}


class Summary(Struct, kw_only=True):
    run_id: str
    verdict: Verdict
    headline: str
    """The verdict in one sentence."""
    exit_code: int
    ranking: list[Rank] = []
    """All candidates, where there are several. The rest is about the one that decides the verdict."""
    benchmark: str
    candidate: str
    created: str
    cases: int
    repeats: int = 1
    errors: int = 0
    cut_off: int = 0
    replayed: int = 0
    nearest: int = 0
    scores: dict[str, Estimate] = {}
    descriptors: dict[str, float | None] = {}
    """The mean of each."""
    usage: dict[str, float] = {}
    """Mean latency_ms, tokens and cost of a row, where known."""
    checks: list[Check] = []
    critical_failures: list[str] = []
    failed_checks: list[FailedCheck] = []
    """The first of them, the new ones before the known."""
    scope: Literal["suite", "general"] = "general"
    """The rule that decided."""
    comparison: Comparison | None = None
    slices: list[Slice] = []
    calls: Calls = field(default_factory=Calls)
    calls_saved: int = 0
    """By early stopping."""
    fingerprint: Fingerprint = {}
    reasons: list[str] = []
    """Everything that kept the run from passing, a sentence each."""
    notes: list[str] = []
    files: dict[str, str] = {}
    shown_again: bool = False
    """Whether --resume found the run finished, so that this is no news."""

    @property
    def broken(self) -> list[Change]:
        return self.comparison.broken if self.comparison else []

    @property
    def differences(self) -> dict[str, Difference]:
        return self.comparison.scores if self.comparison else {}

    def shown(self, score: str) -> str:
        return score_name(score, self.scores[score].distrust if score in self.scores else None)


def score_name(name: str, distrust: str | None) -> str:
    """A score's name as people are to see it."""
    return f"{name} (untrusted)" if distrust else name
