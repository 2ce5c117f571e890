"""What the flows in flows/ are made of. Importing this loads Prefect."""

from evcore.operations.evaluate import Evaluation
from evcore.plan.benchmarks import read_lists
from evcore.plan.plan import Plan
from evcore.plan.settings import Options
from evcore.running.context import Context
from evcore.services.prefect.evaluation import evaluation_of, publish, run_name
from evcore.services.prefect.form import Form
from evcore.services.prefect.tasks import stage
from evcore.services.prefect.unattended import evaluate_unattended, look_for_change, report_failure, worst_of
from evcore.store.catalog import Dataset

__all__ = ["Context", "Dataset", "Evaluation", "Form", "Options", "Plan", "evaluation_of", "publish", "run_name"]
__all__ += ["evaluate_unattended", "look_for_change", "read_lists", "report_failure", "stage", "worst_of"]
