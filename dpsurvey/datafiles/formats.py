"""What the readers of every format have in common: options in, rows of text and notes out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from dpsurvey.errors import InvalidInput, Problem

MAX_BYTES = 200 * 2**20
# The header is looked for among this many rows.
SAMPLE_ROWS = 200

Row = list[str]


@dataclass(frozen=True)
class ReadOptions:
    """The user's choices for reading a file. Whatever is None is worked out from the file.

    Each of `missing` and `not_missing` is a cell's text, or COLUMN=TEXT for one column. Each of
    `where` is COLUMN=VALUE or COLUMN!=VALUE.
    """

    encoding: str | None = None
    delimiter: str | None = None
    decimal: Literal["point", "comma"] | None = None
    sheet: str | None = None
    header_row: int | None = None
    first_row: int | None = None
    last_row: int | None = None
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    where: tuple[str, ...] = ()


@dataclass(frozen=True)
class Heading:
    """What a file says about one of its columns."""

    name: str
    question: str = ""  # The wording, if the file gives it beside the name.
    aliases: tuple[str, ...] = ()  # Other cells of the header by which it may be asked for.
    tick_box: bool = False  # The tool leaves the cell empty when the box is not ticked.
    no_box: int | None = None  # If this is the box for yes, the place of the one for no.
    # A question that the file spreads over a column for each option has their places and names.
    options: Mapping[int, str] = field(default_factory=dict)
    verbatim: bool = False  # dpsurvey wrote the cells, so each spelling is a value of its own.
    labels: Mapping[str, str] = field(default_factory=dict)  # What each code stands for.
    is_missing: Callable[[str], bool] | None = None  # Whether the file uses this code for no value.


@dataclass(frozen=True)
class FileRows:
    """An open file's rows. `delimiter` is None for a workbook; `notes` say what was guessed."""

    rows: Iterator[Row]
    delimiter: str | None
    notes: list[Problem]
    sheets: Sequence[str] = ()
    sheet: str | None = None


@dataclass(frozen=True)
class FileVariables:
    """An open file that lists its columns. `cases` gives each row's cells at the chosen places."""

    headings: list[Heading]
    cases: Callable[[Sequence[int]], Iterator[Sequence[str]]]


@dataclass(frozen=True)
class Setting:
    """Values for a field that would settle a problem, and what a button that sets them says."""

    words: str
    field: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class Choice(Problem):
    """A problem whose remedy is one of a few `settings`, so that a page can offer them."""

    settings: tuple[Setting, ...] = ()


def unreadable(message: str, code: str = "unreadable", remedy: str = "") -> InvalidInput:
    return InvalidInput.at("file", message, code, remedy)


def note(message: str, remedy: str = "") -> Problem:
    return Problem((), message if remedy else f"{message}.", remedy=remedy and f"{remedy}.")
