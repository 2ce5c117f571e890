"""The `lookup` tool: keyword search (BM25) over the paragraphs of a folder of documents."""

import heapq
import math
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple, Self

from evcore.candidates.agent.text import IDEOGRAPHS
from evcore.datasets.text import MB, read_text
from evcore.errors import InputError

_WORD = re.compile(rf"[{IDEOGRAPHS}]|[^\W{IDEOGRAPHS}]+")
_HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)
_MAX_DOCUMENT = 50 * MB
_MOST_PASSAGES = 3
_RIVAL_SHARE = 0.75
"""A passage comes with the best one only if it scores this share of it: weak ones lead small models astray."""


class Passage(NamedTuple):
    source: str
    heading: str
    text: str


class Found(list[Passage]):
    def __str__(self) -> str:
        return "\n".join(passage.text for passage in self) or "The documents say nothing about that."


class Documents:
    def __init__(self, passages: list[Passage]) -> None:
        self.passages = passages
        counts = [Counter(_words(f"{passage.heading} {passage.text}")) for passage in passages]
        mean_length = sum(words.total() for words in counts) / len(counts) or 1
        self.weights: dict[str, dict[int, float]] = {}
        for index, words in enumerate(counts):
            damping = 1.2 * (0.25 + 0.75 * words.total() / mean_length)
            for word, count in words.items():
                self.weights.setdefault(word, {})[index] = count / (count + damping)

    @classmethod
    def load(cls, folder: Path) -> Self:
        paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".md", ".txt") and path.is_file())
        passages = [passage for path in paths for passage in _passages(path, folder)]
        if not passages:
            raise InputError(f"The lookup tool has nothing to search: {folder} holds no .md or .txt file with text.")
        return cls(passages)

    def lookup(self, query: str) -> Found:
        """Searches the documents for the words given."""
        scores: dict[int, float] = defaultdict(float)
        for word in dict.fromkeys(_words(query)):
            weights = self.weights.get(word, {})
            rarity = math.log((len(self.passages) + 1) / (len(weights) + 0.5))
            for index, weight in weights.items():
                scores[index] += rarity * weight
        best = heapq.nlargest(_MOST_PASSAGES, scores, key=scores.__getitem__)
        return Found(self.passages[index] for index in best if scores[index] >= _RIVAL_SHARE * scores[best[0]])


def _passages(path: Path, folder: Path) -> list[Passage]:
    passages, source, heading = [], path.relative_to(folder).as_posix(), ""
    for block in re.split(r"\n[ \t]*\n", read_text(path, _MAX_DOCUMENT)):
        heading = " ".join(_HEADING.findall(block)) or heading
        if paragraph := " ".join(_HEADING.sub("", block).split()):
            passages.append(Passage(source, heading, paragraph))
    return passages


def _words(text: str) -> list[str]:
    return [word.removesuffix("s") for word in _WORD.findall(text.casefold())]
