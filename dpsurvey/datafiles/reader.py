"""Opening a file of any supported format, and reading chosen columns of it."""

import io
from array import array
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from operator import itemgetter
from typing import Any, BinaryIO

import numpy as np

from dpsurvey.datafiles import labelled
from dpsurvey.datafiles.body import Body, NumberedRows, in_range
from dpsurvey.datafiles.cells import MISSING
from dpsurvey.datafiles.column import Column
from dpsurvey.datafiles.delimited import open_delimited
from dpsurvey.datafiles.formats import (
    MAX_BYTES,
    SAMPLE_ROWS,
    FileRows,
    FileVariables,
    ReadOptions,
    note,
    unreadable,
)
from dpsurvey.datafiles.header import find_header
from dpsurvey.datafiles.names import Header
from dpsurvey.datafiles.packed_texts import TextCoder
from dpsurvey.datafiles.text import fold, quoted
from dpsurvey.datafiles.tools import QUALTRICS, is_qualtrics
from dpsurvey.datafiles.workbook import open_workbook
from dpsurvey.errors import InvalidInput, Problem

_CHUNK_ROWS = 20_000
# Called now and then with the part of the file that has been read, from 0 to 1.
Progress = Callable[[float], None]


@dataclass(frozen=True)
class FileColumns:
    """The columns that were read, by place in the header, and the rows that were not in them.

    `unanswered` counts rows of empty cells among the data: people of whom nothing is known.
    `empty_rows` counts blank lines, and rows of empty cells after the data. The columns add to
    `notes` as their cells are given a meaning.
    """

    columns: dict[int, Column]
    unanswered: int
    empty_rows: int
    notes: list[Problem]

    @property
    def people(self) -> int:
        """The number of rows that are people's, whether or not they hold anything."""
        return round(float(next(iter(self.columns.values())).count.sum())) + self.unanswered


@dataclass(frozen=True)
class Outline:
    """What there is to choose from in a file. If `problems` has any, no header could be read."""

    sheets: Sequence[str] = ()
    sheet: str | None = None
    titles: dict[str, str] = field(default_factory=dict)
    problems: Sequence[Problem] = ()


def _rewritten(
    rows: NumberedRows, width: int, joined: Mapping[int, Mapping[int, str]], dates: Collection[int]
) -> NumberedRows:
    """Add the cells that list the ticked options of a question, and make all dates alike."""
    for number, cells in rows:
        row = cells + [""] * (width - len(cells))
        for place, options in joined.items():
            ticked = (name for at, name in options.items() if fold(row[at]) not in MISSING)
            row[place] = ";".join(ticked)
        for place in dates:
            if row[place][:1].isdigit():
                row[place] = "a date"
        yield number, row


class ColumnReader:
    """An open file with its header found, to be read once. `done` gives the part read so far."""

    def __init__(
        self,
        file: FileRows | FileVariables,
        options: ReadOptions,
        column: str | None,
        done: Callable[[], float],
    ) -> None:
        self._file, self._options, self._done = file, options, done
        if isinstance(file, FileRows):
            self._sample = list(islice(file.rows, SAMPLE_ROWS + (options.header_row or 0)))
            self.header = find_header(self._sample, options, column)
        else:
            tool = QUALTRICS * is_qualtrics([heading.name for heading in file.headings])
            self.header = Header(file.headings, tool=tool)

    def first_cells(self, place: int) -> list[str] | None:
        """Return a column's cells in the first rows, or None if the format cannot look ahead."""
        if not isinstance(self._file, FileRows):
            return None
        return [row[place] for row in self._sample[self.header.end :] if place < len(row)]

    def read(
        self, places: Sequence[int], progress: Progress | None = None, dates: Collection[int] = ()
    ) -> FileColumns:
        """Read these columns. To save memory, equal rows in a chunk become one counted entry.

        Of the columns at `dates`, only whether a cell holds a date is kept.
        """
        places = list(dict.fromkeys(places))
        file, header, options = self._file, self.header, self._options
        notes = list(header.notes)
        if options.first_row or options.last_row:
            first = max(options.first_row or 0, header.end + 1)
            notes.append(note(f"Only rows {first} to {options.last_row or 'the end'} were read"))
        if isinstance(file, FileVariables):
            rows = in_range(map(list, file.cases(places)), 0, options)
            columns = self._columns(rows, places, range(len(places)), notes, progress)
            return FileColumns(columns, 0, 0, notes)
        body = Body(header, self._sample, options, file.delimiter)
        people = body.people(file.rows)
        joined = {at: own for at in places if (own := header.headings[at].options)}
        for place, own in joined.items():
            name = quoted(header.headings[place].name)
            notes.append(
                note(f"The {len(own)} columns of {name}, one for each option, were joined")
            )
        if joined or dates:
            people = _rewritten(people, len(header.headings), joined, dates)
        columns = self._columns(people, places, places, notes, progress)
        notes[:] = [*file.notes, *notes, *body.notes()]
        return FileColumns(columns, body.unanswered, body.empty, notes)

    def _columns(
        self,
        rows: NumberedRows,
        places: Sequence[int],
        positions: Sequence[int],
        notes: list[Problem],
        progress: Progress | None,
    ) -> dict[int, Column]:
        """Make the column at each of `places` from the cells at `positions` in the rows."""
        # The first position is picked twice so that one column also gives a tuple.
        pick = itemgetter(*positions, positions[0])
        coders, numbers, counts = [TextCoder() for _ in places], array("i"), array("i")
        while True:
            seen: dict[tuple[str, ...], Any] = {}
            for number, row in islice(rows, _CHUNK_ROWS):
                if entry := seen.get(key := pick(row)):
                    entry[1] += 1
                else:
                    seen[key] = [number, 1]
            if not seen:
                break
            for position, coder in enumerate(coders):
                coder.add(map(itemgetter(position), seen))
            numbers.extend(map(itemgetter(0), seen.values()))
            counts.extend(map(itemgetter(1), seen.values()))
            if progress:
                progress(min(self._done(), 0.99))
        if not counts:
            below = f" below the header on row {self.header.row:,}" if self.header.row else ""
            raise unreadable(f"it has no rows{below}", "empty")
        if progress:
            progress(1)
        delimiter = self._file.delimiter if isinstance(self._file, FileRows) else None
        count, first_rows = np.array(counts, float), np.asarray(numbers)
        shared = count, first_rows, self._options.decimal, delimiter, notes
        headings = self.header.headings
        columns = {}
        for place in places:
            # Each coder is dropped as soon as it has finished, to free its memory for the next.
            texts, codes = coders.pop(0).finish()
            columns[place] = Column(headings[place], texts, codes, *shared)
        return columns


@contextmanager
def _opened(
    stream: BinaryIO, options: ReadOptions, column: str | None
) -> Iterator[tuple[FileRows | FileVariables, Callable[[], float]]]:
    if not stream.seekable():
        stream = io.BytesIO(stream.read(MAX_BYTES + 1))
    size = stream.seek(0, io.SEEK_END)
    if size > MAX_BYTES:
        raise unreadable(f"it is over the limit of {MAX_BYTES >> 20} MiB", "too_large")
    stream.seek(0)
    start = stream.read(16)
    stream.seek(0)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise unreadable("it is an old or password-protected workbook. Save it as xlsx or CSV")
    if program := labelled.program_of(start):
        yield labelled.open_labelled(stream, program, options), lambda: 1
        return
    opener = open_workbook if start.startswith(b"PK\x03\x04") else open_delimited
    with opener(stream, options, column) as file:
        yield file, lambda: stream.tell() / size


@contextmanager
def open_file(stream: BinaryIO, options: ReadOptions, column: str | None) -> Iterator[ColumnReader]:
    """Open a file, whose format is told by its content. The stream is left open.

    `column` is a name that the header should hold; it helps to find the sheet and the header.
    """
    with _opened(stream, options, column) as (file, done):
        yield ColumnReader(file, options, column, done)


def outline(stream: BinaryIO, options: ReadOptions, column: str | None, width: int) -> Outline:
    """List a file's sheets, and its columns with titles of about `width` characters."""
    with _opened(stream, options, column) as (file, done):
        sheets, sheet = (file.sheets, file.sheet) if isinstance(file, FileRows) else ((), None)
        try:
            header = ColumnReader(file, options, column, done).header
        except InvalidInput as refusal:
            return Outline(sheets, sheet, problems=refusal.problems)
    return Outline(sheets, sheet, header.titles(width))
