"""CSV and TSV: finding the encoding and the delimiter."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import BinaryIO

from dpsurvey.datafiles.source import (
    SAMPLE_ROWS,
    ReadOptions,
    Row,
    Source,
    filled,
    names,
    unreadable,
)
from dpsurvey.errors import InvalidInput

_BLOCK = 2**18
# UTF-32's mark starts with UTF-16's, so it goes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
# On a tie the earlier one wins, since commas also turn up inside numbers.
_DELIMITERS = "\t;|,"
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


def _undecodable_row(stream: BinaryIO, encoding: str) -> int | None:
    """The line of the first bytes that are not in this encoding, if there are any."""
    stream.seek(0)
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        while block := stream.read(_BLOCK):
            line += decoder.decode(block).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object[: error.start].count(b"\n")
    except UnicodeError:
        return line
    return None


def _encoding(stream: BinaryIO, given: str | None, notes: list[str]) -> str:
    start = stream.read(4096)
    marked = next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)
    if given is not None:
        try:
            io.TextIOWrapper(io.BytesIO(), given)
        except (LookupError, ValueError):
            raise InvalidInput.at("encoding", "is not the name of a text encoding") from None
        candidates = [given]
    elif marked:
        candidates = [marked]
    elif start.count(0) > len(start) / 8:
        candidates = ["utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"]
    else:
        candidates = ["utf-8", "cp1252"]
    for encoding in candidates:
        if (row := _undecodable_row(stream, encoding)) is None:
            if encoding == "cp1252" and given is None:
                notes.append("Read as Windows-1252. If accents look wrong, give --encoding.")
            return encoding
    raise unreadable(
        f"row {row:,} is not {' or '.join(candidates)} text. If this is a CSV or TSV file, name "
        "its encoding with --encoding, or save it as UTF-8",
        "encoding",
    )


def _delimiter(lines: list[str], column: str | None) -> str:
    def merit(delimiter: str) -> tuple[int, bool, int]:
        rows: list[Row] = []
        with suppress(csv.Error):
            rows.extend(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        widths = Counter(len(row) for row in rows if filled(row))
        width, agreeing = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
        named = max((filled(row) for row in rows if names(row, column)), default=0)
        return min(named, 2), width > 1, agreeing

    return max(_DELIMITERS, key=merit)


def _blocks(text: io.TextIOWrapper, first: list[str], delimiter: str) -> Iterator[list[str]]:
    """Lines, without the spaces after a closing quote at which a strict reader would stop."""
    padding = re.compile(rf'" +(?=[{re.escape(delimiter)}\r\n]|$)')
    lines, before = first, 0
    while lines:
        joined = "".join(lines)
        if "\0" in joined:
            row = before + next(n for n, line in enumerate(lines, 1) if "\0" in line)
            raise unreadable(
                f"row {row:,} holds a zero byte. The file is damaged, is not CSV, TSV or xlsx, or "
                "needs --encoding"
            )
        before += len(lines)
        yield [padding.sub('"', line) for line in lines] if padding.search(joined) else lines
        lines = text.readlines(_BLOCK)


def _rows(lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    # A lenient reader would let one stray quote swallow the rows after it without a word.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 1
    try:
        for row in reader:
            yield row
            number += 1
    except csv.Error:
        raise unreadable(
            f"row {number:,} has a quotation mark that is not closed at the end of its cell, or "
            f"a cell of over {csv.field_size_limit():,} characters. Mend the row, or give "
            "--delimiter if the columns were split at the wrong sign",
            "quote",
        ) from None


@contextmanager
def open_delimited(
    stream: BinaryIO, size: int, options: ReadOptions, column: str | None
) -> Iterator[Source]:
    notes: list[str] = []
    if options.delimiter is not None and (
        len(options.delimiter) != 1 or options.delimiter in '"\r\n '
    ):
        raise InvalidInput.at("delimiter", "must be one character, not a quotation mark or a space")
    encoding = _encoding(stream, options.encoding, notes)
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding, newline="")
    try:
        first = list(islice(text, SAMPLE_ROWS)) or [""]
        first[0] = first[0].lstrip("\ufeff")
        declared = _DECLARED.fullmatch(first[0])
        if declared and declared[1] in _DELIMITERS:
            first[0], delimiter = "", options.delimiter or declared[1]
        else:
            delimiter = options.delimiter or _delimiter(first, column)
        lines = chain.from_iterable(_blocks(text, first, delimiter))
        yield Source(_rows(lines, delimiter), lambda: stream.tell() / size, delimiter, notes)
    finally:
        # The stream is the caller's to close.
        text.detach()
