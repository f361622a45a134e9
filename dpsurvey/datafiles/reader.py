"""Opening a file of any supported kind, finding its header, and reading chosen columns."""

import difflib
import io
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter
from typing import Any, BinaryIO

import numpy as np

from dpsurvey.datafiles.column import Column
from dpsurvey.datafiles.delimited import open_delimited
from dpsurvey.datafiles.formats import MAX_BYTES, SAMPLE_ROWS, FileRows, ReadOptions, unreadable
from dpsurvey.datafiles.text import count_filled, fold, has_name, quoted, tidy
from dpsurvey.datafiles.workbook import open_workbook
from dpsurvey.errors import InvalidInput, Problem

_CHUNK_ROWS = 20_000
# Called now and then with the part of the file that has been read, from 0 to 1.
Progress = Callable[[float], None]


@dataclass(frozen=True)
class FileColumns:
    """The columns that were read, by place in the header, and the rows that were not in them.

    `unanswered` counts rows of empty cells among the data: people of whom nothing is known.
    `empty_rows` counts blank lines, and rows of empty cells after the data.
    """

    columns: dict[int, Column]
    unanswered: int
    empty_rows: int
    notes: list[Problem]


def _find_header(sample: Sequence[list[str]], column: str | None) -> int | None:
    """Find the fullest row that names `column`, or else the first row that is over half full."""
    widths = [count_filled(row) for row in sample]
    if naming := [index for index, row in enumerate(sample) if has_name(row, column)]:
        return max(naming, key=widths.__getitem__)
    return next((index for index, width in enumerate(widths) if 2 * width > max(widths)), None)


class ColumnReader:
    """An open file with its header found, to be read once. `done` gives the part read so far."""

    def __init__(
        self, file: FileRows, options: ReadOptions, column: str | None, done: Callable[[], float]
    ) -> None:
        self._options, self._done = options, done
        self._delimiter, self._file_notes = file.delimiter, file.notes
        sample = list(islice(file.rows, max(SAMPLE_ROWS, options.header_row or 0)))
        index = options.header_row - 1 if options.header_row else _find_header(sample, column)
        if index is None:
            raise unreadable("it is empty", "empty")
        if not 0 <= index < len(sample):
            raise InvalidInput.at("header_row", f"the file has only {len(sample):,} rows")
        self.header_row = index + 1
        self.header = [tidy(cell) for cell in sample[index]]
        self._rows = chain(sample[index + 1 :], file.rows)

    def find(self, name: str) -> int | None:
        """Return a column's place in the header. Case matters only if two names differ by it."""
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
        """Return a column's place in the header, or refuse the `field` that asked for it."""
        if (place := self.find(name)) is not None:
            return place
        present = [cell for cell in self.header if cell]
        shown = ", ".join(map(quoted, present[:12])) + (", ..." if len(present) > 12 else "")
        message = f"there is no column {quoted(name)}; row {self.header_row:,} has {shown}"
        remedy = "If that is not the header, set {header_row} or {delimiter}"
        if near := difflib.get_close_matches(name, present, 1):
            message, remedy = f"{message}. Did you mean {quoted(near[0])}?", ""
        raise InvalidInput.at(field, message, "no_column", remedy)

    def _refuse_extra_cells(self, number: int, row: list[str]) -> None:
        if self._delimiter is not None and "".join(row[len(self.header) :]).strip():
            raise unreadable(
                f"row {number:,} has {len(row)} cells, but the header on row {self.header_row:,} "
                f"has {len(self.header)}. A cell that holds {self._delimiter!r} must be in quotes",
                "ragged",
                "Mend the row, or set {delimiter}, {header_row} or {last_row}",
            )

    def read(self, places: Sequence[int], progress: Progress | None = None) -> FileColumns:
        """Read these columns. To save memory, equal rows in a chunk become one counted entry."""
        places = list(dict.fromkeys(places))
        first = max(self._options.first_row or 0, self.header_row + 1)
        rows = islice(enumerate(self._rows, self.header_row + 1), first - self.header_row - 1, None)
        if self._options.last_row is not None:
            rows = islice(rows, max(self._options.last_row - first + 1, 0))
        # The first place is picked twice so that one column also gives a tuple.
        pick, name, width = itemgetter(*places, places[0]), self.header[places[0]], len(self.header)
        texts: list[dict[str, int]] = [{} for _ in places]
        codes, numbers, counts = [array("i") for _ in places], array("i"), array("i")
        # Rows of empty cells are `pending` until it is known whether data follows them.
        number = empty = short = repeated = unanswered = pending = 0
        while True:
            seen: dict[tuple[str, ...], Any] = {}
            before = number
            for number, row in islice(rows, _CHUNK_ROWS):
                if not (row and row[0].strip()) and not "".join(row).strip():
                    if self._delimiter is None or max(len(row), 1) >= width:
                        pending += 1
                    else:
                        empty += 1
                    continue
                if pending:
                    unanswered, pending = unanswered + pending, 0
                if len(row) > width:
                    self._refuse_extra_cells(number, row)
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
                progress(min(self._done(), 0.99))
        if not counts:
            raise unreadable(f"it has no rows below the header on row {self.header_row:,}", "empty")
        if progress:
            progress(1)
        shared = np.array(counts, float), np.array(numbers, np.intp), self._options, self._delimiter
        columns = {
            at: Column(self.header[at], list(map(tidy, known)), np.array(coded, np.intp), *shared)
            for at, known, coded in zip(places, texts, codes, strict=True)
        }
        notes = self._notes(unanswered, empty + pending, short, repeated)
        return FileColumns(columns, unanswered, empty + pending, notes)

    def _notes(self, unanswered: int, empty: int, short: int, repeated: int) -> list[Problem]:
        notes = [f"The header is on row {self.header_row:,}."] if self.header_row > 1 else []
        if self._options.first_row or self._options.last_row:
            first, last = self._options.first_row or self.header_row + 1, self._options.last_row
            notes.append(f"Only rows {first} to {last or 'the end'} were read.")
        counts = {
            "Rows of empty cells among the data, counted as missing": unanswered,
            "Empty rows left out": empty,
            "Repeats of the header left out": repeated,
            "Rows that end early, whose last cells count as missing": self._delimiter and short,
        }
        notes += [f"{kind}: {rows:,}." for kind, rows in counts.items() if rows]
        return [*self._file_notes, *(Problem((), note) for note in notes)]


@contextmanager
def open_file(stream: BinaryIO, options: ReadOptions, column: str | None) -> Iterator[ColumnReader]:
    """Open a CSV, TSV or xlsx file, told apart by its content. The stream is left open.

    `column` is a name that the header should hold; it helps to find the sheet and the header.
    """
    if not stream.seekable():
        stream = io.BytesIO(stream.read(MAX_BYTES + 1))
    size = stream.seek(0, io.SEEK_END)
    if size > MAX_BYTES:
        raise unreadable(f"it is over the limit of {MAX_BYTES >> 20} MiB", "too_large")
    stream.seek(0)
    start = stream.read(4)
    stream.seek(0)
    if start == b"\xd0\xcf\x11\xe0":
        raise unreadable("it is an old or password-protected workbook. Save it as xlsx or CSV")
    opener = open_workbook if start == b"PK\x03\x04" else open_delimited
    with opener(stream, options, column) as file:
        yield ColumnReader(file, options, column, lambda: stream.tell() / size)
