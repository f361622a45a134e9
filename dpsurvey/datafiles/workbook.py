"""Reading the rows of an xlsx workbook: choosing the sheet, and turning its cells into text."""

import datetime
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any, BinaryIO

from dpsurvey.datafiles.formats import MAX_BYTES, SAMPLE_ROWS, FileRows, ReadOptions, unreadable
from dpsurvey.datafiles.text import fold, has_name, quoted
from dpsurvey.errors import InvalidInput, Problem

# Sheets are streamed, but every other part of a workbook is held in memory once unpacked.
_MAX_UNPACKED = 10 * MAX_BYTES
_MAX_ROWS = 2**20
_OTHER_SHEET = "For another, set {sheet}."


@contextmanager
def _as_refusal() -> Iterator[None]:
    # openpyxl has no error class of its own for a damaged file: any exception may come out.
    try:
        yield
    except (InvalidInput, MemoryError):
        raise
    except Exception:
        raise unreadable("it is damaged, or not an xlsx workbook. Save it as xlsx or CSV") from None


def _check_unpacked_size(stream: BinaryIO) -> None:
    with zipfile.ZipFile(stream) as archive:
        parts = archive.infolist()
    held = sum(part.file_size for part in parts if "worksheets/" not in part.filename)
    if held > MAX_BYTES or sum(part.file_size for part in parts) > _MAX_UNPACKED:
        raise unreadable(
            f"unpacked, it is over the limit of {_MAX_UNPACKED >> 20:,} MiB, or of "
            f"{MAX_BYTES >> 20} MiB outside its sheets. Save it as CSV",
            "too_large",
        )


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        text = f"{value:.15g}"
        # The point in 1.234 could be taken for a thousands separator; that in 1.2340 cannot.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)


def _rows(sheet: Any) -> Iterator[list[str]]:
    with _as_refusal():
        # The size that a sheet states is often wrong, and would cut rows off.
        sheet.reset_dimensions()
        for number, row in enumerate(sheet.iter_rows(values_only=True)):
            if number >= _MAX_ROWS:
                raise unreadable(f"a sheet can have at most {_MAX_ROWS:,} rows", "too_large")
            yield [_text(value) for value in row]


def _sheet(sheets: list[Any], wanted: str | None, column: str | None) -> Any:
    """Return the sheet that was asked for, or else the first visible one that names `column`."""
    if wanted is not None:
        for sheet in sheets:
            if fold(sheet.title) == fold(wanted):
                return sheet
        titles = ", ".join(quoted(sheet.title) for sheet in sheets)
        raise InvalidInput.at("sheet", f"there is no such sheet; there are {titles}")
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    if not visible:
        raise unreadable("it has no sheet of cells", "empty")
    naming = (s for s in visible if any(has_name(r, column) for r in islice(_rows(s), SAMPLE_ROWS)))
    return next(naming, visible[0])


@contextmanager
def open_workbook(stream: BinaryIO, options: ReadOptions, column: str | None) -> Iterator[FileRows]:
    # Imported here so that reading a CSV file does not wait for it.
    from openpyxl import load_workbook

    # openpyxl warns of styles and extensions that saving would lose, and we never save.
    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
    with _as_refusal():
        _check_unpacked_size(stream)
        book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        sheet = _sheet(book.worksheets, options.sheet, column)
        guessed = len(book.worksheets) > 1 and options.sheet is None
        note = Problem((), f"Read the sheet {quoted(sheet.title)}", remedy=_OTHER_SHEET)
        yield FileRows(_rows(sheet), None, [note] if guessed else [])
