"""The table that CSV and xlsx exports are made from, and writing it as CSV."""

import codecs
import csv
import io
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

Cell = str | int | float | None
# A row is made of runs of neighbouring cells. Runs recur from row to row, so they are cached.
CellRun = tuple[Cell, ...]
CountedRows = Iterable[tuple[Sequence[CellRun], int]]  # each with the number of times to write it
Chunks = Generator[bytes, None, None]

_CHUNK_BYTES = 1 << 16
_REMEMBERED_RUNS = 1 << 13


@dataclass(frozen=True)
class ExportTable:
    title: str
    header: Sequence[str]
    rows: CountedRows

    @classmethod
    def of(cls, title: str, header: Sequence[str], rows: Iterable[CellRun]) -> "ExportTable":
        return cls(title, header, [([row], 1) for row in rows])

    def lines(
        self, encode: Callable[[CellRun], bytes], start: bytes, between: bytes, end: bytes
    ) -> Iterator[bytes]:
        remembered = lru_cache(_REMEMBERED_RUNS)(encode)
        yield start + encode(tuple(self.header)) + end
        for runs, times in self.rows:
            line = start + between.join(map(remembered, runs)) + end
            for _ in range(times):
                yield line


def in_chunks(pieces: Iterable[bytes]) -> Chunks:
    held = bytearray()
    for piece in pieces:
        held += piece
        if len(held) >= _CHUNK_BYTES:
            yield bytes(held)
            held.clear()
    yield bytes(held)


def _as_text(cell: Cell) -> Cell:
    """Put an apostrophe before text that a spreadsheet would otherwise run as a formula."""
    is_risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_risky else cell


def _csv_cells(run: CellRun) -> bytes:
    line = io.StringIO()
    # An extra cell is added and cut off again, because a lone empty cell would be written as "".
    csv.writer(line).writerow([*map(_as_text, run), None])
    return line.getvalue().removesuffix(",\r\n").encode()


def write_csv(table: ExportTable) -> Chunks:
    """Write the table as UTF-8 with a byte-order mark, without which Excel misreads accents."""
    yield codecs.BOM_UTF8
    yield from in_chunks(table.lines(_csv_cells, b"", b",", b"\r\n"))
