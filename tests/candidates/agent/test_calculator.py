import re
import time
from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from evcore.candidates.agent.calculator import calc


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("2 + 3 * 4", "14"),
        ("0.1 + 0.2", "0.3"),
        ("1/3*3 - 1", "0"),
        ("2 / 3", "0.66666666667"),
        ("2^10", "1024"),
        ("-2**2", "-4"),
        ("9**0.5", "3"),
        ("(1 + 1e-20) ** 1e20", "2.7182818285"),
        ("1e-300 ** 1e-300", "1"),
        ("-7 // 2", "-4"),
        ("-7 % 3", "2"),
        ("1,200 × 3 ÷ 4 =", "900"),
        ("1e3", "1000"),
        ("2**200", str(2**200)),
        ("123456789012345678 + 0.5", "123456789012345678.5"),
        ("(-1) ** (10**30 + 1)", "-1"),
    ],
)
def test_results(expression, result):
    assert calc(expression) == result


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("9**9**9", "more than 100 digits"),
        ("10**99 * 10", "more than 100 digits"),
        ("1e999999999", "more than 100 digits"),
        ("9" * 400, "more than 100 digits"),
        ("1 / 0", "division by zero"),
        ("0 ** -1", "division by zero"),
        ("(-8) ** 0.5", "no real root"),
        ("1+" * 10_000 + "1", "longer than 500"),
        ("(" * 240 + "1" + ")" * 240, "only numbers"),
        ("__import__('os').getcwd()", "only numbers"),
        ("'a' * 9", "only numbers"),
        ("(1)(2)", "only numbers"),
        ("...", "only numbers"),
        ("1,5 + 1", "only numbers"),
        ("100 - 15% - 3", "only numbers"),
        ("", "only numbers"),
    ],
    ids=lambda value: value[:24],
)
def test_refusals(expression, cause):
    with pytest.raises(ValueError, match=cause):
        calc(expression)


def _joined(parts):
    (left, a), sign, (right, b) = parts
    assume(sign in "+-*" or b)
    value = a + b if sign == "+" else a - b if sign == "-" else a * b if sign == "*" else a / b
    return f"({left} {sign} {right})", value


numbers = st.decimals(-9999, 9999, places=2).map(lambda number: (str(number), Fraction(number)))
sums = st.recursive(numbers, lambda inner: st.tuples(inner, st.sampled_from("+-*/"), inner).map(_joined), max_leaves=10)


@given(sums)
def test_agrees_with_exact_arithmetic(pair):
    expression, value = pair
    assert abs(Fraction(calc(expression)) - value) <= abs(value) / 10**10


@given(st.integers(-(10**45), 10**45), st.integers(1, 10**45))
def test_whole_numbers_lose_no_digit(a, b):
    assert calc(f"{a} * {b}") == str(a * b)
    assert int(calc(f"{a} // {b}")) * b + int(calc(f"{a} % {b}")) == a


atoms = st.sampled_from(["9", "0", "0.5", "99999", "1e99", "1e-300", "1e-999999999", "(-3)", "(1/7)", "1.0000001"])
towers = st.lists(st.tuples(atoms, st.sampled_from(["**", "**-", "*", "/", "//", "%", "-"])), max_size=40).map(
    lambda links: "".join(atom + sign for atom, sign in links) + "9"
)


@given(towers | st.text("0123456789.,eE+-*/%^() ") | st.text())
def test_any_text_gives_a_number_or_a_refusal_at_once(expression):
    started = time.process_time()
    with suppress(ValueError):
        result = calc(expression)
        assert re.fullmatch(r"-?\d{1,101}(\.\d+)?(e-\d+)?", result)
    assert time.process_time() - started < 1
