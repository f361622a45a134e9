"""Reading typed text as values. Unreadable text is passed on, for the model to refuse."""

import math
import re
from datetime import datetime
from decimal import Decimal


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


def percentage(typed: str) -> float | str:
    """Read a percentage as a share, dividing in decimal so that 10% is exactly a tenth."""
    value = number(typed)
    return value if isinstance(value, str) else float(Decimal(repr(value)) / 100)


def moment(typed: str) -> datetime | str | None:
    """Read a date and time, in the server's time zone."""
    try:
        return datetime.fromisoformat(typed).astimezone() if typed else None
    except (ValueError, OverflowError, OSError):
        return typed


def moment_text(value: datetime | None) -> str:
    return f"{value.astimezone():%Y-%m-%dT%H:%M}" if value else ""


def server_clock() -> str:
    return f"{datetime.now().astimezone():%H:%M %Z}"
