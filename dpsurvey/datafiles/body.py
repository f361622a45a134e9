"""The rows under a header that are people's, and a count of every row that is not."""

from array import array
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, tee
from operator import itemgetter

from dpsurvey.datafiles.formats import ReadOptions, Row, note, unreadable
from dpsurvey.datafiles.likeness import has_code, is_fence, is_footer
from dpsurvey.datafiles.names import Header
from dpsurvey.datafiles.text import listed, quoted, tidy
from dpsurvey.errors import Problem

# Totals and remarks are looked for among this many rows at the end.
_FOOTER_ROWS = 8
NumberedRows = Iterator[tuple[int, Row]]


def in_range(rows: Iterable[Row], after: int, options: ReadOptions) -> NumberedRows:
    """Number the rows that follow row `after`, and keep those that the user asked for."""
    first = max(options.first_row or 0, after + 1)
    stop = None if options.last_row is None else max(options.last_row - after, 0)
    return islice(enumerate(rows, after + 1), first - after - 1, stop)


class Body:
    """The rows of a table, to be read once. The counts and notes are complete after that."""

    def __init__(
        self, header: Header, sample: Sequence[Row], options: ReadOptions, delimiter: str | None
    ) -> None:
        self._header, self._options, self._delimiter = header, options, delimiter
        self._sample, self._width = sample[header.end :], header.width
        self._blank_lines = self._repeats = self._last = 0
        self._empty_cells, self._short = array("i"), array("i")
        self._footers: list[tuple[int, Row]] = []

    @property
    def unanswered(self) -> int:
        """The rows of empty cells among the data, which are people of whom nothing is known."""
        return bisect(self._empty_cells, self._last)

    @property
    def empty(self) -> int:
        """The blank lines, and the rows of empty cells after the data."""
        return self._blank_lines + len(self._empty_cells) - self.unanswered

    def people(self, rest: Iterator[Row]) -> NumberedRows:
        """Yield each person's row, as wide as the header. `rest` is what follows the sample."""
        rows = in_range(chain(self._sample, rest), self._header.end, self._options)
        behind, ahead = tee(self._filled(rows))
        # Reading runs a few rows ahead, so that the last ones are known to be the last.
        most = map(itemgetter(1), zip(islice(ahead, _FOOTER_ROWS + 1, None), behind, strict=False))
        return chain(most, self._without_footer(behind))

    def _filled(self, rows: NumberedRows) -> NumberedRows:
        width = self._width
        headings = self._header.headings[:width]
        named = max((n for n, own in enumerate(headings, 1) if own.name), default=0)
        repeats = [list(map(tidy, (own + [""] * width)[:width])) for own in self._header.rows]
        repeats = [own for own in repeats if any(own)]
        # A repeat is first told by its first cell, which may start with a byte-order mark.
        starts = {own[0] for own in chain(repeats, filter(None, self._header.rows))}
        starts |= {f"\ufeff{quote}{start}{quote}" for start in starts for quote in ("", '"')}
        for numbered in rows:
            row = numbered[1]
            if not (row and row[0].strip()) and not "".join(row).strip():
                if self._delimiter is None or max(len(row), 1) >= width:
                    self._empty_cells.append(numbered[0])
                else:
                    self._blank_lines += 1
                continue
            if len(row) != width:
                if len(row) > width:
                    self._refuse_extra_cells(*numbered)
                elif len(row) < named and self._delimiter:
                    self._short.append(numbered[0])
                row += [""] * (width - len(row))
            if row[0] in starts and _is_among(row, repeats):
                self._repeats += 1
            else:
                yield numbered

    def _without_footer(self, rows: NumberedRows) -> NumberedRows:
        last = list(rows)
        may_guess = self._width > 1 and not self._header.headings[0].verbatim
        while len(last) > 1 and self._options.last_row is None:
            number, row = last[-1]
            others = self._sample[: number - self._header.end - 1]
            after_gap = last[-2][0] < number - 1
            is_remark = is_fence(row) or (may_guess and is_footer(row, others, after_gap))
            if not is_remark or has_code(row, self._options.missing):
                break
            self._footers.insert(0, last.pop())
        self._last = last[-1][0] if last else 0
        yield from last

    def _refuse_extra_cells(self, number: int, row: Row) -> None:
        if self._delimiter is not None and "".join(row[self._width :]).strip():
            raise unreadable(
                f"row {number:,} has {len(row)} cells, but the header on row {self._header.row:,} "
                f"has {self._width}. A cell that holds {self._delimiter!r} must be in quotes",
                "ragged",
                "Mend the row, or set {delimiter}, {header_row} or {last_row}",
            )

    def notes(self) -> list[Problem]:
        short = bisect(self._short, self._last)
        counts = {
            "Rows of empty cells among the data, counted as missing": self.unanswered,
            "Empty rows left out": self.empty,
            "Repeats of the header left out": self._repeats,
            "Rows that end early, whose last cells count as empty": short,
        }
        notes = [note(f"{kind}: {rows:,}") for kind, rows in counts.items() if rows]
        if self._footers:
            shown = [f"{quoted(tidy(' '.join(row)))} on row {n:,}" for n, row in self._footers]
            message = f"Rows left out as totals or remarks: {len(shown)} ({listed(shown, 3)})"
            notes.append(note(message, "To keep them, give the last one's number in {last_row}"))
        return notes


def _is_among(row: Row, repeats: Sequence[Row]) -> bool:
    cells = [tidy(row[0]).strip('"'), *map(tidy, row[1:2])]
    return any(
        own[:2] == cells and own[2:] == list(map(tidy, row[2 : len(own)])) for own in repeats
    )
