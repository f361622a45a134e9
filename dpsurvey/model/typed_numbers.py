"""Reading typed text as a number. Unreadable text is passed on, for the model to refuse."""

import math
import re


def number(typed: str) -> float | str:
    # A comma is read as a decimal mark, unless it could be a thousands separator.
    plain = typed if re.fullmatch(r"-?[1-9][0-9]{0,2},[0-9]{3}", typed) else typed.replace(",", ".")
    try:
        value = float(plain)
    except ValueError:
        return typed
    return value if math.isfinite(value) else typed


def whole_number(typed: str) -> int | str:
    return int(typed) if re.fullmatch(r"\s*[0-9]{1,15}\s*", typed) else typed
