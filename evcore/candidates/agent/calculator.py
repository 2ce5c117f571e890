"""The `calc` tool: exact arithmetic, bounded so that any expression is answered or refused at once."""

import ast
import math
import operator
import re
from collections.abc import Callable
from decimal import Context, Overflow
from fractions import Fraction

MAX_CHARACTERS = 500
MAX_DIGITS = 100
_EXACT_BITS = 4096
_POWER_DIGITS = 120

_SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**"})
_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?![\d,])")
# A percent sign before + or - would be read as a remainder, and give a wrong number instead of an error.
_FOREIGN = re.compile(r"[^0-9 .eE+\-*/%()]|% ?[+-]")
_NOT_ARITHMETIC = "write only numbers, brackets and + - * / // % **, where % is the remainder"
_TOO_LARGE = f"a number has more than {MAX_DIGITS} digits"


def calc(expression: str) -> str:
    """Works out arithmetic, such as (2 + 3) * 4."""
    if len(expression) > MAX_CHARACTERS:
        raise ValueError(f"the expression is longer than {MAX_CHARACTERS} characters")
    source = " ".join(expression.translate(_SIGNS).split()).rstrip("= ")
    source = _GROUPED.sub(lambda number: number[0].replace(",", ""), source)
    if _FOREIGN.search(source):
        raise ValueError(_NOT_ARITHMETIC)
    try:
        return _written(_value(ast.parse(source, mode="eval").body, source))
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(_NOT_ARITHMETIC) from error
    except ZeroDivisionError as error:
        raise ValueError("division by zero") from error
    except (OverflowError, Overflow) as error:
        raise ValueError(_TOO_LARGE) from error


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    bits = max(base.numerator.bit_length(), base.denominator.bit_length())
    if exponent.denominator == 1 and (abs(base) == 1 or bits * abs(exponent) <= _EXACT_BITS):
        return base**exponent.numerator
    if not base:
        return base ** (1 if exponent > 0 else -1)
    if base < 0 and exponent.denominator != 1:
        raise ValueError("a negative number has no real root here")
    operands = (Context(prec=_POWER_DIGITS).divide(*number.as_integer_ratio()) for number in (base, exponent))
    return Fraction(Context(prec=_POWER_DIGITS, Emax=MAX_DIGITS, Emin=-MAX_DIGITS).power(*operands))


_OPERATORS: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction | int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
}


def _value(node: ast.expr, source: str) -> Fraction:
    match node:
        case ast.Constant(value=int() | float() as number):
            # Read from the text, so that 0.1 is exact. The float shows first whether its exponent is a huge one.
            if math.isinf(number):
                raise OverflowError
            value = Fraction(source[node.col_offset : node.end_col_offset] if number else 0)
        case ast.UnaryOp(op=ast.UAdd() | ast.USub() as sign, operand=operand):
            value = _value(operand, source) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left=left, op=sign, right=right):
            value = Fraction(_OPERATORS[type(sign)](_value(left, source), _value(right, source)))
        case _:
            raise SyntaxError
    if abs(value) >= 10**MAX_DIGITS:
        raise OverflowError
    return value


def _written(value: Fraction) -> str:
    """The whole part in full, and ten more significant digits."""
    context = Context(prec=len(str(abs(int(value)))) + 10)
    number = context.divide(value.numerator, value.denominator).normalize(context)
    return format(number, "f" if number.adjusted() > -MAX_DIGITS else "e")
