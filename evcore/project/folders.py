"""Where code, skills, prompts and data are found: in the benchmark's project, the current folder, or evcore's own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
TEMPLATE = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parent
_DEEPEST = 2
"""A benchmark may lie this far below its project, as in data/benchmarks/."""
_TOPS = (".git", "prefect.yaml")

_benchmark_file: ContextVar[Path | None] = ContextVar("benchmark_file", default=None)


@contextmanager
def project_of(benchmark_file: Path | None) -> Iterator[None]:
    """Within it, this benchmark's project is searched first."""
    token = _benchmark_file.set(benchmark_file)
    try:
        yield
    finally:
        _benchmark_file.reset(token)


def current_project() -> Path | None:
    """What `project_of` was given."""
    return _benchmark_file.get()


def in_this_project(work: Callable[..., object]) -> Callable[..., object]:
    """The work as it can be done later, or in another process."""
    return partial(_within, current_project(), work)


def _within(benchmark_file: Path | None, work: Callable[..., object], *arguments: object) -> object:
    with project_of(benchmark_file):
        return work(*arguments)


def home_of(module: str) -> Path:
    """The nearest folder that it can be imported from. Where there is none, the current one."""
    stem = module.replace(".", "/")
    homes = (
        root for root in _roots()[:-1] for file in (f"{stem}.py", f"{stem}/__init__.py") if (root / file).is_file()
    )
    return next(homes, Path.cwd())


def find(relative: str | Path) -> Path:
    """The nearest file or folder of this name. Where there is none, the current folder's."""
    found = (root / relative for root in _roots() if (root / relative).exists())
    return next(found, Path(relative).absolute())


def find_all(pattern: str) -> list[Path]:
    """All files that match. A nearer one hides those of the same name."""
    found = {path.relative_to(root): path for root in reversed(_roots()) for path in root.glob(pattern)}
    return [found[name] for name in sorted(found)]


def project_folders() -> list[Path]:
    """Those that may hold the user's files, with the repository around the current one."""
    return [*_roots()[:-1], *[folder for folder in Path.cwd().parents if (folder / ".git").exists()][:1]]


def _roots() -> list[Path]:
    here, file = Path.cwd(), _benchmark_file.get()
    project: list[Path] = []
    if file and not file.is_relative_to(TEMPLATE / "data"):  # a shipped benchmark takes the user's files
        for folder in file.parents[: _DEEPEST + 1]:
            project.append(folder)
            if folder == here or any((folder / name).exists() for name in _TOPS):
                break
    return [*project, here, TEMPLATE]
