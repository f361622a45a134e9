"""Text tables for the terminal."""

from collections.abc import Sequence

from tabulate import tabulate


def printable(text: str) -> str:
    """Replace control codes with "?", so that a file's text cannot command the terminal."""
    return "".join(sign if sign.isprintable() else "?" for sign in text)


def text_table(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> str:
    """Lay out cells as they are written. Columns are aligned right, except those in `left`."""
    cells = [[printable(cell) for cell in row] for row in rows]
    sides = ["left" if column in left else "right" for column in range(len(rows[0]))]
    return tabulate(
        cells, (), "plain", colalign=sides, disable_numparse=True, preserve_whitespace=True
    )
