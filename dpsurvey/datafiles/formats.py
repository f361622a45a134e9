"""What the readers of CSV and of xlsx have in common: options in, rows of text out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from dpsurvey.errors import InvalidInput, Problem

MAX_BYTES = 200 * 2**20
# The header is looked for among this many rows.
SAMPLE_ROWS = 200


@dataclass(frozen=True)
class ReadOptions:
    """The user's choices for reading a file. Whatever is None is worked out from the file."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: Literal["point", "comma"] | None = None
    sheet: str | None = None
    header_row: int | None = None
    first_row: int | None = None
    last_row: int | None = None
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class FileRows:
    """An open file's rows. `delimiter` is None for a workbook; `notes` say what was guessed."""

    rows: Iterator[list[str]]
    delimiter: str | None
    notes: list[Problem]


def unreadable(message: str, code: str = "unreadable", remedy: str = "") -> InvalidInput:
    return InvalidInput.at("file", message, code, remedy)
