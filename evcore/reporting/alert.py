"""A run as a few plain lines for a chat service."""

import re

from evcore.reporting import tables
from evcore.reporting.links import Links
from evcore.reporting.text import interval, line, number
from evcore.summary import Change, Summary

_SHOWN, _NAMED = 3, 12
"""So many broken cases are told in words, and so many by their ids."""
_LINK = 600


def alert_text(summary: Summary, links: Links, remark: str = "") -> str:
    """A green run is only told for its `remark`."""
    verdict = summary.verdict.upper() if summary.exit_code else "NO BASELINE"
    lines = [f"{verdict}: {summary.benchmark} on {summary.candidate}", summary.headline, remark]
    lines += [*summary.reasons[1:4], *(summary.comparison.moved[:8] if summary.comparison else ())]
    if versus := summary.comparison:
        # The reasons already speak of the scores that regressed.
        fell = [(name, d) for name, d in versus.scores.items() if (d.delta or 0) < 0 and d.verdict != "regressed"]
        lines += [
            f"{summary.shown(name)}: {number(moved.before)} -> {number(moved.after)} "
            f"({number(moved.delta, sign=True)}, interval "
            f"{interval(moved.low, moved.high, sign=True)}); {moved.worse:,} worse, {moved.better:,} better"
            for name, moved in fell[:3]
        ]
    broken = tables.largest_losses(summary)
    lines += what_changed(summary)[: 2 if len(broken) > _SHOWN else 1]
    lines = [_for_chat(text, 400) for text in lines if text]
    for change in broken[:_SHOWN]:
        lines += [_for_chat(f"• {_in_words(change)}", 400), line(links.case(summary.run_id, change.id), _LINK)]
    return "\n".join([*lines, line(f"Page: {links.run(summary.run_id)}", _LINK)])


def failure_text(subject: str, reason: str) -> str:
    """The alert for a run that has no summary."""
    return f"INCOMPLETE: {_for_chat(subject, 200)}\n{_for_chat(reason, 800)}"


def what_changed(summary: Summary) -> list[str]:
    """Against the baseline: the candidate, and which cases."""
    if not (versus := summary.comparison):
        return []
    names = [line(change.id, 40) for change in tables.largest_losses(summary)]
    broken = f"Broken: {', '.join(names[:_NAMED])}{', and more' * (len(names) > _NAMED)}"
    return [f"Changed: {'; '.join(tables.changed(versus))}", *[broken] * bool(names)]


def _in_words(change: Change) -> str:
    question, before, now = (line(text or "", 80) for text in (change.input, change.before_text, change.after_text))
    cause = ", ".join(filter(None, [change.cause, *change.parts]))
    return f"{line(change.id, 40)}: {question} Was “{before}”, now “{now}”" + f" ({cause})" * bool(cause)


def _for_chat(text: str, limit: int) -> str:
    """Chat services read <...> as a link or a ping, and @name as a mention."""
    return re.sub(r"(?<![\w/])@", "＠", line(text, limit)).replace("<", "‹")
