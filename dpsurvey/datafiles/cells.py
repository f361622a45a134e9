"""The words that have a meaning in any file, and the kind of value that a cell holds."""

import math
import re
from typing import Literal

from dpsurvey.datafiles.numbers import FULL_WIDTH, readings
from dpsurvey.datafiles.text import fold

MISSING = {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "#null!", ".", "\\n"}
MISSING |= {"-", "--", "\u2013", "\u2014", "{question_not_shown}"}  # The last is LimeSurvey's.
YES = {"1", "yes", "y", "true", "t", "checked", "selected", "ja", "oui", "sí", "si", "sì", "sim"}
YES |= {"wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "да", "是", "はい"}
NO = {"0", "no", "n", "false", "f", "unchecked", "not selected", "nein", "nee", "non", "não"}
NO |= {"falsch", "faux", "falso", "onwaar", "nej", "nei", "нет", "否", "いいえ"}
# An empty cell cannot be typed into a form, so this stands for one.
EMPTY = "(empty)"
DECIMAL = re.compile(r"([+-]?\d+)[.,](\d+)")
WHOLE = re.compile(r"[+-]?\d+[.,]00?")
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}(?!\d)|\d{1,2}:\d\d")

Kind = Literal["missing", "number", "date", "yes or no", "text"]


def key(text: str) -> str:
    """Return a key that is equal for two spellings of one value: Yes and yes, or 1 and 1,0."""
    if not text.isascii():
        text = text.translate(FULL_WIDTH)
    # Microsoft Forms ends each ticked choice with a semicolon.
    text = text.removesuffix(";").rstrip() or text
    if number := DECIMAL.fullmatch(text):
        return number[1] if number[2] in ("0", "00") else f"{number[1]}.{number[2]}"
    return text.casefold()


def typed_key(text: str) -> str:
    """Return the key of a value that the user typed."""
    return "" if fold(text) == EMPTY else key(fold(text))


def kind(cell: str) -> Kind:
    word = key(fold(cell))
    if word in MISSING:
        return "missing"
    if not all(map(math.isnan, readings(word))):
        return "number"
    if word in YES or word in NO:
        return "yes or no"
    return "date" if _DATE.match(word) else "text"
