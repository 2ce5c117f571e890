"""Evaluating and watching benchmarks when nobody is looking."""

from typing import Any

from prefect import State, get_run_logger
from prefect.states import Completed, Failed

from evcore.errors import EvcoreError, UnreachableError
from evcore.operations.adopt import adopt_baseline
from evcore.operations.watch import Sighting
from evcore.plan.settings import Options, load_settings
from evcore.project import folders
from evcore.project.flows import load_flow
from evcore.reporting.alert import alert_text, failure_text, what_changed
from evcore.reporting.links import public_links
from evcore.services.prefect import origin
from evcore.services.prefect.artifacts import show_verdict
from evcore.services.prefect.events import emit_alert, emit_change
from evcore.services.prefect.progress import logged_progress
from evcore.services.prefect.states import error_state, summary_of, verdict_state
from evcore.store.store import Store
from evcore.summary import Summary

_WORST_FIRST = (
    *("Regressed", "GateFailed", "BadInput", "Incomplete", "NoBaseline", "Inconclusive", "Measured", "Passed"),
    *("Changed", "Unreachable", "Waiting", "Unchanged"),
)


def evaluate_unattended(benchmark: str, only_if_changed: bool = False) -> State[Any]:
    """The eval flow as a subflow, with an alert unless it is green. Whatever goes wrong in it is in the state."""
    try:
        seen: Sighting | None = Sighting(benchmark)
    except Exception:  # its eval will say why
        seen = None
    try:
        # A run that is tried again has seen the change itself.
        if only_if_changed and origin.this_run().run_count == 1 and seen and not seen.changes():
            return Completed(name="Unchanged", message=f"{benchmark}: another run has already seen this change.")
        evaluate = load_flow(folders.find("flows/eval.py"), "evaluate")
        with logged_progress(f"{benchmark}: "):
            summary = summary_of(evaluate(Options(benchmark=benchmark), return_state=True))
        if seen and summary.verdict != "incomplete":
            seen.settle(summary)
        state = _conclude(benchmark, origin.reworded(summary))
    except Exception as error:
        state = report_failure(benchmark, error)
    get_run_logger().info("%s", state.message)
    return state


def report_failure(subject: str, error: Exception) -> State[Any]:
    """Alert of a run that has no verdict."""
    known = error if isinstance(error, EvcoreError) else EvcoreError(f"{type(error).__name__}: {error}")
    emit_alert(failure_text(subject, reason := origin.for_its_reader(str(known))))
    return error_state(known, f"{subject}: {reason}")


def look_for_change(benchmark: str) -> State[Any]:
    """Emit `evcore.changed` where the benchmark's candidates differ from those of its last complete run."""
    try:
        changes = (seen := Sighting(benchmark)).changes()
    except UnreachableError as error:
        return Completed(name="Unreachable", message=f"{benchmark}: {error}")
    except Exception as error:  # one broken benchmark must not hide a change in the next
        return Failed(name="BadInput", message=f"{benchmark}: {error}")
    if not changes:
        return Completed(name="Unchanged", message=f"{benchmark}: no change.")
    if not seen.announce():
        return Completed(name="Waiting", message=f"{benchmark}: its change has no complete run yet.")
    emit_change(benchmark, changes)
    return Completed(name="Changed", message=f"{benchmark}: {'; '.join(changes)}")


def worst_of(states: list[State[Any]]) -> State[Any]:
    """With the messages of all, the worst first."""
    if not states:
        return Completed(name="Idle", message="No benchmark is listed.")
    ranked = sorted(states, key=lambda state: _WORST_FIRST.index(str(state.name)))
    return State(type=ranked[0].type, name=ranked[0].name, message="\n".join(str(state.message) for state in ranked))


def _conclude(benchmark: str, summary: Summary) -> State[Any]:
    store = Store(load_settings().out)
    links, pinning = public_links(store.root), adopt_baseline(summary, store)
    refusal = pinning.text if pinning and pinning.effect != "note" else ""
    show_verdict(summary, store, keyed=False)
    if (summary.exit_code or refusal) and not summary.shown_again:
        emit_alert(alert_text(summary, links, refusal))
    words = [summary.headline, pinning.text if pinning else "", *(f"{text}." for text in what_changed(summary))]
    message = " ".join([f"{benchmark}:", *filter(None, words), links.run(summary.run_id)])
    if refusal and not summary.exit_code:
        return Failed(name="NoBaseline", message=message)
    return verdict_state(summary, message)
