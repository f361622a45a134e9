"""Each language's signs, dates and direction.

A number is rounded and written in English first, and only its signs are then replaced. So it has
the same digits in every language.
"""

import unicodedata
from datetime import date
from functools import cache

from babel import Locale
from babel.dates import format_date
from babel.numbers import get_decimal_symbol, get_group_symbol
from flask_babel import get_locale

_LEFT_TO_RIGHT, _OWN_DIRECTION, _END = "\u2066", "\u2068", "\u2069"  # Unicode's isolates
_ENGLISH = Locale("en")


def _locale() -> Locale:
    return get_locale() or _ENGLISH


def is_right_to_left() -> bool:
    return _locale().text_direction == "rtl"


@cache
def _separators(language: str) -> dict[int, str]:
    return {ord(","): get_group_symbol(language), ord("."): get_decimal_symbol(language)}


def signed(number: str) -> str:
    """Keep a number's signs on their proper sides, which right-to-left text would swap."""
    has_signs = not number.replace(",", "").replace(".", "").isdigit()
    return f"{_LEFT_TO_RIGHT}{number}{_END}" if has_signs and is_right_to_left() else number


def local(english: object) -> str:
    """Give a number that is written as in English the separators of the reader's language."""
    return signed(str(english).translate(_separators(_locale().language)))


def per_cent(number: str) -> str:
    """Add a per cent sign, and any space before it, to a number in the reader's language."""
    return signed(number + _locale().percent_formats[None].suffix[0])


def embedded(text: str) -> str:
    """Keep the organiser's text from changing the direction of a phrase of ours around it."""
    if is_right_to_left():
        return f"\N{RIGHT-TO-LEFT MARK}{_OWN_DIRECTION}{text}{_END}"
    if any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in text):
        return f"\N{LEFT-TO-RIGHT MARK}{_OWN_DIRECTION}{text}{_END}"
    return text


def day(when: date, in_english: str = "d MMMM y") -> str:
    return format_date(when, in_english if _locale().language == "en" else "long", _locale())
