"""Comparing and showing the text of cells."""

import unicodedata


def tidy(text: str) -> str:
    """Remove stray spaces, invisible marks, and the apostrophe that keeps a formula as text."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\u200b", "")
    text = " ".join(text.split())
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def fold(text: str) -> str:
    return tidy(text).casefold()


def quoted(text: str) -> str:
    """Return a cell as a message shows it: short, and with its control characters escaped."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def count_filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def has_name(row: list[str], column: str | None) -> bool:
    """Return whether a cell of the row is this column's name."""
    return column is not None and fold(column) in map(fold, row)
