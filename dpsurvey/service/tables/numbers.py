"""Numbers as they are written in different countries."""

import math
import re

# East Asian keyboards type a full-width twin of each ASCII character.
FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_SIGNS = str.maketrans({"\u2212": "-", "\u2013": "-", "$": None, "€": None, "£": None})
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_FORMS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)(?:[{decimal}]\d*)?|[{decimal}]\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for mark, decimal, group in (("point", ".", ","), ("comma", ",", "."))
}


def readings(text: str) -> tuple[float, float]:
    """The value if the decimal mark is a point, and if it is a comma; NaN where it cannot be."""
    if text.isdecimal():
        value = float(text)
        return (value, value) if value < math.inf else (math.nan, math.nan)
    text = text.translate(FULL_WIDTH).translate(_SIGNS).removeprefix("'")
    text = _SPACED_THOUSANDS.sub("", text).strip()
    scale = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").rstrip()
    point = comma = math.nan
    if _FORMS["point"].fullmatch(text):
        point = float(text.replace(",", "")) / scale
    if _FORMS["comma"].fullmatch(text):
        comma = float(text.replace(".", "").replace(",", ".")) / scale
    return (math.nan, math.nan) if math.isinf(point) or math.isinf(comma) else (point, comma)


def small_number(text: str) -> float | None:
    """A chance or an epsilon: 0.75, 0,75, 75% or 3/4. Being under 1,000, it is never ambiguous."""
    top, slash, bottom = text.partition("/")
    parts = [readings(part.strip()) for part in ((top, bottom) if slash else (top, "1"))]
    over, under = (
        min((value for value in part if not math.isnan(value)), key=abs, default=None)
        for part in parts
    )
    return over / under if over is not None and under else None
