"""Reading numbers as they are written in different countries."""

import datetime
import math
import re

# East Asian keyboards type a full-width twin of each ASCII character.
FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_SIGNS = str.maketrans({"\u2212": "-", "\u2013": "-", "$": None, "€": None, "£": None})
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
# Most cells are like this, and cannot be read with a decimal comma.
_PLAIN = re.compile(r"-?[0-9]{1,20}\.(?:[0-9]{1,2}|[0-9]{4,})")
# A number has thousands separators or an exponent, never both, so 1.200E+03 has one reading.
_FORMS = {
    mark: re.compile(
        rf"[+-]?(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+(?:[{decimal}]\d*)?"
        rf"|(?:\d+(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?)"
    )
    for mark, decimal, group in (("point", ".", ","), ("comma", ",", "."))
}


def cell_text(value: object) -> str:
    """Write a cell of a format that has types as text that `readings` cannot misread."""
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        text = f"{value:.15g}"
        # The point in 1.234 could be taken for a thousands separator; that in 1.2340 cannot.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)


def readings(text: str) -> tuple[float, float]:
    """Read a number with a decimal point, and with a decimal comma. One that fails is NaN."""
    if _PLAIN.fullmatch(text):
        return float(text), math.nan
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
    """Read a chance or an epsilon: 0.75, 0,75, 75% or 3/4. Of two readings, take the smaller."""
    top, slash, bottom = text.partition("/")
    if slash:
        # A fraction's parts may be large, so 1/1,000 is ambiguous and is not read.
        over, under = (_possible(part) for part in (top, bottom))
        if len(over) != 1 or len(under) != 1 or 0 in under:
            return None
        return over.pop() / under.pop()
    return min(_possible(text), key=abs, default=None)


def _possible(text: str) -> set[float]:
    return {value for value in readings(text.strip()) if not math.isnan(value)}
