"""A benchmark's scorers, judges and descriptors, built and checked against its cases."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import takewhile

from evcore.benchmark import Benchmark, ScorerSpec
from evcore.cases import CHECKS, Case
from evcore.datasets.cells import flag, plain
from evcore.errors import InputError, suggest
from evcore.processes.reads import Reads
from evcore.project.folders import project_of
from evcore.scoring.checks.measures import Checks
from evcore.scoring.descriptors import build_descriptor
from evcore.scoring.judges.catalog import build_judge
from evcore.scoring.measure import Measure, NotApplicableError
from evcore.scoring.registry import kind_of, registered
from evcore.scoring.scorers import build_scorer

_ALWAYS = ("characters", "latency_ms", "tokens")
_NO_GOLD = (
    "there is no expected answer, and 'match' needs one. Fill it in, or name its column with --column expected=NAME. "
    "With --scorer match, cases without one are left unmeasured."
)
_OF_RETRIEVAL = ("retrieval_recall", "llm-as-judge::groundedness")


class Measures:
    def __init__(self, benchmark: Benchmark) -> None:
        self._benchmark, self._gate = benchmark, benchmark.gate
        self.reads = Reads()
        specs = benchmark.scorers
        with project_of(benchmark._file):
            self.scorers = [build_scorer(spec) for spec in specs if spec.id != CHECKS and kind_of(spec.id) != "judge"]
            self.judges = [build_judge(spec) for spec in specs if kind_of(spec.id) == "judge"]
            self._checks = [Checks(spec) for spec in specs if spec.id == CHECKS]
        for checks in self._checks:
            self.scorers.append(checks.scorer)
            self.judges += checks.judges
        named = [spec.label for spec in (*specs, *benchmark.descriptors)]
        retrieval = ["empty_retrieval" for spec in specs if spec.id in _OF_RETRIEVAL]
        implied = [name for name in dict.fromkeys([*_ALWAYS, *retrieval, *self._gate.thresholds]) if name not in named]
        described = [*benchmark.descriptors, *(ScorerSpec(id=id) for id in implied if kind_of(id) == "descriptor")]
        self.descriptors = [build_descriptor(spec) for spec in described]
        self.wants_json = not benchmark.agent and any(spec.id == "json_valid" for spec in described)
        """Whether every reply is to be JSON. The agent's skills say that case by case."""
        built: dict[str, Measure] = {measure.name: measure for measure in (*self.judges, *self.scorers)}
        self.scores = {spec.label: built[spec.label] for spec in specs}
        self._titled = {f"'{name}'": measure for name, measure in self.scores.items()}
        self._check_names(named)

    @property
    def columns(self) -> list[str] | None:
        read = [measure.columns for measure in self.scores.values()]
        if None in read:
            return None
        return sorted({name for names in read for name in names or ()})

    def check(
        self,
        cases: Iterable[Case],
        source: str,
        more: Sequence[Callable[[Case], object]] = (),
        dataset: Iterable[Case] = (),
    ) -> None:
        """Refuse a case that could never be answered or scored, and a scorer or check that applies to no case.

        `dataset` is all of it, where `cases` are only some.
        """
        with project_of(self._benchmark._file):
            self._check(cases, source, more, dataset)

    def _check(
        self, cases: Iterable[Case], source: str, more: Sequence[Callable[[Case], object]], dataset: Iterable[Case]
    ) -> None:
        idle: dict[str, str] = {}
        applied, seen = set[str](), set[str]()
        is_default = [spec._is_implied and spec.id for spec in self._benchmark.scorers] == ["match"]
        for case in cases:
            try:  # `within` would make its text and a generator for every case
                seen.update(case.columns)
                for check in more:
                    check(case)
                names = set(self._applying(case, idle))
                if case.columns and flag(case, self._gate.critical) and self.scores and not names:
                    raise InputError("this case is critical, but no scorer applies to it.")
                if not names and is_default:
                    raise InputError(_NO_GOLD)
                applied |= names
            except InputError as error:
                raise InputError(f"{source}, {case.place}: {error}") from error
        for case in takewhile(lambda _: idle.keys() - applied or any(self._unknown_columns(seen)), dataset):
            seen.update(case.columns)
            with suppress(InputError):
                applied.update(self._applying(case, {}))
        for name in (name for name in idle if name not in applied):
            columns = f" Its further columns are {', '.join(sorted(seen)):.200}." if seen else ""
            raise InputError(f"{source}: {name} applies to no case. In {idle[name]}{columns}")
        if CHECKS in (*self._gate.thresholds, *(self._gate.compare or ())) and not self._checks:
            raise InputError(f"The gate names '{CHECKS}', but no case of {source} has any.")
        if not self._benchmark.limit:  # the first cases may lack a column that later ones have
            for key, name in self._unknown_columns(seen):
                raise InputError(f"{key} names '{name}', which is no column of {source}. {suggest(name, seen)}")

    def _applying(self, case: Case, idle: dict[str, str]) -> Iterator[str]:
        """The scorers and checks that have something to go on. `idle` keeps the first reason why another has not."""
        admissions: list[tuple[str, Callable[[Case], object]]] = [
            (name, measure.admit) for name, measure in self._titled.items()
        ]
        for checks in self._checks:
            admissions += [(f"the check '{name}'", admit) for name, admit in checks.admissions(case)]
        for name, admit in admissions:
            try:
                admit(case)
                yield name
            except NotApplicableError as error:
                idle.setdefault(name, f"{case.place}, {error}")
            except InputError as error:
                raise InputError(str(error) if name in self._titled else f"{name}: {error}") from error

    def _unknown_columns(self, seen: set[str]) -> Iterator[tuple[str, str]]:
        """A mistyped name would quietly switch a check off. The default names may be absent."""
        named = {"gate.critical": [self._gate.critical], "gate.cluster": [self._gate.cluster]}
        default = Benchmark()
        known = {
            plain(name) for name in (*seen, default.gate.critical, default.gate.cluster, *default.slices, "expected")
        }
        for key, names in (named | {"slices": self._benchmark.slices}).items():
            yield from ((key, name) for name in names if plain(name) not in known)

    def _check_names(self, named: list[str]) -> None:
        for name, count in Counter(named).items():
            if count > 1:
                raise InputError(f"{count} scorers or descriptors are called '{name}'. Give each its own `name`.")
        known = {*named, *registered()["descriptor"]}
        for name in self._unknown(self._gate.thresholds, known):
            hint = suggest(name, known)
            raise InputError(f"gate.thresholds names '{name}', which is no score or descriptor of this run. {hint}")
        for name in self._gate.thresholds.keys() & self.scores.keys():
            low, high = self.scores[name].scale
            for bound, limit in self._gate.thresholds[name].bounds.items():
                if not low <= limit <= high:
                    raise InputError(
                        f"gate.thresholds: {bound} is {limit:g}, but {name} goes from {low:g} to {high:g}."
                    )
        for name in self._unknown(self._gate.compare or (), self.scores):
            raise InputError(
                f"gate.compare names '{name}', which is no score of this run. {suggest(name, self.scores)}"
            )

    def _unknown(self, names: Iterable[str], known: Collection[str]) -> Iterator[str]:
        """A user's scorer may give any name in a dict, and a dataset that is yet to be read may bring `checks`."""
        is_open = any(scorer.is_users for scorer in self.scorers)
        for name in names:
            if name not in known and name != CHECKS and (not is_open or get_close_matches(name, known, 1, 0.8)):
                yield name
