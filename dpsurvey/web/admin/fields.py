"""Typed text to the values that the models check. What is unreadable goes on as text, so that
the model refuses it by the name of its field."""

import math
import re
from datetime import datetime
from decimal import Decimal


def number(typed: str) -> float | str:
    # A decimal comma, unless it could be a thousands separator.
    plain = typed if re.fullmatch(r"-?[1-9][0-9]{0,2},[0-9]{3}", typed) else typed.replace(",", ".")
    try:
        value = float(plain)
    except ValueError:
        return typed
    return value if math.isfinite(value) else typed


def whole_number(typed: str) -> int | str:
    return int(typed) if re.fullmatch(r"\s*[0-9]{1,15}\s*", typed) else typed


def percentage(typed: str) -> float | str:
    """As a share. It is divided as a decimal, so that 10% is exactly a tenth to the ledger."""
    value = number(typed)
    return value if isinstance(value, str) else float(Decimal(repr(value)) / 100)


def moment(typed: str) -> datetime | str | None:
    """A date and time on the server's clock."""
    try:
        return datetime.fromisoformat(typed).astimezone() if typed else None
    except (ValueError, OverflowError, OSError):
        return typed


def moment_text(value: datetime | None) -> str:
    return f"{value.astimezone():%Y-%m-%dT%H:%M}" if value else ""


def server_clock() -> str:
    return f"{datetime.now().astimezone():%H:%M %Z}"
