import pytest
from hypothesis import given
from hypothesis import strategies as st

from evcore.text.contradictions import contradiction

# A reference, replies that agree with it, and replies that contradict it.
ROWS = [
    ("Return it within 30 days.", ["You have thirty days.", "You have a month.", "You get 4 weeks. We pay in 5 days."],
     ["You have two weeks to send it back.", "Return it within 30 hours."]),
    ("It costs $50.", ["That is 50 dollars.", "It is $50, or $60 in red."], ["It costs €50.", "The price is $55."]),
    ("We open at 9am on Monday.", ["Mondays from 9:00.", "At nine on Monday."],
     ["At 9pm on Monday.", "At 9am on Friday."]),
    ("It ships on 3 March 2026.", ["On 2026-03-03.", "It ships in March."], ["It ships on March 4."]),
    ("Take one tablet twice a day.", ["Two times a day, take 1 tablet."], ["Take two tablets once a day."]),
    ("Bake it at 180 °C.", ["Bake it at 356 °F."], ["Bake it at 220 °C."]),
    ("The capital is Canberra.", ["Canberra is the capital of Australia."], ["Sydney is the capital."]),
    ("It is made in the United States.", ["It is made in the USA.", "It is American."], ["It is made in Canada."]),
    ("It was written by Jane Austen.", ["It was written by Austen in Bath."], ["It was written by Mary Shelley."]),
    ("Shipping is free.", ["Delivery is free with Prime.", "You don't pay for shipping."], ["Shipping is not free."]),
    ("You can return items.", ["You can return items. Sale items cannot be returned."], ["Items can't be returned."]),
    ("Cancel within 30 days.", ["You cannot cancel after 30 days."], ["You cannot cancel."]),
    ("Do not share your PIN.", ["Avoid sharing your PIN.", "Never share your PIN."], ["You may share your PIN."]),
    ("The room is unavailable.", ["The room is not available."], ["The room is available."]),
    ("Yes, we do.", ["Sure, we do."], ["No, sorry."]),
    ("1. Open it.\n2. Wait.", ["Step 1: Open it.\nStep 2: Sit down.\nStep 3: Wait."], []),
    ("3 * 4 = 12, and 12 + 2 = 14.", ["2 + 4 = 6, and 6 + 8 = 14."], ["3 * 4 = 12, and 12 + 3 = 15."]),
    ("Thanks for asking. Refunds take 5 days.", ["Refunds are quick. Our office moved 2 years ago."],
     ["Hello! A refund will take about 10 days. Bye."]),
    ("I opened ticket #88213 for order 4410.", ["I opened ticket #90417 for order 4410."],
     ["I opened ticket #88213 for order 4411."]),
    ("Here are 3 things to try.", ["Here are four things to try."], []),
    ("Use 12 letters, such as Blue42Horse.", ["Use 12 letters, such as Green77Tree."], ["Use 8 letters."]),
    ("It takes 1-2 weeks.", ["It takes 7 to 14 days."], ["It takes 1-2 days.", "It takes 2-3 weeks."]),
    ("Standard shipping is free.", ["It costs nothing. Express shipping is not free."],
     ["Standard shipping is not free.", "Sadly shipping is not free."]),
    ("It comes by January 12.", ["It comes no later than Jan 12th."], ["It comes by Feb 12."]),
    ("Die Frist beträgt 30 Tage.", ["Sie haben dreißig Tage."], ["Die Frist beträgt 14 Tage."]),
]  # fmt: skip


@pytest.mark.parametrize(("reference", "agreeing", "contradicting"), ROWS)
def test_only_a_changed_fact_contradicts(reference, agreeing, contradicting):
    assert [reply for reply in agreeing + contradicting if contradiction(reference, reply)] == contradicting


def test_the_reason_quotes_both():
    assert contradiction("It takes 30 days.", "It takes 14 days.") == '"14 days" in place of "30 days"'


def test_a_number_from_the_question_replaces_none():
    assert not contradiction("The limit is 30 days.", "45 days is too late.", "Can I return it after 45 days?")


TEXTS = st.lists(
    st.sampled_from([*"0159.,:=/$ \n", "not ", "May ", "The ", "U.S.", " kg", "pm", "is the "]) | st.characters()
)


@given(TEXTS.map("".join), TEXTS.map("".join))
def test_any_texts_are_compared(first, second):
    assert contradiction(first, second) != ""
    assert not contradiction(first, first)
