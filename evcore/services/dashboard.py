"""Evidently's UI on a folder's workspace."""

import sys
from pathlib import Path

from evcore.services.local import LOOPBACK

# Importing evcore turns Evidently's telemetry off, whatever the environment says.
_PROGRAM = "import evcore; from evidently.cli import app; app()"


def dashboard_command(out: Path, port: int) -> list[str]:
    workspace = str(out.absolute() / "workspace")
    return [
        sys.executable,
        "-P",
        "-c",
        _PROGRAM,
        "ui",
        "--host",
        LOOPBACK,
        "--port",
        str(port),
        "--workspace",
        workspace,
    ]
