"""One case as the pages show it: the question, and its answers side by side."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from os.path import commonprefix

from msgspec import Struct

from evcore.backends.transcript import text_of
from evcore.cases import Case, Message, Row, Score, Step
from evcore.manifest import Ruler
from evcore.project.prompts import as_text
from evcore.reporting.pages.groups import pass_marks
from evcore.reporting.rows import played_turns
from evcore.reporting.spans import step_figures
from evcore.reporting.tables import Tone
from evcore.reporting.text import line, printable
from evcore.store.run import Run
from evcore.summary import Change, score_name
from evcore.verdict.wording import counted

Badge = tuple[Tone, str]
Said = tuple[str, str]
"""A role and its words."""


class Shown(Struct, omit_defaults=True, gc=False):
    pass


class ShownScore(Shown):
    name: str
    value: str
    tone: Tone
    reason: str = ""
    parts: list[tuple[Tone, str, str]] = []
    """Each check or field, with why it failed."""


class ShownStep(Shown):
    kind: str
    statement: str
    figures: str
    texts: dict[str, str]


class ShownAnswer(Shown):
    title: str
    text: str
    run: str
    repeat: int = 0
    failed: bool = False
    label: str | None = None
    turns: list[Said] = []
    """What led up to it, where the case is played turn by turn."""
    scores: list[ShownScore] = []
    asides: dict[str, str] = {}
    steps: list[ShownStep] = []


class ShownCase(Shown):
    id: str
    input: str
    expected: str
    answers: list[ShownAnswer]
    badges: list[Badge] = []
    messages: list[Said] = []
    asides: dict[str, str] = {}
    again: list[ShownAnswer] = []
    """The different answers that came when it was asked again."""
    tries: list[Tone] = []
    """How each of those times went."""


@dataclass(frozen=True)
class Room:
    """How many characters of each text a page takes."""

    text: int
    step: int
    """0 leaves the steps out."""


WHOLE = Room(1_000_000, 100_000)


class QuotedRun:
    """A run that answers are quoted from."""

    def __init__(self, title: str, run: Run, measured_like: Run | None = None) -> None:
        self.title, self.run, self._like = title, run, measured_like or run

    @cached_property
    def rulers(self) -> dict[str, Ruler]:
        """What another ruler measured would not be the figure that was compared."""
        own = self.run.manifest.rulers
        return {
            name: ruler
            for name, ruler in self._like.manifest.rulers.items()
            if name in own and own[name].key == ruler.key
        }

    @cached_property
    def names(self) -> dict[str, str]:
        return {name: score_name(line(name, 80), ruler.distrust) for name, ruler in self.rulers.items()}

    @cached_property
    def _marks(self) -> dict[str, float]:
        return pass_marks(self._like.manifest)

    def answer(self, row: Row, room: Room, beside: Row | None = None) -> ShownAnswer:
        """A text that is too long keeps the place where it first differs from the answer `beside` it."""
        answer, repeats = row.answer, self.run.manifest.repeats
        title = f"{self.title}, repeat {row.repeat + 1} of {repeats}" if repeats > 1 else self.title
        is_long = len(answer.text) > room.text
        shared = len(commonprefix([answer.text, beside.answer.text])) if beside and is_long else 0  # noqa: RUF071
        text = _clip(answer.text if answer.error is None else answer.error, room.text, shared)
        shown = ShownAnswer(title, text, self.run.id, row.repeat, answer.error is not None, row.label)
        if len(row.case.turns) > 1:
            shown.turns = _said(played_turns(row), room)
        shown.scores = [
            self._score(name, score, bool(row.label), room) for name, score in row.scores.items() if name in self.rulers
        ]
        shown.asides = {title: _clip(text, room.text) for title, text in _asides(row)}
        if room.step:
            judged = (step for name, score in row.scores.items() if name in self.rulers for step in score.steps)
            shown.steps = [_step(step, room) for step in (*answer.steps, *judged)]
        return shown

    def tone(self, name: str, value: float | None) -> Tone:
        if value is None or self.rulers[name].distrust:
            return "unsure"
        return "good" if value >= self._marks[name] else "bad"

    def outcome(self, row: Row) -> Tone:
        """By the scores that are to be trusted."""
        trusted = (name for name, ruler in self.rulers.items() if not ruler.distrust)
        tones = {self.tone(name, score.value) for name in trusted if (score := row.scores.get(name)) and score.applies}
        return "bad" if "bad" in tones else "good" if tones == {"good"} else "unsure"

    def means(self, rows: list[Row]) -> Iterator[Badge]:
        for name in self.rulers:
            scores = [score for row in rows if (score := row.scores.get(name)) and score.applies]
            values = [score.value for score in scores if score.value is not None]
            if scores:
                mean = sum(values) / len(values) if values else None
                yield self.tone(name, mean), f"{self.names[name]} {_figure(mean)}"

    def _score(self, name: str, score: Score, is_labelled: bool, room: Room) -> ShownScore:
        if not score.applies:
            return ShownScore(self.names[name], "does not apply", "plain")
        shown = ShownScore(self.names[name], _figure(score.value), self.tone(name, score.value))
        reasons = score.details.get("reasons") if score.parts else None
        reasons = reasons if isinstance(reasons, dict) else {}
        for part in score.parts | reasons:
            tone: Tone = "unsure" if part not in score.parts else "good" if score.parts[part] >= 1 else "bad"
            shown.parts.append((tone, line(part, 300), _clip(as_text(reasons.get(part, "")), room.text)))
        shown.reason = "" if reasons and not is_labelled else _clip(score.reason, room.text)
        return shown


def shown_case(case: Case, answers: list[ShownAnswer], badges: list[Badge], room: Room) -> ShownCase:
    shown = ShownCase(case.id, _clip(case.input, room.text), _clip("\n".join(case.golds), room.text), answers, badges)
    if len(case.messages) + bool(case.turns) > 1:
        shown.messages = _said(case.messages, room)
    if case.columns:
        shown.asides["Columns"] = _clip("\n".join(f"{k}: {as_text(v)}" for k, v in case.columns.items()), room.text)
    return shown


def against_baseline(
    rows: list[Row], moves: list[Change], flaky: bool, now: QuotedRun, before: QuotedRun | None, room: Room
) -> ShownCase:
    """`moves` come with the largest loss first. Of several repeats, those that show it best are quoted."""
    case, move = rows[0].case, moves[0] if moves else None
    telling, opposite = (-1, 0) if move and not move.is_loss else (0, -1)
    ordered = worst_first(rows, move)
    earlier = [row for row in before.run.rows_of(case.id) if row.case.input == case.input] if before else []
    old = worst_first(earlier, move)[opposite] if earlier else None
    answers = [now.answer(ordered[telling], room, old)]
    if before and old:
        answers.insert(0, before.answer(old, room, ordered[telling]))
    if flaky and len(ordered) > 1:
        answers.append(now.answer(ordered[opposite], room))
    if move and (failed := [row for row in rows if row.answer.error is not None]):
        answers.append(now.answer(failed[0], room))
    return shown_case(case, answers, _badges(rows, moves, now), room)


def add_tries(shown: ShownCase, rows: list[Row], again: QuotedRun, room: Room) -> None:
    alike = defaultdict(list)
    for row in rows:
        shown.tries.append(outcome := again.outcome(row))
        alike[row.answer.text, row.answer.error, outcome].append(row)
    for same in alike.values():
        shown.again.append(answer := again.answer(same[0], room))
        answer.title = counted(len(same), "time")


def worst_first(rows: list[Row], move: Change | None = None) -> list[Row]:
    def merit(row: Row) -> tuple[bool, float]:
        scores = (score for name, score in row.scores.items() if move is None or name == move.score)
        values = [score.value for score in scores if score.applies]
        return bool(values) and None not in values, sum(filter(None, values))

    if len(rows) < 2:
        return rows
    # A move rests on the repeats that were measured.
    return sorted([row for row in rows if move and merit(row)[0]] or rows, key=merit)


def searched_text(row: Row) -> str:
    case, answer = row.case, row.answer
    texts = [case.id, case.input, *case.golds, *case.turns, *map(_words, case.messages), answer.text, *answer.earlier]
    texts += [*map(as_text, case.columns.values()), *(text for _, text in _asides(row)), *_warnings(row)]
    return "\n".join([*texts, answer.error or "", *(score.reason for score in row.scores.values())]).lower()


def _badges(rows: list[Row], moves: list[Change], now: QuotedRun) -> list[Badge]:
    badges: list[Badge] = []
    endings: list[Badge] = []
    for move in moves:
        tone: Tone = "unsure" if move.flaky else "bad" if move.is_loss else "good"
        moved = (
            f"{move.before:.3g} → {move.after:.3g}" if move.before != move.after else line(", ".join(move.parts), 60)
        )
        badges.append((tone, f"{now.names.get(move.score, move.score)} {moved}"))
        if move.flaky or move.confirmed:
            endings.append((tone, "flaky" if move.flaky else "broken" if move.is_loss else "mended"))
    badges = [*badges, *dict.fromkeys(endings)] or list(now.means(rows))[:3]
    warnings = [*(move.cause for move in moves), *(warning for row in rows for warning in _warnings(row))]
    badges += dict.fromkeys(("plain", f"labelled {row.label}") for row in rows if row.label)
    return badges + [("unsure", warning) for warning in dict.fromkeys(warnings) if warning]


def _warnings(row: Row) -> list[str]:
    answer = row.answer
    found = ["cut off"] * answer.cut_off + ["error"] * (answer.error is not None)
    return found + ["nearest recording"] * (answer.replay == "nearest")


def _said(messages: Iterable[Message], room: Room) -> list[Said]:
    return [(str(message.get("role")), _clip(_words(message), room.text)) for message in messages]


def _words(message: Message) -> str:
    calls = message.get("tool_calls")
    return f"{text_of(message)}\n{as_text(calls)}".strip() if calls else text_of(message)


def _asides(row: Row) -> Iterator[tuple[str, str]]:
    answer = row.answer
    if answer.reasoning:
        yield "Reasoning", answer.reasoning
    if answer.tool_calls:
        yield "Tool calls", "\n".join(map(as_text, answer.tool_calls))
    if answer.context is not None:
        yield "Context", "\n\n".join(answer.context) or "Nothing was retrieved."


def _step(step: Step, room: Room) -> ShownStep:
    texts = {"Input": step.input, "Output": step.output, "Error": step.error}
    shown = {name: _clip(text, room.step) for name, text in texts.items() if text}
    return ShownStep(step.kind, line(step.statement, 300), line(step_figures(step), 300), shown)


def _clip(text: str, limit: int, around: int = 0) -> str:
    """Keeps both ends, because a final answer stands last, and what stands `around` that place."""
    if len(text) > limit + 100:
        third = limit // 3
        start = min(max(around - third // 2, third), len(text) - 2 * third)
        gaps = (_gap(start - third), _gap(len(text) - start - 2 * third))
        text = f"{text[:third]}{gaps[0]}{text[start : start + third]}{gaps[1]}{text[-third:]}"
    return printable(text)


def _gap(size: int) -> str:
    return f"\n[… {size:,} more characters in the run's files …]\n" if size else ""


def _figure(value: float | None) -> str:
    return "unscored" if value is None else f"{value:.3g}"
