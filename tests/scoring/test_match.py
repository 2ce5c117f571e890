import pytest
from hypothesis import given
from hypothesis import strategies as st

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
    ("-5", "温度是-5度"), ("5", "pages 3-5"), ("8", "A spider has eight legs."), ("121", "one hundred and twenty-one"),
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
    ("Paris", "Parisian"), ("cat", "concatenate"), ("no", "I know"), ("can", "I can't"), ("café", "cafe"),
    ("42 km", "3.42 km"), ("42 km", "-42 km"), ("1.2.3", "1.2.3.4"), ("राम", "रामायण"), ("ป", "ป่า"),
    ("A", "The answer is B, a good one."), ("A", "A hard question."), ("I", "I don't know."), ("C", "Use C++"),
    ("16", "Janet has **16 eggs**. After using 7 she sells the rest, earning $18."),
    ("1", "I'm sorry, I can't answer that one."), ("1", "That's a tough one! I don't know."), ("1", "One cannot say."),
    ("2", "The answer is √2"), ("2", "The answer is sqrt(2)"), ("2", "It is 2√3."), ("2", "About 2π"), ("2", "π/2"),
    ("42", "The answer is 42. Wait, no: it is 43."), ("70", "$70k"), ("A", "Answer: A, B and C"),
    ("Yes", "No. Some would say yes, but they are wrong."), ("no", "Yes, there is no doubt."),
    ("True", "False. It is not true."), ("true", "**Answer:** No, that is not true."), ("yes", "Yes. Wait, no."),
]  # fmt: skip


@pytest.mark.parametrize(("gold", "reply"), RIGHT)
def test_right(score, gold, reply):
    assert score("match", gold, reply).value == 1


@pytest.mark.parametrize(("gold", "reply"), WRONG)
def test_wrong(score, gold, reply):
    result = score("match", gold, reply)
    assert result.value == 0
    assert result.reason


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
