"""Made-up cases for the speed scripts, as files with the columns id, input and expected."""

import csv
import json
import random
from pathlib import Path

_PLACES = ("Alder Quay", "Birch Hollow", "Cedar Point", "Dunlin Marsh")
_GOODS = ("ropes", "lamps", "barrels", "ladders", "blankets", "kettles", "shovels", "buckets")
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
_CHORES = ("swept the yard", "oiled the hinges", "mended the roof", "painted the gate", "cleared the gutters")
_PROBLEMS = {
    "A baker sells rolls for $3 each, but every third roll costs only 50% of the price. Mira buys 12 rolls. "
    "How much does she pay?": 30,
    "A tank holds 240 litres and loses 15 litres an hour. After how many hours is it a quarter full?": 12,
    "Tom is twice as old as Ann. In 6 years their ages will add up to 48. How old is Tom now?": 24,
    "A train goes 60 km an hour for 2 hours and then half as fast for 3 hours. How far does it go?": 210,
    "A shop raises the price of a $40 lamp by 25% and then lowers it by 10%. What does the lamp cost now?": 45,
    "Nine boxes hold 14 pens each. A third of the pens are red, and half of the rest are blue. How many are blue?": 42,
    "Ola reads 12 pages on Monday, and each day 4 pages more than the day before. "
    "How many has she read by Friday night?": 100,
    "A farmer has 3 times as many hens as goats. Together they have 80 legs. How many hens are there?": 24,
    "A rope of 90 m is cut so that one piece is 4 times as long as the other. How long is the longer piece?": 72,
    "Five painters paint a hall in 12 days. How many days do 3 painters need?": 20,
    "A ticket costs $8, and children pay 75% of that. What do 2 adults and 5 children pay?": 46,
    "Ben saves $15 a week and spends 20% of his savings every fourth week. How much has he after 4 weeks?": 48,
}


def word_problems():
    """SmolLM2 135M at Q4_K_M falls into a loop on two of them."""
    return _write("problems.csv", _PROBLEMS.items())


def sums(count):
    dice = random.Random(count)
    pairs = [(dice.randrange(1000, 10**6), dice.randrange(1000, 10**6)) for _ in range(count)]
    return _write(f"sums-{count}.csv", ((f"Add {a} and {b}.", a + b) for a, b in pairs))


def documents():
    """Eight questions on each of four documents of about 400 words. No two neighbours share their document."""
    dice = random.Random(0)
    stocks = {place: {good: dice.randrange(11, 99) for good in _GOODS} for place in _PLACES}
    texts = {place: _report(place, stock, dice) for place, stock in stocks.items()}
    cases = (
        (f"{texts[place]}\n\nHow many {good} does the depot hold? Answer with the number only.", stocks[place][good])
        for good in _GOODS
        for place in _PLACES
    )
    return _write("documents.csv", cases)


def answered_documents(count):
    with Path(documents()).open(newline="") as file:
        rows = [row | {"output": f"The depot holds {row['expected']} of them."} for row in csv.DictReader(file)]
    Path("answers.json").write_text(json.dumps(rows[:count]))
    return "answers.json"


def _report(place, stock, dice):
    paragraphs = (
        f"The depot holds {count} {good}. "
        + " ".join(f"On {dice.choice(_DAYS)} the crew {chore} beside the {good}." for chore in dice.sample(_CHORES, 4))
        for good, count in stock.items()
    )
    return "\n\n".join([f"{place} depot: the yearly report.", *paragraphs])


def _write(name, cases):
    with Path(name).open("w", newline="") as file:
        rows = ((f"c{number}", *case) for number, case in enumerate(cases))
        csv.writer(file).writerows([("id", "input", "expected"), *rows])
    return name
