"""Who started the flow run under way, and so who will read what it says."""

from msgspec.structs import replace
from prefect import runtime
from prefect.client.orchestration import get_client
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext

from evcore.services.prefect.form import without_flags
from evcore.summary import Summary


def this_run() -> FlowRun:
    context = FlowRunContext.get()
    assert context and context.flow_run
    return context.flow_run


def outermost_run() -> FlowRun:
    """The one that the UI can pause and retry."""
    if this_run().parent_task_run_id is None:
        return this_run()
    with get_client(sync_client=True) as client:
        return client.read_flow_run(runtime.flow_run.root_flow_run_id)


def started_by_itself() -> bool:
    """By a schedule or an automation. For a subflow, its parent decides who is told."""
    run = this_run()
    return run.auto_scheduled or bool(run.created_by and run.created_by.type == "AUTOMATION")


def started_from_the_ui() -> bool:
    return this_run().deployment_id is not None and not started_by_itself()


def for_its_reader(text: str) -> str:
    # Prefect would ask its server for each text, even where there is no parent to have a deployment.
    if not (this_run().deployment_id or (this_run().parent_task_run_id and runtime.deployment.id)):
        return text
    return without_flags(text, has_form=runtime.flow_run.flow_name == "eval" and this_run().deployment_id is not None)


def reworded(summary: Summary) -> Summary:
    reasons, notes = ([for_its_reader(text) for text in texts] for texts in (summary.reasons, summary.notes))
    return replace(summary, headline=for_its_reader(summary.headline), reasons=reasons, notes=notes)
