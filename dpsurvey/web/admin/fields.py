"""Reading typed text as values. Unreadable text is passed on, for the model to refuse."""

from datetime import datetime
from decimal import Decimal

from dpsurvey.model.typed_numbers import number as number
from dpsurvey.model.typed_numbers import whole_number as whole_number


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
