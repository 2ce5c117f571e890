import pytest

from evcore.datasets.cases import read_cases


@pytest.fixture
def read(tmp_path):
    """The cases of a file with this name and content."""

    def read(name, content, columns=None, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_cases(path, columns, **options))

    return read
