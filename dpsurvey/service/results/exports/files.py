"""Tables, and writing one as CSV."""

import codecs
import csv
import io
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

Cell = str | int | float | None
# A run of neighbouring cells. The same runs recur from row to row, so each is encoded once.
Run = tuple[Cell, ...]
Chunks = Generator[bytes, None, None]

_CHUNK_BYTES = 1 << 16
_REMEMBERED_RUNS = 1 << 13


@dataclass(frozen=True)
class Table:
    """Each of `rows` comes with how many times it is written."""

    title: str
    header: Sequence[str]
    rows: Iterable[tuple[Sequence[Run], int]]

    @classmethod
    def of(cls, title: str, header: Sequence[str], rows: Iterable[Run]) -> "Table":
        return cls(title, header, [([row], 1) for row in rows])

    def lines(
        self, encode: Callable[[Run], bytes], start: bytes, between: bytes, end: bytes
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
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    is_risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_risky else cell


def _csv_cells(run: Run) -> bytes:
    line = io.StringIO()
    # One more cell, since a lone empty one would be written in quotation marks.
    csv.writer(line).writerow([*map(_as_text, run), None])
    return line.getvalue().removesuffix(",\r\n").encode()


def write_csv(table: Table) -> Chunks:
    """With a byte-order mark, without which Excel misreads accents."""
    yield codecs.BOM_UTF8
    yield from in_chunks(table.lines(_csv_cells, b"", b",", b"\r\n"))
