"""Reading numbers as people and models write them."""

import re
from fractions import Fraction

from evcore.cases import Record
from evcore.text.languages import has_decimal_comma, scale_words
from evcore.text.words import visible

SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12, "lakh": 5, "crore": 7}
SCALES |= {"万": 4, "萬": 4, "亿": 8, "億": 8, "만": 4, "억": 8}
_MONEY_SCALES = {"k": 3, "m": 6, "b": 9, "bn": 9}  # without a currency, 300K and 5m are measures
_UNITS = "st|nd|rd|th|[kcm]?m|[km]?g|kgs|m?l|m?s|h|hrs?|mins?|yrs?|ft|in|mi|lbs?|oz|[km]ph"
_UNITS += "|[kmgt]b|[kmg]?hz|k?wh?|v|k?cal|[ap]m|usd|eur|gbp"
_LETTER = r"a-z\u00df-\u00f6\u00f8-\u052f"
_CURRENCY = "$€£¥₹₩฿₽"

NUMBER = re.compile(
    rf"""(?=[-\d.nm{_CURRENCY}])
    (?P<minus>(?<![{_LETTER}\d)%-])-|(?<![\d)]\ )\b(?:negative|minus)\ )?(?P<money>[{_CURRENCY}])?
    (?<![{_LETTER}\d^])(?<!\d[.:/])(?<!\^-)(?<![a-z]_)
    (?>(?P<plain>\d{{1,400}}+(?:\.\d{{1,400}}+)?+(?![.,/\ ']\ ?\d|\ /)|(?<!\.)\.\d{{1,400}})
      | (?:(?P<whole>\d{{1,9}})\ )?(?P<over>\d{{1,30}})\ ?/\ ?(?P<under>\d{{1,30}})(?!\.?\d|,\d)
      | (?P<grouped>(?!0)\d{{1,3}}(?:(?:,\d\d){{0,9}}(?:,\d{{3}}){{1,30}}|(?:[\ ']\d{{3}}){{1,30}})(?!\d)
                    (?:\.\d{{1,99}})?)
      | (?<!\d,)(?P<european>(?:\d{{1,3}}(?:\.\d{{3}}){{1,30}}|\d{{1,30}}),\d{{1,9}}|\d{{1,3}}(?:\.\d{{3}}){{2,30}})
        (?!,?\d)
      | (?P<listed>\d{{1,400}}(?:\.\d{{1,400}})?))
    (?:(?:e|\ ?[x×*·]\ ?10\^)(?P<tens>[-+]?\d{{1,3}})|\^(?P<power>-?\d{{1,2}}))?+
    (?:\ ?(?P<scale>{"|".join(SCALES)})(?![a-z])|(?(money)(?P<short>k|m|bn?)(?![\w$])|(?!)))?+
    (?P<percent>\ ?(?:%|per\ ?cent\b))?+
    (?=(?:{_UNITS})?(?![{_LETTER}\d]))(?![.:/]\d)""",
    re.VERBOSE,
)
_DIGIT = re.compile(r"\d")
_LONGEST_SIGN = len("negative $.")
_THOUSANDS_POINT = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:\.\d{3})+(?!\.?\d)")
_DECIMAL_COMMA = re.compile(r"(?<![\d,])(\d+),(?=\d+(?![\d]|[.,]\d))")
_DIGIT_AND_WORD = re.compile(r"(?<=\d) ?([^\W\d_]+(?: millones)?)")
_ROOT_BEFORE = re.compile(r"(?:(?:√|sqrt|root of)[ ({]{0,2}(?:[\d.]+[)}]{1,2}/)?|(?:π|\bpi)/)\Z")
_ROOT_AFTER = re.compile(r"(?: ?[-+*/×·])? ?\\?(?:√|sqrt|π|pi\b)")
_RAISED_OR_VULGAR = re.compile("[⁻⁰¹²³⁴-⁹]+|[¼-¾⅐-⅞]")
_FOOTNOTE = re.compile(r"(?:(?<=\b[Ii]n [12]\d{3})|(?<=\d, [12]\d{3}))[⁰¹²³⁴-⁹]+")  # of a date, and no power
_LATEX = [
    (re.compile(pattern), plain)
    for pattern, plain in {
        r"\{,\}|,\\!|(?<=\d)\\,(?=\d{3})": ",",
        r"\\(?:text\w*|math\w+|mbox)\{([^{}]*)\}": r"\1",
        r"(-?)\\[dtc]?frac\{(-?)(\d+)\}\{(\d+)\}": r" \1\2\3/\4",
        r"\\[dtc]?frac(\d)(\d)": r" \1/\2",
        r"\^\{(-?\d+)\}": r"^\1",
        r"\\(?:times|cdot)": "×",
        r"\\approx": "=",
        r"\\([$%])": r"\1",
        r"\\[,;! ()\[\]]|\^\{?\\circ\}?": " ",
        r"(?<=\d)  +(?=\d+/)": " ",
    }.items()
]
_SIGNS = dict(zip("−–⁄≈٫٬٪’", "--/=.,%'", strict=True))
_SIGN = re.compile(f"[{''.join(_SIGNS)}]")


class Number(Record):
    value: Fraction | int
    percent: bool
    found: re.Match[str]

    @property
    def text(self) -> str:
        return self.found[0]

    @property
    def irrational(self) -> bool:
        """Whether it is only a part of a value, as 2 is of √2 or 2π."""
        text, (start, end) = self.found.string, self.found.span()
        return bool(_ROOT_AFTER.match(text, end) or _ROOT_BEFORE.search(text, start - 12, start))

    def equals(self, other: "Number", tolerance: float = 0, factor: Fraction | int = 1) -> bool:
        """50% equals both 50 and 0.5, because a gold often leaves the sign out."""
        if _close(self.value * factor, other.value, tolerance):
            return True
        return self.percent != other.percent and _close(self._share, other._share, tolerance)

    @property
    def _share(self) -> Fraction | int:
        return Fraction(self.value, 100) if self.percent else self.value


def tidy(text: str) -> str:
    """The text as the other functions here want it: in lower case, with LaTeX and Unicode numbers spelled plainly."""
    if not text.isascii():
        text = _RAISED_OR_VULGAR.sub(
            lambda found: (" " if "¼" <= found[0] <= "¾" or found[0] >= "⅐" else "^") + found[0],
            _FOOTNOTE.sub("", text),
        )
        text = _SIGN.sub(lambda found: _SIGNS[found[0]], visible(text.replace("，", ", ")))
    if "\\" in text or "{" in text:
        for pattern, plain in _LATEX:
            text = pattern.sub(plain, text)
    return text.lower()


def in_english(text: str, language: str) -> str:
    """A tidy text with its numbers as English writes them: "4.800" and "2,5 millionen" become 4800 and 2.5e6."""
    if language == "en":
        return text
    if has_decimal_comma(language):
        text = _THOUSANDS_POINT.sub(lambda found: found[0].replace(".", ""), text)
        if language != "es":  # much of Latin America writes 1,500
            text = _DECIMAL_COMMA.sub(r"\1.", text)
    scales = scale_words(language)
    return _DIGIT_AND_WORD.sub(lambda found: f"e{scales[found[1]]}" if found[1] in scales else found[0], text)


def numbers_in(text: str) -> list[Number]:
    numbers, at = [], 0
    # Skipping to the next digit is far quicker than trying the whole pattern at each letter.
    while (digit := _DIGIT.search(text, at)) and (found := NUMBER.search(text, max(at, digit.start() - _LONGEST_SIGN))):
        numbers.append(read(found))
        at = found.end()
    return list(filter(None, numbers))


def read(found: re.Match[str]) -> Number | None:
    """The value of a match of NUMBER. A division by zero has none."""
    if found[0].isdecimal():
        return Number(int(found[0]), False, found)
    value: Fraction | int
    try:
        if found["over"]:
            value = int(found["whole"] or 0) + Fraction(int(found["over"]), int(found["under"]))
        else:
            digits = found["plain"] or found["listed"] or re.sub("[, ']", "", found["grouped"] or "")
            digits = digits or found["european"].replace(".", "").replace(",", ".")
            value = Fraction(digits) if "." in digits else int(digits)
        if found["power"]:
            value = Fraction(value) ** int(found["power"])
    except ZeroDivisionError:
        return None
    if tens := int(found["tens"] or 0) + SCALES.get(found["scale"], 0) + _MONEY_SCALES.get(found["short"], 0):
        value *= Fraction(10) ** tens
    return Number(-value if found["minus"] else value, bool(found["percent"]), found)


def _close(first: Fraction | int, second: Fraction | int, tolerance: float) -> bool:
    if first == second:
        return True
    if type(first) is type(second) is int:
        return abs(first - second) <= tolerance
    rounding = min(abs(Fraction(second)) / 10**14, Fraction(1, 10**6))  # 0.30000000000000004 is a calculator's 0.3
    return abs(Fraction(first - second)) <= Fraction(str(tolerance)) + rounding
