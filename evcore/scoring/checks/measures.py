"""The measures behind the score `checks`: a scorer, and a judge for each model that some check asks."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, zip_longest
from typing import Any, cast

import msgspec

from evcore.backends.chat import Chat
from evcore.benchmark import ScorerSpec
from evcore.cases import CHECKS, Answer, Case, Score
from evcore.errors import InputError
from evcore.processes.outline import outline
from evcore.project.files import digest
from evcore.scoring.builtin.checks import checks
from evcore.scoring.calling import Pair, call
from evcore.scoring.checks.reading import SIMILAR, Defined, checks_of, used_id
from evcore.scoring.checks.trial import Trials
from evcore.scoring.checks.verdicts import combined, settle, verdicts_in
from evcore.scoring.descriptors import EVIDENTLY
from evcore.scoring.judges import own_answers
from evcore.scoring.judges.catalog import JUNK_ADVICE
from evcore.scoring.judges.judge import Example, Judge
from evcore.scoring.measure import NotApplicableError
from evcore.scoring.options import given_to, take_options
from evcore.scoring.registry import built_in_digest, kind_of, registered
from evcore.scoring.scorers import build_scorer, names_code

_CUSTOM = "llm-as-judge::custom"
_OF_CHECKS = {"id", "not", "value", "criteria", "min", "max"}


@dataclass(frozen=True, kw_only=True)
class CheckJudge(Judge):
    """Makes those of a case's checks that ask its model."""

    defined: Defined
    trials: Trials

    async def grade(self, case: Case, answer: Answer, chat: Chat, baseline: Answer | None = None) -> Score:
        return await self.complete(None, case, answer, chat, baseline)

    async def complete(
        self, begun: Score | None, case: Case, answer: Answer, chat: Chat, baseline: Answer | None
    ) -> Score:
        verdicts, steps = (verdicts_in(begun), [*begun.steps]) if begun else ({}, [])
        if begun and not verdicts:  # the other checks hung or crashed, so there is no score to complete
            return begun
        for check in checks_of(case, self.defined):
            is_mine = kind_of(check.id) == "judge" and (check.id == SIMILAR) == self.embeds
            if is_mine and not (begun and check.name in begun.parts):
                try:
                    verdicts[check.name] = await self.trials.of(check, case).judged(answer, chat, baseline)
                except NotApplicableError:
                    verdicts[check.name] = Score(None, applies=False)
                steps += verdicts[check.name].steps
        return combined(verdicts, steps)


class Checks:
    """`uses` lists the ids in the dataset's checks. They decide what must be guarded, and which models are asked."""

    def __init__(self, spec: ScorerSpec) -> None:
        if spec.label != CHECKS:
            raise InputError("The score `checks` takes no other name. Each check may have one.")
        scorer, self._trials = build_scorer(spec), Trials()
        self._defined, self._ids = _used(spec)
        ids = set(self._ids.values())
        entries = [registered()[kind][id] for id in sorted(ids) if (kind := kind_of(id))]
        self._judges = dict(self._built_judges())
        code = [built_in_digest(entry.function.__module__) for entry in entries]
        code += [outline(id).code for id in sorted(ids) if names_code(id)]
        borrowed = ["evidently"] * any(id.startswith(EVIDENTLY) for id in ids)
        self.scorer = replace(
            scorer,
            key=digest(scorer.key, code, [judge.key for judge in self._judges.values()]),
            columns=None,
            check=_has_checks,
            can_hang=any(map(_can_hang, ids)),
            quick=self._settle_here,
            libraries=(*(library for entry in entries for library in entry.libraries), *borrowed),
        )
        self.judges = [self._judge(embeds, is_second=bool(at)) for at, embeds in enumerate(models_asked(spec))]

    def admissions(self, case: Case) -> Iterator[tuple[str, Callable[[Case], object]]]:
        """Each of the case's checks by its name, with what raises where it cannot be made."""
        return ((check.name, partial(self._trials.of, check)) for check in checks_of(case, self._defined))

    def _settle_here(self, case: Case, answer: Answer) -> Score | None:
        """Only a case with a check that may hang needs a process of its own."""
        if any(_can_hang(self._ids.get(str(check.get("id")), "")) for check in case.checks):
            return None
        return call(partial(settle, defined=self._defined, trials=self._trials), (0, 1), (case, answer))

    def _built_judges(self) -> Iterator[tuple[str, Judge]]:
        """As far as the benchmark describes them. A custom judge that only the dataset describes has no prompt file."""
        for name, id in self._ids.items():
            written = self._defined.get(name, {})
            if kind_of(id) == "judge" and (written or id != _CUSTOM):
                options = {key: value for key, value in written.items() if key not in _OF_CHECKS}
                yield name, cast(Judge, self._trials.measure(id, options))

    def _judge(self, embeds: bool, is_second: bool) -> Judge:
        own = {name: judge for name, judge in self._judges.items() if judge.embeds == embeds}
        return CheckJudge(
            name=self.scorer.name,
            key=self.scorer.key,
            pass_mark=1,
            embeds=embeds,
            is_second=is_second,
            advice=next(
                (judge.advice for judge in own.values() if judge.advice), JUNK_ADVICE * (_CUSTOM in self._ids.values())
            ),
            reads_baseline=any(judge.reads_baseline for judge in own.values()),
            prompts=[prompt for judge in own.values() for prompt in judge.prompts],
            from_answers=partial(self._from_answers, own, embeds),
            examples=list(_mixed(_as_checks({"id": id}, judge.examples) for id, judge in own.items())),
            defined=self._defined,
            trials=self._trials,
        )

    def _from_answers(self, judges: dict[str, Judge], embeds: bool, pairs: list[Pair]) -> Iterator[Example]:
        """A check that only junk can probe stays as it was written, since a `not` may turn its question round."""
        known = [_as_checks({"id": id}, _made(judge, pairs)) for id, judge in judges.items() if not judge.junk_only]
        unknown, seen = list[Pair](), set[str]()
        for (alone, answer), judge in self._judged_checks([] if embeds else pairs):
            (written,) = alone.checks
            if judge.junk_only:
                unknown.append((alone, answer))
            elif str(written["id"]) not in judges and judge.key not in seen:  # only the dataset describes it
                seen.add(judge.key)
                bare = {key: value for key, value in written.items() if key == "id" or key not in _OF_CHECKS}
                known.append(_as_checks(bare, chain(_made(judge, pairs), judge.examples)))
        return _mixed([*known, own_answers.junk(unknown)])

    def _judged_checks(self, pairs: list[Pair]) -> Iterator[tuple[Pair, Judge]]:
        """Each check that asks the judge's model, alone on its case."""
        for case, answer in pairs:
            for alone in (msgspec.structs.replace(case, checks=[written]) for written in case.checks):
                with suppress(InputError):
                    (check,) = checks_of(alone, self._defined)
                    if kind_of(check.id) == "judge" and check.id != SIMILAR:
                        yield (alone, answer), cast(Judge, self._trials.of(check, alone).measure)


def models_asked(spec: ScorerSpec) -> list[bool]:
    """For each model that the checks ask, whether it is the embedding model."""
    return sorted({id == SIMILAR for id in _used(spec)[1].values() if kind_of(id) == "judge"})


def _can_hang(id: str) -> bool:
    kind = kind_of(id)
    return not kind or registered()[kind][id].can_hang


def _used(spec: ScorerSpec) -> tuple[Defined, dict[str, str]]:
    """The benchmark's own checks, and what each id in the dataset stands for."""
    options = take_options(given_to(checks, spec.options), CHECKS, checks)[0]
    defined, ids = options.get("define") or {}, {}
    for name in options.get("uses") or ():
        with suppress(InputError):  # it is refused later, with its case's place
            ids[name] = used_id(name, defined)
    return defined, ids


def _made(judge: Judge, pairs: list[Pair]) -> Iterable[Example]:
    return judge.from_answers(pairs) if judge.from_answers else ()


def _as_checks(check: dict[str, Any], examples: Iterable[Example]) -> Iterator[Example]:
    """As cases whose one check is their judge."""
    for example in examples:
        yield msgspec.structs.replace(example, case=msgspec.structs.replace(example.case, checks=[check]))


def _mixed(examples: Iterable[Iterable[Example]]) -> Iterator[Example]:
    return (example for turn in zip_longest(*examples) for example in turn if example)


def _has_checks(case: Case) -> None:
    if not case.checks:
        raise NotApplicableError("it has no `checks`.")
