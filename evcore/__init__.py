"""Regression tests for LLM applications."""

import os

from evcore.cases import Answer, Case, Score, ToolCall
from evcore.errors import EvcoreError

# Set before any library that reads them is imported.
os.environ["DO_NOT_TRACK"] = "1"
os.environ["PREFECT_SERVER_ANALYTICS_ENABLED"] = "false"
os.environ["PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY"] = "false"

__version__ = "0.1.0"
__all__ = ["Answer", "Case", "EvcoreError", "Score", "ToolCall"]
