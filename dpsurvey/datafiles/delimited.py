"""Reading the rows of a CSV or TSV file, whose encoding and delimiter may have to be found."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count, islice
from typing import BinaryIO

import charset_normalizer

from dpsurvey.datafiles.formats import SAMPLE_ROWS, FileRows, ReadOptions, unreadable
from dpsurvey.datafiles.text import count_filled, has_name
from dpsurvey.errors import InvalidInput, Problem

_SAMPLE_BYTES = 4 << 20
_WESTERN = Problem((), "Read as Windows-1252", remedy="If accents look wrong, set {encoding}.")
# On a tie the earlier one wins, since commas also turn up inside numbers.
_DELIMITERS = "\t;|,"
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


def _encoding(stream: BinaryIO) -> str:
    """Find the encoding. If none fits, return UTF-8, so that reading names the first bad row."""
    # The first bytes settle it if they are a byte-order mark, or the zeros of UTF-16 or UTF-32.
    # charset-normalizer cannot be left to do this: it takes short Western files for UTF-16.
    if (marked := json.detect_encoding(start := stream.read(4096))) != "utf-8":
        return marked.removesuffix("-sig")
    # It holds its input in memory, so it gets only some blocks that are not ASCII.
    sample = bytearray(start)
    for block in iter(lambda: stream.read(4096), b""):
        if len(sample) > _SAMPLE_BYTES and sample[-1:].isascii():
            break
        sample += b"" if block.isascii() else block
    # A chunk size of 0 turns off its scoring of prose, to which a table of codes looks like noise.
    match = charset_normalizer.from_bytes(
        sample, steps=1, chunk_size=0, cp_isolation=["utf_8", "cp1252"], preemptive_behaviour=False
    ).best()
    return match.encoding if match else "UTF-8"


def _blocks(text: io.TextIOWrapper) -> Iterator[list[str]]:
    """Yield the file's lines, `SAMPLE_ROWS` at a time, and refuse a line that is not text."""
    for first_row in count(1, SAMPLE_ROWS):
        lines: list[str] = []
        try:
            lines.extend(islice(text, SAMPLE_ROWS))
        except UnicodeError as error:
            sound = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            row = first_row + len(lines) + sound.count(b"\n")
            raise unreadable(
                f"row {row:,} is not {text.encoding} text",
                "encoding",
                "If this is a CSV or TSV file, set {encoding}, or save it as UTF-8",
            ) from None
        if "\0" in "".join(lines):
            row = next(n for n, line in enumerate(lines, first_row) if "\0" in line)
            raise unreadable(
                f"row {row:,} holds a zero byte. The file is damaged, or is not CSV, TSV or xlsx",
                remedy="If it is text, set {encoding}",
            )
        if not lines:
            return
        yield lines


def _delimiter(lines: list[str], column: str | None) -> str:
    """Choose the delimiter that gives the most even rows, and sets `column` apart in a header."""

    def merit(delimiter: str) -> tuple[bool, int, bool, int]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        if len(lines) == SAMPLE_ROWS and len(rows) > 1:
            rows.pop()  # The sample may end inside this row.
        widths = Counter(len(row) for row in rows if count_filled(row))
        width, agreeing = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
        named = max((count_filled(row) for row in rows if has_name(row, column)), default=0)
        # A list of ticked choices can hold the name between semicolons, but not in every row.
        is_even = width > 1 and len(widths) == 1
        return is_even, min(named, 2), width > 1, agreeing

    return max(_DELIMITERS, key=merit)


def _rows(blocks: Iterable[list[str]], delimiter: str) -> Iterator[list[str]]:
    # The reader is strict, or one stray quote could silently swallow the rows after it.
    # It would then stop at spaces after a closing quote, so those are removed first.
    padding = re.compile(rf'" +(?=[{re.escape(delimiter)}\r\n]|$)')
    lines = chain.from_iterable(
        [padding.sub('"', line) for line in block] if padding.search("".join(block)) else block
        for block in blocks
    )
    number = 1
    try:
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            yield row
            number += 1
    except csv.Error:
        raise unreadable(
            f"row {number:,} has a quotation mark that is not closed at the end of its cell, or "
            f"a cell of over {csv.field_size_limit():,} characters",
            "quote",
            "Mend the row, or set {delimiter} if the columns were split at the wrong sign",
        ) from None


@contextmanager
def open_delimited(
    stream: BinaryIO, options: ReadOptions, column: str | None
) -> Iterator[FileRows]:
    delimiter = "\t" if options.delimiter in ("tab", "\\t") else options.delimiter
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n '):
        raise InvalidInput.at("delimiter", "must be one character, not a quotation mark or a space")
    encoding = options.encoding or _encoding(stream)
    stream.seek(0)
    notes = [_WESTERN] if encoding == "cp1252" and not options.encoding else []
    try:
        text = io.TextIOWrapper(stream, encoding, newline="")
    except (LookupError, ValueError):
        raise InvalidInput.at("encoding", "is not the name of a text encoding") from None
    try:
        blocks = _blocks(text)
        first = next(blocks, [""])
        first[0] = first[0].lstrip("\ufeff")
        declared = _DECLARED.fullmatch(first[0])
        if declared and declared[1] in _DELIMITERS:
            first[0], delimiter = "", delimiter or declared[1]
        delimiter = delimiter or _delimiter(first, column)
        yield FileRows(_rows(chain([first], blocks), delimiter), delimiter, notes)
    finally:
        # The stream is the caller's to close.
        text.detach()
