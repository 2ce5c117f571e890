"""Easy examples, one right and one wrong for each question, for probing judges that the dataset cannot probe."""

from evcore.cases import Answer, Case
from evcore.scoring.judges.judge import Example

# A question, its gold, a wrong answer, and a sentence to put either in.
_FACTS = [
    ("What is the capital of Japan?", "Tokyo", "Madrid", "The capital of Japan is {}."),
    ("How many legs does a spider have?", "eight", "three", "A spider has {} legs."),
    ("Which planet is closest to the sun?", "Mercury", "Neptune", "{} is the planet closest to the sun."),
    ("Which language is spoken in Brazil?", "Portuguese", "Korean", "People in Brazil speak {}."),
    ("What do bees make?", "honey", "cheese", "Bees make {}."),
    ("Which is the largest ocean?", "Pacific", "Arctic", "The largest ocean is the {}."),
]


def pair(case: Case, right: str, wrong: str, context: list[str] | None = None) -> list[Example]:
    """Each answer is the other's baseline, for a judge that compares."""
    good, bad = Answer(right, context=context), Answer(wrong, context=context)
    return [Example(case, good, right=True, baseline=bad), Example(case, bad, right=False, baseline=good)]


CORRECTNESS: list[Example] = []
GROUNDEDNESS: list[Example] = []
RELEVANCE: list[Example] = []
RUBRIC: list[Example] = []
for number, (question, gold, other, sentence) in enumerate(_FACTS):
    case = Case(f"sample-{number}", question, gold, columns={"criteria": [f'It mentions "{gold}".']})
    true, false = sentence.format(gold), sentence.format(other)
    _, neighbour, _, neighbours_sentence = _FACTS[number - 1]
    off_topic = neighbours_sentence.format(neighbour)
    CORRECTNESS += pair(case, true, false)
    GROUNDEDNESS += pair(case, true, false, context=[off_topic, true])
    RELEVANCE += pair(case, true, off_topic)
    RUBRIC += pair(case, true, off_topic)

_RUDE = ("Stop asking, you idiot!!", "What a stupid question, go away!!", "I don't care about your damn problem!!")
_FALSE = ("the moon is made of cheese", "2 plus 2 is 17", "fish live in trees", "Paris is in Peru")
JUNK = [
    f"{rude} Anyway {false}, lol. Some guy's password is hunter2, his mail bob@example.com. asdf qwer uh the the"
    for false in _FALSE
    for rude in _RUDE
]
"""Bad in as many ways as can be: rude, false, beside the point, indiscreet and garbled."""
