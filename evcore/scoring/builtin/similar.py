"""Nearness in meaning, by an embedding model."""

import math
from dataclasses import dataclass
from operator import mul
from typing import Any, Literal

from evcore.backends.chat import Chat, Request
from evcore.backends.transcript import Transcript
from evcore.cases import Answer, Case, Score
from evcore.errors import CallError
from evcore.scoring.judges.judge import Judge, output_of
from evcore.scoring.judges.samples import pair
from evcore.scoring.registry import judge
from evcore.text.contradictions import contradiction

Against = Literal["gold", "baseline", "either"]

_SENTENCES = [
    "Your parcel left our warehouse this morning and arrives on Friday.",
    "Whisk three eggs with sugar until pale, then fold in flour.",
    "Jupiter has dozens of moons, four large enough for binoculars.",
    "To reset a password, open Settings and choose Security.",
]


@dataclass(frozen=True, kw_only=True)
class Similar(Judge):
    against: Against
    facts: bool

    async def grade(self, case: Case, answer: Answer, chat: Chat, baseline: Answer | None = None) -> Score:
        golds = [] if self.against == "baseline" else [gold.strip() for gold in case.golds if gold.strip()]
        if not golds and (self.against == "gold" or baseline is None or baseline.error):
            return Score(None, "there is no answer to compare it with.", applies=False)
        text, others = output_of(answer).strip(), golds or [output_of(baseline or answer).strip()]
        if text in others:
            return Score(1.0, "The texts are the same.")
        if not (text and all(others)):
            return Score(0.0, "The baseline's answer is empty." if text else "The answer is empty.")
        clashes = [contradiction(other, text, case.input) if self.facts else None for other in others]
        whose = "the gold" if golds else "the baseline’s answer"
        if all(clashes):
            return Score(0.0, f"It contradicts {whose}: {clashes[0]}.")
        others = [other for other, clash in zip(others, clashes, strict=True) if not clash]
        transcript = Transcript(chat, "judge")
        try:
            own, *theirs = [await self._direction(each, transcript) for each in (text, *others)]
            if any(len(other) != len(own) for other in theirs):
                raise CallError("its vectors differ in length")
        except CallError as error:
            return Score(None, f"The embedding failed: {error}", steps=transcript.steps)
        cosine = round(max(math.fsum(map(mul, own, other)) for other in theirs), 6)
        # The baseline is at 1 from itself, so every rewording would count as a loss.
        value = 1.0 if not golds and cosine >= self.pass_mark else min(max(cosine, 0.0), 1.0)
        reason = f"The cosine with {whose} is {cosine:.3f}."
        return Score(value, reason, details={"cosine": cosine}, steps=transcript.steps)

    async def _direction(self, text: str, transcript: Transcript) -> list[float]:
        """One text a call, so that a gold or a baseline's answer is remembered from run to run."""
        reply = await transcript.ask(Request([{"role": "user", "content": text}], embed=True), self.name)
        if not 0 < (length := math.hypot(*reply.embedding)) < math.inf:
            raise CallError("it gave no vector. Name an embedding model with --embedder")
        return [part / length for part in reply.embedding]


@judge("similar")
def _similar(*, against: Against = "gold", facts: bool = True) -> dict[str, Any]:
    """The cosine of the reply and the gold or, without a gold, the baseline's answer; 0 where it contradicts that."""
    examples = []
    for number, sentence in enumerate(_SENTENCES):
        right, wrong = pair(Case(f"sample-{number}", "", sentence), sentence.rstrip("."), _SENTENCES[number - 1])
        right.baseline = wrong.baseline = Answer(sentence)
        examples += [right, wrong]
    return {
        "kind": Similar,
        "scale": (0, 1),
        "pass_mark": 0.6,
        "against": against,
        "facts": facts,
        "embeds": True,
        "needs_expected": against == "gold",
        "reads_baseline": against != "gold",
        "needs_baseline": against == "baseline",
        "examples": examples,
        "advice": "Name an embedding model with --embedder, or raise `pass_mark` if it finds all texts alike.",
    }
