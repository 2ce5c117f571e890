"""A summary's tables, worded once for the terminal, Markdown and the page."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from typing import Literal

from msgspec.structs import replace

from evcore.datasets.ids import is_made
from evcore.reporting.text import NOTHING, interval, line, number
from evcore.summary import Change, Check, Comparison, Difference, Estimate, Slice, Standing, Summary, score_name
from evcore.verdict import wording

Tone = Literal["good", "bad", "unsure", "plain"]
TONES: dict[str | None, Tone] = {
    "pass": "good",
    "fail": "bad",
    "regressed": "bad",
    "incomplete": "unsure",
    "inconclusive": "unsure",
    "unmeasured": "unsure",
}
_BOUNDS = {"min_mean": "mean ≥", "max_mean": "mean ≤", "min_row": "every row ≥", "max_row": "every row ≤"}
_BOUNDS |= {"max_ratio": "times the baseline ≤", "max_rise": "rise above the baseline ≤"}
_COSTS = {"latency_ms": "Latency (ms)", "tokens": "Tokens", "cost": "Cost"}


@dataclass(frozen=True)
class Cell:
    text: str
    kind: Literal["text", "figure", "status"] = "text"
    tone: Tone = "plain"
    link: str = ""
    """Where it leads on a page."""


@dataclass(frozen=True)
class TextTable:
    title: str
    rows: list[dict[str, Cell]]
    """Each by column name. All have the same columns."""

    @property
    def columns(self) -> list[str]:
        """Those in which some row has something to say."""
        return [name for name in self.rows[0] if any(row[name].text for row in self.rows)] if self.rows else []


def figure(text: str, tone: Tone = "plain") -> Cell:
    return Cell(text, "figure", tone)


def status(word: str | None) -> Cell:
    return Cell(word or "", "status", TONES.get(word, "plain"))


def facts(summary: Summary) -> list[str]:
    """The counts that a reader needs in order to weigh the scores."""
    found = [wording.counted(summary.cases, "case") + f" × {summary.repeats} repeats" * (summary.repeats > 1)]
    found += [wording.counted(summary.errors, "error")] if summary.errors else []
    amounts = {"cut off": summary.cut_off, "replayed": summary.replayed, "calls to ask again": summary.calls.confirm}
    amounts["calls for signatures"] = summary.calls.signature
    return found + [f"{amount:,} {words}" for words, amount in amounts.items() if amount]


def reasons(summary: Summary) -> list[str]:
    """What stands under the headline: what else kept the run from passing, and what else moved."""
    return [*summary.reasons[1:], *(summary.comparison.moved if summary.comparison else ())]


def changed(comparison: Comparison) -> list[str]:
    return comparison.changed or ["nothing in the fingerprint"]


def largest_losses(summary: Summary) -> list[Change]:
    """One for each broken case."""
    cases: dict[str, Change] = {}
    for change in summary.broken:
        cases.setdefault(change.id, change)
    return list(cases.values())


def scores(summary: Summary) -> TextTable:
    scaled = any(estimate.scale != (0, 1) for estimate in summary.scores.values())
    rows = [
        {
            "Score": Cell(score_name(name, estimate.distrust)),
            **_mean(estimate),
            "Scale": figure("{:g} to {:g}".format(*estimate.scale) if scaled else ""),
            "Scored": _scored(estimate, summary.errors),
            "pass@k": figure("" if estimate.pass_at_k is None else number(estimate.pass_at_k)),
            "pass^k": figure("" if estimate.pass_all_k is None else number(estimate.pass_all_k)),
            "Flaky": figure(f"{estimate.flaky_count:,}" if summary.repeats > 1 else ""),
        }
        for name, estimate in summary.scores.items()
    ]
    return TextTable("Scores", rows)


def aggregates(summary: Summary, every: bool) -> TextTable:
    """A scorer's own figures, such as IFEval's four. Those that repeat the mean come only with `every`."""
    rows = [
        {
            "Score": Cell(summary.shown(name)),
            "Figure": Cell(key),
            "Value": figure(number(value) if isinstance(value, float) else str(value)),
        }
        for name, estimate in summary.scores.items()
        for key, value in estimate.aggregates.items()
        if every or key not in ("accuracy", "num_correct", "num_total", "average")
    ]
    return TextTable("Further figures", rows)


def differences(summary: Summary) -> TextTable:
    found = summary.differences
    if summary.verdict == "incomplete":
        # Such a run claims neither a pass nor a regression.
        found = {name: replace(difference, verdict=None) for name, difference in found.items()}
    rows = [
        {
            "Score": Cell(summary.shown(name)),
            **_moved(difference),
            "Gate": status(difference.verdict),
        }
        for name, difference in found.items()
    ]
    return TextTable("Against the baseline", rows)


def checks(summary: Summary, found: Iterable[Check]) -> TextTable:
    rows = [
        {
            "Check": Cell(summary.shown(check.name)),
            "Rule": Cell(rule(check)),
            "Found": figure(measured(check)),
            "Rows failing": figure(f"{check.failed_rows:,}" if check.failed_rows else ""),
            "Result": status("does not apply" if check.status == "pass" and check.value is None else check.status),
        }
        for check in found
    ]
    return TextTable("Checks", rows)


def rule(check: Check) -> str:
    return f"{_BOUNDS[check.bound]} {check.limit:g}"


def measured(check: Check) -> str:
    """A value that misses its limit is never rounded onto it."""
    text = number(check.value)
    return wording.figure(check.value, check.limit) if check.status == "fail" and text == number(check.limit) else text


def broken(changes: Iterable[Change]) -> TextTable:
    rows = [
        {
            "Case": Cell(change.id),
            "Score": Cell(change.score),
            "Baseline": figure(number(change.before)),
            "Now": figure(number(change.after)),
            "Asked again": Cell("still broken" * change.confirmed),
            "Cause": Cell(", ".join(filter(None, [change.cause, *change.parts]))),
            "Input": Cell(line(change.input or "", 60) * is_made(change.id)),
        }
        for change in changes
    ]
    return TextTable("Largest losses", rows)


def answers(changes: Iterable[Change]) -> TextTable:
    """The broken cases in words, where there is room for them."""
    rows = [
        {
            "Case": Cell(change.id),
            "Score": Cell(change.score),
            "Input": Cell(change.input or ""),
            "Baseline's answer": Cell(change.before_text or ""),
            "Answer now": Cell(change.after_text or ""),
        }
        for change in changes
    ]
    return TextTable("Broken cases", rows)


def causes(summary: Summary) -> TextTable:
    found = summary.comparison.causes if summary.comparison else {}
    rows = [{"Cause": Cell(cause), "Cases": figure(f"{cases:,}")} for cause, cases in found.items()]
    return TextTable("Losses with a mechanical cause", rows)


def usage(summary: Summary) -> TextTable:
    shifts = summary.comparison.usage if summary.comparison else {}
    rows = [
        {
            "Per answer": Cell(wording.TRAITS.get(name, name)),
            "Baseline": figure(number(shift.before)),
            "Now": figure(number(shift.after)),
            "Change": figure(
                f"{shift.after / shift.before - 1:+.1%}" if shift.before else number(shift.after, sign=True),
                "unsure" if shift.significant else "plain",
            ),
        }
        for name, shift in shifts.items()
        if shift.before or shift.after
    ]
    alone = [
        {"Per answer": Cell(wording.TRAITS.get(k, k)), "Mean": figure(number(v))} for k, v in summary.usage.items()
    ]
    return TextTable("Usage", rows or alone)


def ranking(summary: Summary) -> TextTable:
    """Every candidate, with each score's mean and rank. `=` marks a rank that is shared."""
    entries = summary.ranking
    scores = dict.fromkeys(name for entry in entries for name in entry.scores)
    ranks = {name: [entry.scores[name].rank for entry in entries if name in entry.scores] for name in scores}

    def standing(name: str, found: Standing | None) -> Cell:
        if found is None:
            return figure(NOTHING)
        rank = "untrusted" if found.distrust else f"{'=' * (ranks[name].count(found.rank) > 1)}{found.rank}"
        return figure(f"{number(found.mean)} ({rank})")

    rows = [
        {
            "Candidate": Cell(entry.candidate, tone="good" if entry.chosen else "plain"),
            **{f"{line(name)} (rank)": standing(name, entry.scores.get(name)) for name in scores},
            **{title: figure(number(entry.usage[key]) if key in entry.usage else "") for key, title in _COSTS.items()},
            "Verdict": status(entry.verdict),
            "Run": Cell(entry.run_id),
        }
        for entry in entries
    ]
    return TextTable("Candidates", rows)


def choice(summary: Summary) -> str:
    """Which candidate to take, and how sure that is. Empty where there is nothing to choose."""
    if not (chosen := next((entry for entry in summary.ranking if entry.chosen), None)):
        return ""
    tied = [entry for entry in summary.ranking if entry.rank == 1]
    latency = chosen.usage.get("latency_ms")
    top = max(entry.mean or 0 for entry in tied)
    best = f"the {len(tied)} that tie for best by {chosen.score}"
    if len(tied) == 1:
        said = f"{chosen.candidate} is the best by {chosen.score}"
    elif latency is None:
        said = f"{chosen.candidate} has the highest mean of {best}"
    elif (fastest := min(tied, key=lambda entry: entry.usage.get("latency_ms", inf))).usage["latency_ms"] < latency:
        flaw = "fails the gate" if TONES.get(fastest.verdict) == "bad" else "trails in another score"
        said = f"{fastest.candidate} is the fastest of {best}, but {flaw}. Take {chosen.candidate}"
    else:
        said = f"{chosen.candidate} is the fastest of {best}"
    said += f", but its verdict is {chosen.verdict}." if TONES.get(chosen.verdict) == "bad" else "."
    if chosen.could_trail:
        said += f" These cases leave open that it trails the {number(top)} by up to {number(chosen.could_trail)}."
    return said


def slice_row(part: Slice, found: Estimate | Difference) -> dict[str, Cell]:
    name = {"Slice": Cell(part.value or "(empty)")}
    if isinstance(found, Difference):
        return name | _moved(found)
    return name | _mean(found) | {"Cases": figure(f"{part.cases:,}"), "Rows scored": figure(f"{found.scored:,}")}


def _mean(estimate: Estimate) -> dict[str, Cell]:
    return {"Mean": figure(number(estimate.mean)), "Interval": figure(interval(estimate.low, estimate.high))}


def _scored(estimate: Estimate, errors: int) -> Cell:
    missing = estimate.unscored + errors
    return figure(f"{estimate.scored:,} of {estimate.scored + missing:,}", "unsure" if missing else "plain")


def _moved(difference: Difference) -> dict[str, Cell]:
    return {
        "Baseline": figure(number(difference.before)),
        "Now": figure(number(difference.after)),
        "Change": figure(number(difference.delta, sign=True), TONES.get(difference.verdict, "plain")),
        "Interval": figure(interval(difference.low, difference.high, sign=True)),
        "Worse": figure(f"{difference.worse:,}"),
        "Better": figure(f"{difference.better:,}"),
        "Pairs": figure(f"{difference.pairs:,}"),
    }
