"""Skills, read from Markdown files, and the keyword scoring that picks one."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from pydantic import StringConstraints

from evcore.benchmark import Section
from evcore.candidates.agent.text import IDEOGRAPHS, take_section
from evcore.datasets.text import MAX_YAML, read_text
from evcore.datasets.yaml_models import load_model
from evcore.errors import InputError, suggest

_FRONT_MATTER = re.compile(r"(\s*)---[ \t]*\n(.*?)^---[ \t]*$", re.MULTILINE | re.DOTALL)
_LETTER = rf"[^\W{IDEOGRAPHS}]"

Filled = Annotated[str, StringConstraints(pattern=r"\S")]


class FrontMatter(Section):
    name: Filled
    description: str = ""
    triggers: list[Filled] = []
    tools: list[str] = []
    output: Literal["text", "json"] = "text"


@dataclass(frozen=True)
class Skill:
    name: str
    description: str = ""
    triggers: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    output: Literal["text", "json"] = "text"
    instructions: str = ""
    examples: str = ""

    @cached_property
    def patterns(self) -> list[re.Pattern[str]]:
        return [_whole_words(trigger.casefold()) for trigger in self.triggers]


def load_skills(folder: Path, tools: Collection[str]) -> list[Skill]:
    """The folder's skills. One of them has no triggers, and takes what no other one does."""
    skills: dict[str, Skill] = {}
    for path in sorted(folder.glob("*.md")):
        if path.stem.lower() != "readme" and not path.name.startswith("."):
            skill = _read_skill(path, tools, taken=skills)
            skills[skill.name] = skill
    if not skills:
        raise InputError(f"No skills in {folder}. Each is a .md file with front matter.")
    fallbacks = [skill.name for skill in skills.values() if not skill.triggers]
    if len(fallbacks) > 1:
        raise InputError(f"In {folder}, {' and '.join(fallbacks)} have no triggers. Only one skill can take the rest.")
    return [*skills.values()] if fallbacks else [*skills.values(), Skill("(none)")]


def _read_skill(path: Path, tools: Collection[str], taken: Collection[str]) -> Skill:
    text = read_text(path, MAX_YAML)

    def refusal(words: str, cause: str, start: int = 0) -> InputError:
        line = text.count("\n", 0, max(text.find(words, start), 0)) + 1
        return InputError(f"{path}, line {line}: {cause}")

    head = _FRONT_MATTER.match(text)
    if not head:
        raise refusal("", "a skill starts with front matter between two lines of ---.")
    front = load_model(head[2], FrontMatter, str(path), head[1].count("\n") + 2)
    if front.name in taken:
        raise refusal("name:", f"another skill is already called '{front.name}'.")
    for tool in front.tools:
        if tool not in tools:
            raise refusal(tool, f"there is no tool '{tool}'. {suggest(tool, tools)}", text.find("tools:"))
    instructions, examples = take_section(text[head.end() :], "Examples")
    if examples and not examples.startswith("User:"):
        raise refusal(examples, "the examples must start with 'User:'.", head.end())
    triggers = tuple(dict.fromkeys(front.triggers))
    return Skill(
        front.name, front.description, triggers, tuple(front.tools), front.output, instructions.strip(), examples
    )


def route(skills: list[Skill], questions: list[str]) -> tuple[Skill, int]:
    """The skill with the most triggers in the last question that has any, and how many.

    A tie goes to the trigger that comes first, because requests tend to start with what to do.
    """
    for question in map(str.casefold, reversed(questions)):
        hits = [[hit.start() for pattern in skill.patterns if (hit := pattern.search(question))] for skill in skills]
        skill, starts = max(zip(skills, hits, strict=True), key=lambda pair: (len(pair[1]), -min(pair[1], default=0)))
        if starts:
            return skill, len(starts)
    return next(skill for skill in skills if not skill.triggers), 0


def _whole_words(trigger: str) -> re.Pattern[str]:
    # The look back comes after the literal, which lets the engine skip to it.
    literal = re.escape(trigger)
    starts_a_word = f"(?<!{_LETTER}{literal})" if re.match(_LETTER, trigger[0]) else ""
    ends_a_word = f"(?!{_LETTER})" if re.match(_LETTER, trigger[-1]) else ""
    return re.compile(literal + starts_a_word + ends_a_word)
