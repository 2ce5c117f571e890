"""Telling whether two simple formulas are equal by working them out at a few points, without parsing them for SymPy.

It settles only what math-verify would settle the same way, and leaves to it every notation that it reads in a way of
its own, such as `1/2x` or the `m` of `5m`, and every near miss, which it may round.
"""

import re
from decimal import Context, Decimal, DivisionByZero, InvalidOperation, Overflow, Subnormal, localcontext

_LAYOUT = re.compile(
    r"\\(?:left|right)(?![a-z])|(?<=\\)[dt](?=frac)|\^\{?\\circ\}?$"
    r"|(?<!\\) +(?=[-+=<>/^()}\\])|(?<=[-+=<>/^({]) +|(?<=,) +(?!\d{3})"
)
_TOKEN = re.compile(r"\d+\.\d+|\d+|\\[a-zA-Z]+|[x-z](?=[x-z])|[a-zA-Z]+|\S")
_ASSIGNED = re.compile(r"([a-z])=(?!.*(?:\1|,))")
_BRACKETED = re.compile(r"([(\[])(.+,.+)([)\]])")
_SUM = r"-?(?:\d{0,6}[x-z]|\d{1,6})(?:[-+](?:\d{0,6}[x-z]|\d{1,6}))*"
_LINEAR = re.compile(f"{_SUM}={_SUM}")
_THOUSANDS = re.compile(r",\d{3}")
_INEXACT = re.compile(r"^(?!-?[\d.]+$).*\.", re.MULTILINE)  # a decimal inside a formula
_ROOT = re.compile(r"sqrt\{(?!\d+\})|\^(?!\d|\{-?\d+\})")  # a few points cannot tell x from the root of its square
_VARIABLES = "abiknpqrxyz"
_POINTS = [
    {letter: Decimal(f"{scale}{pow(seed, at + 2, 999983)}") for at, letter in enumerate(_VARIABLES)}
    for scale, seed in (("1.", 7919), ("-0.", 4217), ("2.", 6131))
]
_CONSTANTS = {r"\pi": Decimal("3.14159265358979323846264338327950288"), r"\infty": Decimal("Infinity")}
_FACTORS = {"(", r"\frac", r"\sqrt", r"\pi", *_VARIABLES}
# Within these bounds on size, no term is too small to show in a sum.
_EXACT = Context(prec=70, Emin=-25, Emax=25, traps=[DivisionByZero, InvalidOperation, Overflow, Subnormal])
_SAME, _APART = Decimal("1e-60"), Decimal("1e-4")
_LONGEST = 200


def equal_formulas(gold: str, given: str) -> bool | None:
    """Of LaTeX without its delimiters. None where it takes algebra to tell."""
    if max(len(gold), len(given)) > _LONGEST:
        return None
    gold, given = _LAYOUT.sub("", gold).strip(), _LAYOUT.sub("", given).strip()
    if gold == given:
        return bool(gold) or None
    unknowns = {found[1] for text in (gold, given) if (found := _ASSIGNED.match(text))}
    if len(unknowns) > 1:
        return None
    try:
        with localcontext(_EXACT):
            if _LINEAR.fullmatch(gold) and _LINEAR.fullmatch(given):
                return _same_equation(gold, given)
            gold, given = (text[2:] if _ASSIGNED.match(text) else text for text in (gold, given))
            if (first := _BRACKETED.fullmatch(gold)) and (second := _BRACKETED.fullmatch(given)):
                return _equal_lists(first, second)
            return _equal(gold, given)
    except (ArithmeticError, ValueError):
        return None


def _same_equation(gold: str, given: str) -> bool | None:
    """Linear ones are the same where one is a multiple of the other."""
    sides = [_TOKEN.findall(text.replace("=", "-(") + ")") for text in (gold, given)]
    values = [[_Reader(each, point).whole() for point in _POINTS] for each in sides]
    if any(len(set(each)) == 1 for each in values):
        return None  # its unknowns cancel
    ratios = [first / second for first, second in zip(*values, strict=True)]
    if any(_gap(ratios[0], ratio) > _SAME for ratio in ratios):
        return False
    return len(_POINTS[0].keys() & sides[0]) > 1 or None


def _equal_lists(gold: re.Match[str], given: re.Match[str]) -> bool | None:
    """Points and intervals."""
    if _THOUSANDS.search(f"{gold[2]} {given[2]}"):
        return None
    equal = [_equal(*pair) for pair in zip(gold[2].split(","), given[2].split(","), strict=True)]
    brackets = {gold[1] + gold[3], given[1] + given[3]}
    if len(brackets) == 1 and all(equal):
        return True
    if brackets != {"()"} and not (_is_interval(gold[2]) and _is_interval(given[2])):
        return None
    return False if False in equal or len(brackets) > 1 else None


def _is_interval(ends: str) -> bool:
    low, high = (_Reader(_TOKEN.findall(end), {}).whole() for end in ends.split(","))
    return low < high


def _equal(gold: str, given: str) -> bool | None:
    tokens = [_TOKEN.findall(text) for text in (gold, given)]
    varies = any(token in _POINTS[0] for each in tokens for token in each)
    for point in _POINTS if varies else _POINTS[:1]:
        first, second = (_Reader(each, point).whole() for each in tokens)
        if (gap := _gap(first, second)) > _SAME:
            return False if gap > _APART else None
    doubtful = _INEXACT.search(f"{gold}\n{given}") or (varies and (_ROOT.search(gold + given) or 1 in map(len, tokens)))
    return None if doubtful and tokens[0] != tokens[1] else True


def _gap(first: Decimal, second: Decimal) -> Decimal:
    with localcontext(Emin=-999):
        size = abs(first).max(1) if first.is_finite() else 1
        return Decimal(0) if first == second else abs(first - second) / size


class _Reader:
    """Works out a formula at one point. Raises ValueError for a notation that it does not know."""

    def __init__(self, tokens: list[str], point: dict[str, Decimal]) -> None:
        self._left, self._point = ["", *reversed(tokens)], point

    def whole(self, end: str = "") -> Decimal:
        value = self._product()
        while sign := self._take("+", "-"):
            value += self._product() if sign == "+" else -self._product()
        if self._left.pop() != end:
            raise ValueError(end)
        return value

    def _product(self) -> Decimal:
        value = self._signed()
        while operator := self._take("*", r"\cdot", r"\times", "/"):
            value = value / self._power() if operator == "/" else value * self._signed()
        return value

    def _signed(self) -> Decimal:
        if self._take("-"):
            return -self._signed()
        first, value = self._left[-1], self._power()
        while (following := self._left[-1]) in _FACTORS:
            bracketed = following == "(" and (first in self._point or self._point.keys().isdisjoint(self._left[-3:]))
            if bracketed or following == r"\frac":
                raise ValueError(following)  # it may be a mixed number, or a function
            first, value = following, value * self._power()
        return value

    def _power(self) -> Decimal:
        value = self._atom()
        if not value or not self._take("^"):
            return value
        return value ** (self._group() if self._left[-1] == "{" else self._atom())

    def _atom(self) -> Decimal:
        token = self._left.pop()
        if token == "(":
            return self.whole(")")
        if token == r"\frac":
            return self._group() / self._group()
        if token == r"\sqrt":
            return (self._atom() if self._left[-1] in set("2357") else self._group()).sqrt()
        if token[:1].isdigit() and token.isascii():
            return +Decimal(token)
        if (value := self._point.get(token) or _CONSTANTS.get(token)) is None:
            raise ValueError(token)
        return value

    def _group(self) -> Decimal:
        if not self._take("{"):
            raise ValueError(self._left[-1])
        return self.whole("}")

    def _take(self, *tokens: str) -> str:
        return self._left.pop() if self._left[-1] in tokens else ""
