"""From a stream to the columns that were asked for, with equal rows counted together."""

import difflib
import io
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter
from typing import Any, BinaryIO

import numpy as np

from dpsurvey.analysis.rows import Integers
from dpsurvey.analysis.tally import Floats
from dpsurvey.datafiles.delimited import open_delimited
from dpsurvey.datafiles.source import (
    MOST_BYTES,
    SAMPLE_ROWS,
    Progress,
    ReadOptions,
    Row,
    Source,
    find_header,
    fold,
    quoted,
    tidy,
    unreadable,
)
from dpsurvey.datafiles.workbook import open_workbook
from dpsurvey.errors import InvalidInput

_CHUNK_ROWS = 20_000


@dataclass(frozen=True)
class Column:
    """Entry i holds `texts[codes[i]]`, and was first seen on row `rows[i]` of the file."""

    name: str
    texts: list[str]
    codes: Integers
    rows: Integers

    def place(self, entry: int) -> str:
        return f"row {self.rows[entry]:,}, column {quoted(self.name)}"

    def refusal(self, text: int, message: str, code: str) -> InvalidInput:
        """A refusal at the first row that holds `texts[text]`."""
        place = self.place(int((self.codes == text).argmax()))
        return unreadable(f"{place}: {quoted(self.texts[text])} {message}", code)


@dataclass(frozen=True)
class Table:
    """`columns` is keyed by place in the header. Entry i of each stands for `count[i]` rows.

    `unanswered` counts rows of empty cells among the data: people of whom nothing is known.
    `empty_rows` counts blank lines, and rows of empty cells after the data.
    """

    columns: dict[int, Column]
    count: Floats
    unanswered: int
    empty_rows: int
    notes: list[str]


class TableReader:
    """An open file whose header has been found. It can be read once."""

    def __init__(self, source: Source, options: ReadOptions, column: str | None) -> None:
        self._source, self._options = source, options
        self.delimiter = source.delimiter
        sample = list(islice(source.rows, max(SAMPLE_ROWS, options.header_row or 0)))
        index = options.header_row - 1 if options.header_row else find_header(sample, column)
        if index is None:
            raise unreadable("it is empty", "empty")
        if not 0 <= index < len(sample):
            raise InvalidInput.at("header_row", f"the file has only {len(sample):,} rows")
        self.header_row = index + 1
        self.header = [tidy(cell) for cell in sample[index]]
        self._rows = chain(sample[index + 1 :], source.rows)

    def find(self, name: str) -> int | None:
        """A column's place in the header. Case matters only between names that differ by it."""
        places = [i for i, cell in enumerate(self.header) if cell and cell == tidy(name)] or [
            i for i, cell in enumerate(self.header) if cell and cell.casefold() == fold(name)
        ]
        if len(places) > 1:
            raise unreadable(
                f"row {self.header_row:,}: columns {places[0] + 1} and {places[1] + 1} are both "
                f"called {quoted(name)}. Rename one",
                "duplicate_column",
            )
        return places[0] if places else None

    def require(self, name: str, field: str) -> int:
        if (place := self.find(name)) is not None:
            return place
        present = [cell for cell in self.header if cell]
        shown = ", ".join(map(quoted, present[:12])) + (", ..." if len(present) > 12 else "")
        near = difflib.get_close_matches(name, present, 1)
        advice = (
            f"Did you mean {quoted(near[0])}?"
            if near
            else "If that is not the header, give --header-row or --delimiter"
        )
        raise InvalidInput.at(
            field,
            f"there is no column {quoted(name)}; row {self.header_row:,} has {shown}. {advice}",
            "no_column",
        )

    def _refuse_spill(self, number: int, row: Row) -> None:
        if self.delimiter is not None and "".join(row[len(self.header) :]).strip():
            raise unreadable(
                f"row {number:,} has {len(row)} cells, but the header on row {self.header_row:,} "
                f"has {len(self.header)}. Put quotation marks round a cell that holds "
                f"{self.delimiter!r}, or give --delimiter, --header-row or --last-row",
                "ragged",
            )

    def read(self, places: Sequence[int], progress: Progress | None = None) -> Table:
        """Read these columns to the end of the file."""
        places = list(dict.fromkeys(places))
        first = max(self._options.first_row or 0, self.header_row + 1)
        rows = islice(enumerate(self._rows, self.header_row + 1), first - self.header_row - 1, None)
        if self._options.last_row is not None:
            rows = islice(rows, max(self._options.last_row - first + 1, 0))
        # The first place is picked twice so that one column also gives a tuple.
        pick, name, width = itemgetter(*places, places[0]), self.header[places[0]], len(self.header)
        texts: list[dict[str, int]] = [{} for _ in places]
        codes, numbers, counts = [array("i") for _ in places], array("i"), array("i")
        number, empty, short, repeated, done = 0, 0, 0, 0, 0.0
        unanswered = pending = 0
        while True:
            seen: dict[tuple[str, ...], Any] = {}
            before = number
            for number, row in islice(rows, _CHUNK_ROWS):
                if not (row and row[0].strip()) and not "".join(row).strip():
                    if self.delimiter is None or max(len(row), 1) >= width:
                        pending += 1
                    else:
                        empty += 1
                    continue
                if pending:
                    unanswered, pending = unanswered + pending, 0
                if len(row) > width:
                    self._refuse_spill(number, row)
                elif len(row) < width:
                    short += any(self.header[len(row) :])
                    row += [""] * (width - len(row))
                if entry := seen.get(key := pick(row)):
                    entry[1] += 1
                elif name in key[0] and list(map(tidy, row)) == self.header:
                    repeated += 1
                else:
                    seen[key] = [number, 1]
            if number == before:
                break
            for position, (known, coded) in enumerate(zip(texts, codes, strict=True)):
                coded.extend([known.setdefault(key[position], len(known)) for key in seen])
            numbers.extend(map(itemgetter(0), seen.values()))
            counts.extend(map(itemgetter(1), seen.values()))
            if progress:
                progress(done := min(max(done, self._source.done()), 0.99))
        if not counts:
            raise unreadable(f"it has no rows below the header on row {self.header_row:,}", "empty")
        if progress:
            progress(1)
        at = np.array(numbers, dtype=np.intp)
        columns = {
            place: Column(self.header[place], list(map(tidy, known)), np.array(coded, np.intp), at)
            for place, known, coded in zip(places, texts, codes, strict=True)
        }
        notes = self._notes(unanswered, empty + pending, short, repeated)
        return Table(columns, np.array(counts, float), unanswered, empty + pending, notes)

    def _notes(self, unanswered: int, empty: int, short: int, repeated: int) -> list[str]:
        notes = list(self._source.notes)
        if self.header_row > 1:
            notes.append(f"The header is on row {self.header_row:,}.")
        if self._options.first_row or self._options.last_row:
            first, last = self._options.first_row or self.header_row + 1, self._options.last_row
            notes.append(f"Only rows {first} to {last or 'the end'} were read.")
        if unanswered:
            notes.append(f"Rows of empty cells among the data, counted as missing: {unanswered:,}.")
        if empty:
            notes.append(f"Empty rows left out: {empty:,}.")
        if repeated:
            notes.append(f"Repeats of the header left out: {repeated:,}.")
        if short and self.delimiter is not None:
            notes.append(f"Rows that end early, whose last cells count as missing: {short:,}.")
        return notes


@contextmanager
def open_table(
    stream: BinaryIO, options: ReadOptions | None = None, column: str | None = None
) -> Iterator[TableReader]:
    """Open a file of any supported kind, told by its content. The stream is left open.

    `column` is a name that the header should hold; it helps to find the sheet and the header.
    """
    options = options or ReadOptions()
    if not stream.seekable():
        stream = io.BytesIO(stream.read(MOST_BYTES + 1))
    size = stream.seek(0, io.SEEK_END)
    if size > MOST_BYTES:
        raise unreadable(f"it is over the limit of {MOST_BYTES >> 20} MiB", "too_large")
    stream.seek(0)
    start = stream.read(4)
    stream.seek(0)
    if start == b"\xd0\xcf\x11\xe0":
        raise unreadable("it is an old or password-protected workbook. Save it as xlsx or CSV")
    opener = open_workbook if start == b"PK\x03\x04" else open_delimited
    with opener(stream, size, options, column) as source:
        yield TableReader(source, options, column)
