from collections import Counter
from zlib import crc32

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evcore import Case
from evcore.benchmark import ScorerSpec
from evcore.datasets.cases import cases_from_rows
from evcore.errors import InputError
from evcore.scoring.scorers import build_scorer
from evcore.text import golds

RIGHT = [
    ("42", "It is 42!"), ("42", "(42)."), ("42", "**42**"), ("42", "_42_"), ("42", "42km"), ("42", "42.0"),
    ("42", "the 42nd"), ("42", "42 m²"), ("42", "42 cm^2"), ("42", "So...42"), ("42", "４２"), ("42", "๔๒ บาท"),
    ("1234567", "1,234,567 people"), ("1,000", "1000"), ("123456", "₹1,23,456"), ("1000", "1 000 €"),
    ("1000", r"$\boxed{1{,}000}$"), ("1234.5", "1.234,50 €"), ("3.14", "Es sind 3,14."), ("3", "1,2,3"),
    ("18", "$18.00"), ("$18", "18 dollars"), ("18", r"\$18"), ("1500000", "1.5 million"), ("30000", "3万"),
    ("50%", "50 percent"), ("50", "50%"), ("0.5", "50%"), ("50%", "0.5"), ("0.5", ".5"), ("0.5", "1/2"),
    ("1/2", r"\frac{2}{4}"), ("1.5", "1½ cups"), ("1.5", r"1\frac{1}{2}"), ("-0.5", r"-\dfrac{1}{2}"),
    ("0.3", "0.30000000000000004"), ("1500", "1.5e3"), ("0.0015", r"1.5 \times 10^{-3}"), ("5", "$5/hour"),
    ("-5", "It is -5."), ("-5", "−5 °C"), ("-5", "-$5"), ("-5", "$-5"), ("-5", "negative 5"), ("5", "- 5"),
    ("-5", "温度是-5度"), ("8", "A spider has eight legs."), ("121", "one hundred and twenty-one"),
    ("42", "6 * 7 = 42\n#### 42\nChecked in 2 ways."), ("18", "#### Step 1\nShe earns 18."),
    ("18", "#### 1. Eggs\nShe earns 18."), ("42", r"So $\boxed{42}$, after 3 steps."), ("42", r"\boxed{x = 42}"),
    ("42", r"\boxed{41} No: \boxed{42 \text{ cm}^2}"), ("42", "The answer is 42. It took 3 steps."),
    ("42", "The answer is 42, because x = 7."), ("42", "The answer is 42 (6 x 7 = 42), in 2 steps"),
    ("42", "The answer is 6 × 7 = 42."), ("42", "**Answer:** 42\n\nSee page 3."), ("42", "Answer: 41\nNo. Answer: 42"),
    ("42", "### Final Answer\n\n**42**\n\nWith 3 more, the answer is 45."), ("42", "<answer>42</answer> 7"),
    ("42", '{"answer": 42, "confidence": 0.9}'), ("42", "The answer is about $42 for 3 days."),
    ("18", "Answer: She has 16 eggs. 16 - 7 = 9, and 9 * 2 = 18."), ("18", "Answer:\n1. She has 9.\n2. She gets 18."),
    ("18", "She makes **$18** a day from 9 eggs."), ("18", "**Step 1:** she has 9, so she earns 18."),
    ("18", "She has **9** eggs, and 9 * 2 = 18."), ("6", "It is 6, not 5."), ("6", "The answer is not 5 but 6."),
    ("42", "答案是42个，共3步。"), ("42", "คำตอบคือ 42 จาก 3 ข้อ"), ("42", "La respuesta es 42. Son 3 pasos."),
    ("She has 9 * 2 = 18.\n#### 18", "18 dollars"), ("0", "0.0"), (["4", "four"], "Four."),
    ("Paris", "It is PARIS."), ("Paris.", "paris, of course"), ("New York", "**New**\nYork"), ("007", "Agent 007"),
    ("Straße", "STRASSE"), ("café", "cafe\u0301"), ("İstanbul", "istanbul"), ("O'Neil", "O’Neil"), ("C++", "Use C++."),
    ("北京", "首都是北京市"), ("Python", "我用Python写"), ("กรุงเทพ", "เมืองหลวงคือกรุงเทพมหานคร"), ("서울", "서울입니다"),
    ("Москва", "Это МОСКВА"), ("42 km", "About 42 km."), ("null", "It is null"), ("B", "The answer is (b)."),
    ("C", "It holds vitamin C"), (["Bombay", "Mumbai"], "Mumbai"), ("3:30", "At 3:30."),
    ("30", "Refunds take 30 days [1][2]."), ("42", "[42]"), ("42", "42\n\nExplanation: 6 times 7"),
    ("42", "Answer: The cost is $42 for 3 items.\n\nSee 5."), ("42", "Answer: Take 2 steps. Add. The total is 42."),
    ("42", "To find the final answer, multiply 6 by 7.\nThis gives 42."),
    ("72", "Natalia sold **48** clips in April and **24** in May, for a total of 72 clips."),
    ("18", "Janet has **16 eggs**. After using 7 she sells the rest, earning $18."),
    ("72", "She sold **72** clips (48 in April, 24 in May)."), ("72", "She sold **72** in all: 48 first and 24 later."),
    ("18", "She makes **$18**.\n\nLet me know if you'd like 2 more examples!"), ("42", "**42**\n\nThat is 6 times 7."),
    ("1", "One."), ("1", "That leaves one."), ("1", "A cyclops has one eye."), ("100", "It is the full one hundred."),
    ("43", "The answer is 42. Wait, no: it is 43."), ("43", r"\boxed{42} Actually, it's 43."),
    ("42", "The answer is 42. Wait, let me check in 3 steps."), ("42", "The answer is 42. The wrong answer is 43."),
    ("42", "42\nConfidence: 95%"), ("42", "It is 42, and I'm 90% sure."), ("70000", "$70k"), ("1500000", "€1.5M"),
    ("5", "5m"), ("5", "$5m$"), ("12", "The answer is √144 = 12."), ("Yes", "Yes, there is no doubt."),
    ("no", "No. Some would say yes."), ("yes", "No doubt: yes."), ("no", "Yes. Wait, actually no."),
    (["café", "thé"], r'["caf\u00e9", "th\u00e9"]'),
]  # fmt: skip
WRONG = [
    ("5", "The answer is 25"), ("-5", "5"), ("5", "-5"), ("3.14", "33.14"), ("42", "42abc"), ("4", "42abc"),
    ("2", "H2O"), ("42", "42.5"), ("234", "1,234"), ("14", "3,14"), ("2", "1/2"), ("5", "5 million"), ("52", "5²"),
    ("50%", "0.5%"), ("1/3", "0.33"), ("30", "3:30"), ("3", "version 1.2.3"), ("1", "No one knows."), ("0", "1/0"),
    ("12345678901234567890", "12345678901234567891"), ("42", "42 or perhaps 43"), ("5", "The answer is 5 or 6."),
    ("5", "The answer is not 5."), ("3", "The answer is 42. It took 3 steps."), ("3", r"\boxed{2\sqrt{3}}"),
    ("2", r"\boxed{2\pi}"), ("3", r"\boxed{\text{none}} in 3 steps"), ("42", ""), ("-19", "COVID-19"), ("007", "7"),
    ("Paris", "Parisian"), ("cat", "concatenate"), ("no", "I know"), ("can", "I can't"),
    ("42 km", "3.42 km"), ("42 km", "-42 km"), ("1.2.3", "1.2.3.4"), ("राम", "रामायण"), ("ป", "ป่า"),
    ("A", "The answer is B, a good one."), ("A", "A hard question."), ("I", "I don't know."), ("C", "Use C++"),
    ("16", "Janet has **16 eggs**. After using 7 she sells the rest, earning $18."),
    ("1", "I'm sorry, I can't answer that one."), ("1", "That's a tough one! I don't know."), ("1", "One cannot say."),
    ("2", "The answer is √2"), ("2", "The answer is sqrt(2)"), ("2", "It is 2√3."), ("2", "About 2π"), ("2", "π/2"),
    ("42", "The answer is 42. Wait, no: it is 43."), ("70", "$70k"), ("A", "Answer: A, B and C"),
    ("Yes", "No. Some would say yes, but they are wrong."), ("no", "Yes, there is no doubt."),
    ("True", "False. It is not true."), ("true", "**Answer:** No, that is not true."), ("yes", "Yes. Wait, no."),
]  # fmt: skip


# A question, a reply, the golds that it gives, and golds that it does not give.
ASKED = [
    # Facts among other numbers
    ("How many episodes?", "There were 10 episodes in the 2017 series.", ["10"], ["2017"]),
    ("", "There were 10 episodes in the 2017 series.", ["10"], []),
    ("How many years?", "He reigned for 56 years, from 1216 to 1272.", ["56"], ["1272", "1216"]),
    ("When did his reign end?", "He reigned for 56 years, from 1216 to 1272.", ["1272"], ["1216"]),
    ("When did the war end?", "The war began in 1939 and ended in 1945.", ["1945"], ["1939"]),
    ("How many episodes are there?", "It ran for 3 seasons. There are 30 episodes of 45 minutes.", ["30"], ["3", "45"]),
    ("How many legs has a spider?", "Spiders have eight legs, and 2 fangs.", ["8", "eight"], ["2"]),
    ("How many players are in a team?", "On 3 May 1990, rule 4 set it at 11 players.", ["11"], ["3", "1990", "4"]),
    ("What does the lamp cost?", "The 2 lamps come in 3 colours and cost $48 each.", ["48", "$48"], ["3", "€48"]),
    ("What is the highest prime below 100?", "Below 100 it is 97. The first are 2, 3 and 5.", ["97"], ["100", "5"]),
    ("It runs 36 hours and charges in 2. How many hours does it run?", "36 hours. Charging takes 2.", ["36"], ["2"]),
    ("Where did she place?", "She finished second in season 16.", ["2"], ["16"]),
    ("How many moons does Mars have?", "Jupiter has 95 moons, while Mars has 2.", ["2"], ["95"]),
    ("What is the atomic number of carbon?", "Carbon-12 has atomic number 6.", ["6"], ["12"]),
    # Working
    ("What is the root of 144?", "It is 12, since 12 × 12 = 144.", ["12"], ["144"]),
    ("How much does she earn in 4 weeks?", "She gets 5 * 6 = 30 a week. So she earns $120 in 4 weeks.", ["120"], ["4"]),
    ("She has 16 eggs and eats 7. How many are left?", "She starts with 16, eats 7 and keeps 9.", ["9"], ["16"]),
    ("How many clips?", "She sold 48 clips in April and 24 in May, a total of 72.", ["72"], ["48"]),
    ("How many eggs?", "9 eggs a day make 9 * 2 = 18.", ["18"], ["9"]),
    # Denials, guesses and bounds
    ("", "There are 15 crates rather than 12.", ["15"], ["12"]),
    ("", "It isn't 12, it's 15.", ["15"], ["12"]),
    ("", "12 is wrong. There are 15.", ["15"], ["12"]),
    ("", "I don't think the answer is 12.", [], ["12"]),
    ("", "Either 11 or 12.", [], ["11", "12"]),
    ("", "It could be 10, 11 or 12.", [], ["10", "11", "12"]),
    ("", "Somewhere between 10 and 12.", [], ["10", "12"]),
    ("", "About 10-12 days.", [], ["10", "12"]),
    ("", "The answer is more than 12.", [], ["12"]),
    ("", "It is over 12.", [], ["12"]),
    ("How many are there?", "At least 12.", [], ["12"]),
    ("How old must I be?", "You must be at least 18 years old.", ["18"], []),
    ("How many hours does it last?", "It lasts up to 36 hours.", ["36"], []),
    ("How many minutes?", "2 hours or 120 minutes.", ["120"], ["2"]),
    ("", "The capital is not Canberra; it is Sydney.", ["Sydney"], ["Canberra"]),
    ("", "It could be Sydney, Canberra or Perth.", [], ["Sydney", "Canberra", "Perth"]),
    ("", "Maybe Sydney, maybe Canberra.", [], ["Sydney", "Canberra"]),
    ("", "I don't think the capital is Canberra.", [], ["Canberra"]),
    ("", "I am not sure whether it is Canberra.", [], ["Canberra"]),
    ("", "It is Canberra, not Sydney.", ["Canberra"], ["Sydney"]),
    ("", "Canberra. Wait, no, it is Sydney.", ["Sydney"], ["Canberra"]),
    ("", "Many say Canberra, but the answer is Sydney.", ["Sydney"], ["Canberra"]),
    ("", "Es ist nicht Canberra, sondern Sydney.", ["Sydney"], ["Canberra"]),
    ("", "It is Mumbai, also known as Bombay or Bambai.", ["Mumbai", "Bombay"], []),
    ("", "It is not only Canberra.", ["Canberra"], []),
    ("", "He was found not guilty.", ["not guilty"], ["guilty"]),
    ("", "It is non-toxic.", [], ["toxic"]),
    ("What is the capital?", "Canberra is not the capital.", [], ["Canberra"]),
    ("What is the capital?", "Canberra is not the largest city, but it is the capital.", ["Canberra"], []),
    ("Which is not a mammal?", "The trout is not a mammal.", ["trout"], []),
    ("Which is larger, Sydney or Perth?", "Sydney is larger than Perth.", ["Sydney"], ["Perth"]),
    ("", "The answer is not B.", [], ["B"]),
    ("", "The answer is not (B).", [], ["B"]),
    ("", "Sydney? Perth? Canberra? I don't know.", [], ["Canberra"]),
    ("", "It's one of Sydney, Canberra and Perth.", [], ["Canberra"]),
    ("", "We cannot offer a refund.", [], ["refund"]),
    ("", "Never share your password, and don't hesitate to email us.", ["password", "email"], []),
    ("Who wrote it?", "It was not written by Bacon.", [], ["Bacon"]),
    ("", "It was before 9 November 1989.", [], ["1989-11-09"]),
    ("", "More than 5 apples.", [], ["5 apples"]),
    ("", "It is 5 apples.", [], ["5 kg"]),
    ("", "Your new bill, of Mar 3, is for a city.", ["cities"], ["news", "billing", "Mars"]),
    ("", "It is not B but C.", ["C"], ["B"]),
    # Yes and no
    ("", "Cats have no wings, but they jump well. So the answer is yes.", ["yes", "true"], ["no"]),
    ("", "I have no idea.", [], ["yes", "no"]),
    ("", "I can't say whether that is true.", [], ["true", "false"]),
    ("", "Yes and no.", [], ["yes", "no"]),
    ("", "That is not true.", ["false", "no"], ["true"]),
    ("", "Yes.", ["true", "TRUE"], ["false"]),
    ("", "No it isn't.", ["no"], ["yes"]),
    ("", "Absolutely not.", ["no"], ["yes"]),
    ("", "Nein, das stimmt nicht.", ["no"], ["yes"]),
    ("", '{"spam": false}', ["false"], ["true"]),
    ("Can cats fly?", "Cats cannot fly.", ["no"], ["yes"]),
    ("Is Paris in France?", "Paris is in France.", ["yes"], ["no"]),
    ("Is Paris in Spain?", "Paris is in France.", [], ["yes"]),
    # Units and scales
    ("What was revenue, in USD millions?", "Revenue was $2,450 million.", ["2450", "2450000000"], ["2.45"]),
    ("What was revenue, in USD millions?", "Revenue was $2.45 billion.", ["2450"], []),
    ("", "5 lb", ["5 pounds", "5"], ["5 kg"]),
    ("", "It weighs five kilograms.", ["5 kg", "5000 g"], ["5 g", "5 km"]),
    ("How many kg?", "It weighs 5 lb.", [], ["5"]),
    ("What is 5 km in metres?", "It is 5 km.", [], ["5000 m", "5000"]),
    ("", "Refunds take 5 days, and there is a 30-day limit.", ["30 days"], ["30 weeks"]),
    ("", "It boils at 100 degrees Celsius.", ["100 °C"], ["100°F"]),
    ("", "It sold for £50 million ($100 million) in 2007.", ["£50m"], ["$50m"]),
    # Other languages
    ("", "Die Antwort ist 4.800 Euro.", ["4800", "4.800"], ["4.8"]),
    ("", "Es sind 2,5 Millionen.", ["2500000"], ["2.5"]),
    ("", "Il y a 3 milliards d'habitants.", ["3000000000"], ["3"]),
    ("", "Это 1,250 кг.", ["1.25"], ["1250"]),
    ("Wie viele Tage?", "1.200", ["1200"], ["1.2"]),
    ("", "Es sind zweiundvierzig Kilogramm.", ["42", "42 kg"], ["42 lb"]),
    ("", "Hay cuarenta y dos.", ["42"], ["40"]),
    ("", "一共有四十二个。", ["42"], ["1"]),
    # Dates
    ("", "It fell on 9 November 1989.", ["1989-11-09", "November 9th, 1989", "Nov 1989", "1989"], ["1989-09-11"]),
    ("", "It fell in November 1989.", [], ["1989-11-09"]),
    ("", "Sie fiel am 3. März 1989.", ["1989-03-03", "3.3.1989"], ["1989-03-04"]),
    ("", "On 12/25/1990.", ["25 December 1990", "25/12/1990"], ["1990-12-24"]),
    ("", "It was not on November 9, 1989.", [], ["1989-11-09"]),
    ("", "We open at 3:30 p.m.", ["15:30"], ["3:30 am"]),
    # Words
    ("", "in the muscle tissues", ["Muscle tissue", "tissue of the muscle"], ["nerve tissue"]),
    ("", "Paul Bäumer", ["Paul Baumer", "Baumer, Paul"], ["Paula Baumer"]),
    ("", "Oh What a Lovely War", ["Oh! What a Lovely War"], []),
    ("", "The bridge is now closed.", ["bridge is closed"], []),
    ("", "The bridge isn't closed.", [], ["bridge is closed"]),
    ("", "The bridge is open, the road is closed.", [], ["bridge is closed"]),
    ("", "The man bites the dog.", [], ["dog bites man"]),
    ("", "John Brown and Mary Smith", [], ["John Smith"]),
    ("", "It holds vitamin C, a vitamin.", [], ["Vitamin A"]),
    ("", "It is in C minor.", [], ["A minor"]),
    ("", "Its position helps.", [], ["positive", "helpful"]),
    ("", "x = 5, y", [], ["x = -5", "x + y"]),
    ("", "It is Bull's-eye.", ["Bullseye"], []),
    ("", "Famine, War and Death", ["War, Death and Famine"], ["War, Famine, Plague and Death"]),
    ("Sort them by size.", "cat, ant, whale", [], ["ant, cat, whale"]),
    ("Which national park?", "The Cairngorms.", ["Cairngorms National Park"], []),
    ("", "Она живёт в Москве.", ["Москва"], []),
    ("", "It is the color of sulfur.", ["Colour"], []),
    ("", "King Edward VII", ["Edward the Seventh"], ["Edward VIII", "Edward I"]),
    ("", "It was in the 1960s.", ["the 1960s"], ["1960"]),
    ("What is the capital of Mexico?", "It is the city of Puebla.", [], ["Mexico City"]),
    ("Which vitamin?", "It is C.", ["Vitamin C"], []),
    ("Is it covered?", "It is covered, so do not worry.", [], ["not covered"]),
    ("", "Canberra. I hope this answer is helpful.", ["Canberra"], []),
    ("", "You get a refund. My mistake was to send the wrong parcel last week.", ["refund"], []),
    ("How do you say yes in French?", "Ja.", [], ["oui"]),
    ("Können Katzen fliegen?", "Nein, leider nicht.", ["nein"], ["ja"]),
    # Names
    ("Who was it?", "Jesse Williams", ["Jesse Wesley Williams", "Actor Jesse Williams"], ["Jesse Wesley Brown"]),
    ("Who was it?", "George H. W. Bush", ["George Bush"], ["George W. Bush"]),
    ("Who was John Adams's son?", "John Adams had no son.", [], ["John Quincy Adams"]),
    ("Where is it?", "In Paris.", ["Paris, France", "Paris (city)"], []),
    ("Where is it?", "In Paris, Texas.", [], ["Paris, France"]),
    ("", "Everest.", ["Mount Everest"], ["Everest Base Camp"]),
    ("What is the longest canal?", "The Grande.", ["Canal Grande"], []),
    ("", "Oliver Twist", ["Oliver Twist by Charles Dickens"], ["Oliver Twist, David Copperfield"]),
    ("", "A Gurkha.", ["Gurkha or Nepalese"], []),
    ("", "La Marseillaise, in Zambia and Austria", ["Marsellaise"], ["Gambia", "Australia"]),
    # Other wordings
    ("", "It was made in the U.S.", ["United States", "the United States", "US"], ["United Kingdom"]),
    ("", "Let us see. It was made in the UK.", ["United Kingdom", "U.K."], ["United States"]),
    ("", "He joined the United States Navy.", ["US Navy", "U.S. Navy"], ["US Army", "UK Navy"]),
    ("", "The Federal Bureau of Investigation.", ["FBI"], ["CIA"]),
    ("What does FBI stand for?", "The FBI is an agency.", [], ["Federal Bureau of Investigation"]),
    ("What is short for Los Angeles?", "Los Angeles is the City of Angels.", [], ["LA"]),
    ("Who wrote it?", "As an AI: J. R. R. Tolkien.", ["John Ronald Reuel Tolkien"], ["Alan Ito", "Chris Tolkien"]),
    ("", "St. Paul's, on Baker St, by Fifth Ave.", ["Saint Paul's", "Baker Street", "5th Avenue"], ["Baker Road"]),
    ("", "Prof. Lee of Acme Corp.", ["Professor Lee", "Acme Corporation"], ["Acme Limited"]),
    ("", "A gray aluminum catalog of anemia.", ["grey", "aluminium", "catalogue", "anaemia"], ["green"]),
    ("", "The traveller's favourite defence is oestrogen.", ["traveler", "favorite", "defense", "estrogen"], []),
    ("", "A poet wrote four lines.", [], ["pet", "for"]),
    ("Which country was it?", "Holland.", ["Netherlands", "the Netherlands"], ["Poland"]),
    ("Which country was it?", "It was the USA.", ["United States", "United States of America"], ["Mexico"]),
    ("Which country was it?", "It was the United States.", ["USA"], ["UAE"]),
    ("Which country was it?", "The People's Republic of China.", ["China"], ["Taiwan"]),
    ("Which country is the car from?", "It is French.", ["France"], ["Martinique"]),
    ("Which country was it?", "Poland, by the German border.", ["Poland"], ["Germany"]),
    ("What nationality was she?", "She came from Spain.", ["Spanish"], ["Portuguese"]),
    ("What is spoken in that country?", "It is Spain.", [], ["Spanish"]),
    # Named in passing
    ("What is the capital of Australia?", "The capital of Australia is Sydney. Canberra is small.", [], ["Canberra"]),
    ("Which city is the capital?", "Sydney is the capital. It lies three hours from Canberra.", [], ["Canberra"]),
    ("What is the capital?", "Many think of Canberra. The capital is Sydney.", ["Sydney"], ["Canberra"]),
    ("What is the capital?", "It's Sydney, a bigger city than Canberra.", ["Sydney"], ["Canberra"]),
    ("Who wrote Hamlet?", "Hamlet was written by Marlowe, who knew Shakespeare.", ["Marlowe"], ["Shakespeare"]),
    ("Who wrote Hamlet?", "Hamlet was printed by Nicholas Ling. Shakespeare wrote it.", ["Shakespeare"], []),
    ("Who wrote Tom Sawyer?", "Mark Twain wrote Tom Sawyer. He was born Samuel Clemens.", ["Samuel Clemens"], []),
    ("Who plays the father?", "The father is Lee Baldwin, played by Peter Hansen.", ["Peter Hansen"], []),
    ("What is the capital?", "Sure. You must be thinking of Canberra, founded in 1913.", ["Canberra"], []),
    ("What is the capital?", "Sydney is the largest city. Canberra is the seat of government.", ["Canberra"], []),
    ("Which plan has it?", "Dear Maria,\n\nWelcome! You would need Enterprise for that.", ["Enterprise"], []),
    ("Which is the largest?", "The largest is Saturn. Jupiter is the second largest.", [], ["Jupiter"]),
    ("Where is the Louvre?", "The Louvre is in Paris. It is the pride of France.", ["France"], []),
    ("Which country has the Louvre?", "Paris has the Louvre. That is in France.", ["France"], []),
    # Objects
    ("", 'Here: {"b": [1, 2.0],\n "a": true}', ['{"a":true,"b":[1,2]}'], ['{"a":1,"b":[1,2]}', '{"a":true,"b":[2,1]}']),
]  # fmt: skip


@pytest.mark.parametrize(("question", "reply", "given", "not_given"), ASKED)
def test_the_reply_is_read_with_its_question(score_all, question, reply, given, not_given):
    tried = [*given, *not_given]
    scores = score_all("match", [(Case("1", question, gold), reply) for gold in tried])
    assert [gold for gold, each in zip(tried, scores, strict=True) if each.value] == given
    assert all(each.value or each.reason for each in scores)


@pytest.mark.parametrize(("gold", "reply"), RIGHT)
def test_right(score, gold, reply):
    assert score("match", gold, reply).value == 1


@pytest.mark.parametrize(("gold", "reply"), WRONG)
def test_wrong(score, gold, reply):
    result = score("match", gold, reply)
    assert result.value == 0
    assert result.reason


@pytest.mark.parametrize(
    ("gold", "reply", "reason"),
    [
        ("10", "It has 12 episodes in all.", 'the reply\'s answer is 12: "it has 12 episodes in all."'),
        ("12", "It is more than 12.", 'the reply gives only a bound: "it is more than 12."'),
        ("Oslo", "It is not Oslo.", 'the reply does not stand by it: "it is not oslo."'),
        ("Oslo", "Bergen", 'the reply lacks "Oslo"'),
        ("yes", "No.", "the reply says no"),
        ('{"a": {"b": 1}}', '{"a": {"b": 2}}', "the reply's JSON has 2 for a.b"),
    ],
)
def test_a_zero_says_why(score, gold, reply, reason):
    assert score("match", gold, reply).reason == reason


def test_several_guesses_count_where_each_is_a_gold(score):
    assert score("match", ["Mumbai", "Bombay"], "Mumbai or Bombay.").value == 1


@pytest.mark.parametrize(
    ("gold", "reply"), [("Muscle tissue", "muscle tissues"), ("Baumer", "Bäumer"), ("1989-11-09", "9 November 1989")]
)
def test_strict_wants_the_words_as_they_are_written(score, gold, reply):
    assert [score("match", gold, reply, strict=strict).value for strict in (False, True)] == [1, 0]


@pytest.mark.parametrize(("other", "month"), [("25/12/1990", "November"), ("12/25/1990", "September")])
def test_a_date_is_read_as_its_column_shows(score_all, other, month):
    case, _ = cases_from_rows([{"input": "When?", "expected": "09/11/1989"}, {"input": "And?", "expected": other}])
    scores = score_all("match", [(case, "On 9 November 1989."), (case, "On 11 September 1989.")])
    assert [each.value for each in scores] == [month == "November", month == "September"]


@pytest.mark.parametrize("others", [[], ["25/12/1990", "12/25/1990"]])
def test_a_date_that_its_column_does_not_explain_is_refused(others):
    case, *_ = cases_from_rows(
        [{"input": f"When {at}?", "expected": gold} for at, gold in enumerate(["09/11/1989", *others])]
    )
    with pytest.raises(InputError, match="day or its month first"):
        build_scorer(ScorerSpec(id="match")).check(case)
    build_scorer(ScorerSpec(id="match", strict=True)).check(case)


def test_a_glance_and_the_full_reading_agree(monkeypatch):
    rows = [([gold] if isinstance(gold, str) else gold, reply, "") for gold, reply in RIGHT + WRONG]
    rows += [([gold], reply, question) for question, reply, given, others in ASKED for gold in given + others]
    bare = ("The sum is 1200.", "That makes $12.", "The total is 1989")
    rows += [([gold], reply, question) for question, *_ in ASKED for reply in bare for gold in ("12", "1200", "1989")]
    quick = [golds.mismatch(*row) is None for row in rows]
    monkeypatch.setattr(golds, "closing_integer", lambda reply: None)
    assert [golds.mismatch(*row) is None for row in rows] == quick


def test_tolerance(score):
    assert score("match", "1/3", "0.33", tolerance=0.01).value == 1
    assert score("match", "1/3", "0.3", tolerance=0.01).value == 0


@given(
    st.decimals(-(10**12), 10**12, places=2),
    st.sampled_from(["{}", "{:,}"]),
    st.sampled_from(["So it is {}.", "The answer is {}. That took 3 steps.", r"\boxed{{{}}} in 3", "**{}** for 3"]),
)
def test_a_number_is_found_however_it_is_written(score_all, value, spelling, frame):
    reply = "First, 12 + 7 = 19.\n" + frame.format(spelling.format(value))
    right, wrong = score_all("match", [(str(value), reply), (str(value + 1), reply)])
    assert (right.value, wrong.value) == (1, 0)


PIECES = [*"0123456789.,-/^%$=*{} \ne½²٣", "answer is ", r"\boxed{", r"\frac", "####", "one ", "hundred ", "万"]


@given(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=40).map("".join))
def test_any_text_is_scored(score_all, text):
    assert all(each.value in (0, 1) for each in score_all("match", [("7", text), ("x", text), (f"1{text}", "7")]))


@pytest.mark.parametrize("scorer_id", ["match", "basic::regex_parser_math_response"])
def test_agrees_with_gsm8k(score_all, published, scorer_id):
    rows = [(row["expected_answer"], each) for row in published("gsm8k_paired") for each in row["outputs"].values()]
    scores = score_all(scorer_id, [(gold, each["generated_answer"]) for gold, each in rows])
    agreed = sum(result.value == each["correct"] for result, (_, each) in zip(scores, rows, strict=True))
    assert agreed / len(rows) >= 0.998


@pytest.mark.parametrize(("source", "least"), [("TQ", 0.94), ("NQ", 0.85)])
def test_agrees_with_people(score_all, published, source, least):
    rows = [row for row in published("qa_labelled") if row["set"] == source]
    scores = score_all("match", [(Case("1", row["question"], row["answers"]), row["generated_answer"]) for row in rows])
    verdicts = [(row["label"], each.value == 1) for row, each in zip(rows, scores, strict=True)]
    held_out = [each for row, each in zip(rows, verdicts, strict=True) if crc32(row["question"].encode()) % 6 == 0]
    for part, counts in ("held out", Counter(held_out)), ("all", Counter(verdicts)):
        agreement = (counts[True, True] + counts[False, False]) / counts.total()
        passed, wrong = counts[False, True], counts[False, True] + counts[False, False]
        print(f"{source}, {part}: {agreement:.3f} of {counts.total()}; {passed} of {wrong} wrong answers passed")
    assert agreement >= least
    assert passed <= 0.05 * wrong
