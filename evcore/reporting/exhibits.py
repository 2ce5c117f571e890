"""The cases that a run's page shows: which they are, and what is said of each."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, zip_longest

import msgspec
from msgspec import Struct

from evcore.cases import Case, Row
from evcore.reporting.text import line, printable
from evcore.store.run import Run
from evcore.summary import Change, Check, Summary

MOST_CASES = 10_000
MOST_BYTES = 8_000_000
_MOST_UNMOVED = 1_000
"""For each group but the broken and mended cases, which may take all the room that is left."""
_ANSWER, _ASIDE = 4_000, 1_500
_MEANINGS = {
    "Critical": "Cases that must not fail, and did.",
    "Broken": "Worse than in the baseline, the largest loss first.",
    "Mechanical": "Those broken cases that were cut off, refused or malformed.",
    "Mended": "Better than in the baseline, the largest gain first.",
    "Errors": "The candidate gave no answer. These count in no score.",
    "Unscored": "A scorer or judge gave no result. These do not count in its score.",
    "Beyond a limit": "Cases that miss a threshold which every row must meet.",
    "Flaky": "Their repeats disagree.",
    "Low scores": "A score is at or below the middle of its scale, the lowest first.",
    "All": "In the dataset's order.",
}
_encode = msgspec.json.Encoder().encode


class Side(Struct, omit_defaults=True, gc=False):
    """One answer."""

    title: str
    text: str
    failed: bool = False
    scores: list[tuple[str, str, str]] = []
    """Each a name, a value and a reason."""
    asides: dict[str, str] = {}


class Exhibit(Struct, omit_defaults=True, gc=False):
    id: str
    input: str
    sides: list[Side]
    expected: str = ""
    badges: list[tuple[str, str]] = []
    """Each a tone and a text."""
    asides: dict[str, str] = {}


class Group(Struct):
    name: str
    meaning: str
    total: int
    members: list[int]
    """Indexes of exhibits."""


@dataclass
class Gallery:
    groups: list[Group]
    exhibits: list[bytes]

    def as_script(self) -> str:
        """JSON that cannot end the script element that holds it."""
        return (b'{"groups":%b,"cases":[%b]}' % (_inert(self.groups), b",".join(self.exhibits))).decode()


def gather(summary: Summary, changes: list[Change], run: Run, baseline: Run | None) -> Gallery:
    groups = _groups(summary, changes, run)
    moves = defaultdict(list)
    for change in changes:
        moves[change.id].append(change)
    flaky = set(groups["Flaky"])

    # The groups take turns, so that each is represented when the room runs out.
    queues = [ids if name in ("Broken", "Mended") else ids[:_MOST_UNMOVED] for name, ids in groups.items()]
    indexes: dict[str, int] = {}
    exhibits: list[bytes] = []
    size = 0
    for case_id in chain.from_iterable(zip_longest(*queues)):
        if size >= MOST_BYTES or len(exhibits) >= MOST_CASES:
            break
        if case_id is not None and case_id not in indexes and (rows := run.rows_of(case_id)):
            indexes[case_id] = len(exhibits)
            exhibits.append(_inert(_exhibit(rows, moves.get(case_id, []), case_id in flaky, run, baseline)))
            size += len(exhibits[-1])
    shown = [
        Group(name, _MEANINGS[name], len(ids), [indexes[i] for i in ids if i in indexes])
        for name, ids in groups.items()
        if ids
    ]
    return Gallery(shown, exhibits)


def _groups(summary: Summary, changes: list[Change], run: Run) -> dict[str, list[str]]:
    """Case ids by what is remarkable about them, the most telling first."""
    scales = {name: ruler.scale for name, ruler in run.manifest.rulers.items()}
    middles = [(name, (low + high) / 2, (high - low) or 1) for name, (low, high) in scales.items()]
    limits = [check for check in summary.checks if check.failed_rows]
    everything, errors, unscored, beyond = [], [], [], []
    shortfalls: dict[str, float] = defaultdict(float)
    for row in run.rows():
        case_id = row.case.id
        everything.append(case_id)
        if row.answer.error is not None:
            errors.append(case_id)
            continue
        for name, middle, span in middles:
            score = row.scores.get(name)
            if score is None or score.value is None:
                unscored.append(case_id)
            elif score.value <= middle:
                shortfalls[case_id] += (middle - score.value) / span
        if limits and any(_is_beyond(row, check) for check in limits):
            beyond.append(case_id)

    def share(change: Change) -> float:
        low, high = scales.get(change.score, (0, 1))
        return (change.after - change.before) / ((high - low) or 1)

    moved = sorted(changes, key=lambda change: -abs(share(change)))
    groups = {
        "Critical": summary.critical_failures,
        "Broken": [change.id for change in moved if change.after < change.before],
        "Mechanical": [change.id for change in moved if change.cause],
        "Mended": [change.id for change in moved if change.after > change.before],
        "Errors": errors,
        "Unscored": unscored,
        "Beyond a limit": beyond,
        "Flaky": [case_id for estimate in summary.scores.values() for case_id in estimate.flaky],
        "Low scores": sorted(shortfalls, key=shortfalls.__getitem__, reverse=True),
        "All": everything,
    }
    return {name: list(dict.fromkeys(ids)) for name, ids in groups.items()}


def _is_beyond(row: Row, check: Check) -> bool:
    value = row.scores[check.name].value if check.name in row.scores else row.descriptors.get(check.name)
    return value is not None and (value < check.limit if check.bound == "min_row" else value > check.limit)


def _exhibit(rows: list[Row], moves: list[Change], flaky: bool, run: Run, baseline: Run | None) -> Exhibit:
    case = rows[0].case
    loss = next((move for move in moves if move.after < move.before), None)
    move = loss or next(iter(moves), None)
    now = _worst_first(rows, move)
    earlier = _worst_first(baseline.rows_of(case.id), move) if baseline else []
    # Of several repeats, the two that show the move best stand side by side.
    mended = move is not None and loss is None
    sides = [_side("This run", now[-1 if mended else 0], run, run)]
    if baseline and earlier and (earlier[0].case.input, earlier[0].case.expected) == (case.input, case.expected):
        sides.insert(0, _side("Baseline", earlier[0 if mended else -1], baseline, run))
    if flaky and len(now) > 1:
        sides.append(_side("This run", now[0 if mended else -1], run, run))
    expected = _clip("\n".join(case.golds), _ASIDE)
    return Exhibit(line(case.id, 200), _clip(case.input, _ANSWER), sides, expected, _badges(now, moves), _about(case))


def _worst_first(rows: list[Row], move: Change | None) -> list[Row]:
    def merit(row: Row) -> tuple[bool, float]:
        values = [score.value for name, score in row.scores.items() if move is None or name == move.score]
        return bool(values) and None not in values, sum(filter(None, values))

    if len(rows) < 2:
        return rows
    # A move rests on the repeats that were measured.
    return sorted([row for row in rows if move and merit(row)[0]] or rows, key=merit)


def _badges(rows: list[Row], moves: list[Change]) -> list[tuple[str, str]]:
    badges = [
        ("bad" if move.after < move.before else "good", f"{line(move.score, 80)} {move.before:.3g} → {move.after:.3g}")
        for move in moves
    ]
    warnings = [move.cause for move in moves]
    warnings += ["cut off" if rows[0].answer.cut_off else None, "error" if rows[0].answer.error is not None else None]
    warnings += ["nearest recording" if rows[0].answer.replay == "nearest" else None]
    return badges + [("unsure", line(warning, 80)) for warning in dict.fromkeys(warnings) if warning]


def _side(title: str, row: Row, source: Run, run: Run) -> Side:
    answer = row.answer
    if source.manifest.repeats > 1:
        title += f", repeat {row.repeat + 1} of {source.manifest.repeats}"
    if answer.error is not None:
        return Side(title, _clip(answer.error, _ASIDE), failed=True)
    scores = [
        (line(name, 80), "unscored" if score.value is None else f"{score.value:.3g}", _clip(score.reason, _ASIDE))
        for name, score in row.scores.items()
        # What another ruler measured would not be the figure that was compared.
        if (ruler := run.manifest.rulers.get(name)) and ruler.key == getattr(source.manifest.rulers.get(name), "key", 0)
    ]
    asides = {
        "Reasoning": answer.reasoning,
        "Tool calls": answer.tool_calls and "\n".join(map(_spelled, answer.tool_calls)),
        "Context": answer.context is not None and ("\n\n".join(answer.context) or "Nothing was retrieved."),
    }
    shown = {name: _clip(text, _ASIDE) for name, text in asides.items() if text}
    return Side(title, _clip(answer.text, _ANSWER), scores=scores, asides=shown)


def _about(case: Case) -> dict[str, str]:
    about = {}
    if len(case.messages) + len(case.turns) > 1:
        said = [f"{message.get('role')}: {_spelled(message.get('content'))}" for message in case.messages]
        about["Conversation"] = _clip("\n\n".join(said + [f"user: {turn}" for turn in case.turns]), _ASIDE)
    if case.columns:
        about["Columns"] = _clip("\n".join(f"{k}: {_spelled(v)}" for k, v in case.columns.items()), _ASIDE)
    return about


def _spelled(value: object) -> str:
    return value if isinstance(value, str) else _encode(value).decode()


def _clip(text: str, limit: int) -> str:
    """Keeps both ends, because a final answer stands last."""
    if len(text) > limit + 100:
        half = limit // 2
        text = f"{text[:half]}\n[… {len(text) - limit:,} more characters in rows.jsonl …]\n{text[-half:]}"
    return printable(text)


def _inert(value: object) -> bytes:
    return _encode(value).replace(b"<", b"\\u003c")
