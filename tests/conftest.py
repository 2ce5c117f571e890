from pathlib import Path

import pytest
from hypothesis import settings

import evcore  # noqa: F401  turns telemetry off before a test imports a library

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def public_data():
    """Published datasets with known labels. They are not part of the repository."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"no public data in {folder}")
    return folder
