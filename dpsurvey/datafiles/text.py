"""Comparing and showing the text of cells."""

import unicodedata
from collections.abc import Sequence

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f"))


def tidy(text: str) -> str:
    """Remove stray spaces, invisible marks, and the apostrophe that keeps a formula as text."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE)
    text = " ".join(text.split())
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def fold(text: str) -> str:
    return tidy(text).casefold()


def shortened(text: str, most: int = 60) -> str:
    """Cut out the middle of a long text, since the questions of a grid differ at their ends."""
    half = (most - 3) // 2
    return text if len(text) <= most else f"{text[:half]}...{text[-half:]}"


def quoted(text: str) -> str:
    """Return a cell as a message shows it: short, and with its control characters escaped."""
    return repr(shortened(text))


def listed(shown: Sequence[str], most: int = 12) -> str:
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def rows_of(count: float) -> str:
    return f"{round(count):,} {'row' if count == 1 else 'rows'}"


def count_filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def has_name(row: list[str], column: str | None) -> bool:
    """Return whether a cell of the row is this column's name."""
    return column is not None and fold(column) in map(fold, row)
