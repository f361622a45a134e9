"""What the two file formats have in common: options in, rows of text out."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from dpsurvey.errors import InvalidInput

MOST_BYTES = 200 * 2**20
# The header is looked for among this many rows.
SAMPLE_ROWS = 200

Row = list[str]
# Called now and then with the part of the file that has been read, from 0 to 1.
Progress = Callable[[float], None]


@dataclass(frozen=True)
class ReadOptions:
    """What settles an ambiguous file. Whatever is left as None is worked out from the file."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: Literal["point", "comma"] | None = None
    sheet: str | None = None
    header_row: int | None = None
    first_row: int | None = None
    last_row: int | None = None
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class Source:
    """An open file. `delimiter` is None for a workbook; `notes` say what was guessed."""

    rows: Iterator[Row]
    done: Callable[[], float]
    delimiter: str | None
    notes: list[str]


def unreadable(message: str, code: str = "unreadable") -> InvalidInput:
    return InvalidInput.at("file", message, code)


def tidy(text: str) -> str:
    """Without stray spaces, invisible marks, or the apostrophe that keeps a formula as text."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\u200b", "")
    text = " ".join(text.split())
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def fold(text: str) -> str:
    return tidy(text).casefold()


def quoted(text: str) -> str:
    """A cell as a message shows it: short, and with no control characters."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def names(row: Row, column: str | None) -> bool:
    """Whether a cell of the row is this column's name."""
    return column is not None and fold(column) in map(fold, row)


def find_header(sample: Sequence[Row], column: str | None) -> int | None:
    """The header's index: the fullest row that names `column`, or else the first full row."""
    widths = [filled(row) for row in sample]
    naming = [index for index, row in enumerate(sample) if names(row, column)]
    if naming:
        return max(naming, key=widths.__getitem__)
    widest = max(widths, default=0)
    return next((index for index, width in enumerate(widths) if 2 * width > widest), None)
