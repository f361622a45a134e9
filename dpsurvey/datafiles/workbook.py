"""Reading the rows of an xlsx workbook: choosing the sheet, and turning its cells into text."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any, BinaryIO

from dpsurvey.datafiles.cells import kind
from dpsurvey.datafiles.formats import (
    MAX_BYTES,
    SAMPLE_ROWS,
    FileRows,
    ReadOptions,
    Row,
    note,
    unreadable,
)
from dpsurvey.datafiles.header import find_header, first_full_row
from dpsurvey.datafiles.numbers import cell_text
from dpsurvey.datafiles.text import fold, listed, quoted
from dpsurvey.errors import InvalidInput

# Sheets are streamed, but every other part of a workbook is held in memory once unpacked.
_MAX_UNPACKED = 10 * MAX_BYTES
_MAX_ROWS = 2**20
_SURE = 7  # The highest merit that a sheet can have.


@contextmanager
def _as_refusal() -> Iterator[None]:
    # openpyxl has no error class of its own for a damaged file: any exception may come out.
    try:
        yield
    except (InvalidInput, MemoryError):
        raise
    except Exception:
        raise unreadable("it is damaged, or not an xlsx workbook. Save it as xlsx or CSV") from None


def _check_archive(stream: BinaryIO) -> None:
    with zipfile.ZipFile(stream) as archive:
        parts = archive.infolist()
    names = [part.filename for part in parts]
    inside = [name for name in names if name.lower().endswith((".csv", ".tsv", ".xlsx", ".sav"))]
    if inside and "[Content_Types].xml" not in names:
        message = f"it is a zip archive that holds {listed(list(map(quoted, inside)), 3)}"
        raise unreadable(message, remedy="Unpack it, and use the file inside")
    held = sum(part.file_size for part in parts if "worksheets/" not in part.filename)
    if held > MAX_BYTES or sum(part.file_size for part in parts) > _MAX_UNPACKED:
        raise unreadable(
            f"it unpacks to over the limit of {_MAX_UNPACKED >> 20:,} MiB, or of "
            f"{MAX_BYTES >> 20} MiB outside its sheets. Save it as CSV",
            "too_large",
        )


def _text(value: object) -> str:
    if isinstance(value, str):
        # Excel writes a carriage return in this way, and openpyxl leaves it so.
        return value.replace("_x000D_", "")
    return "" if value is None else cell_text(value)


def _rows(sheet: Any) -> Iterator[list[str]]:
    with _as_refusal():
        # The size that a sheet states is often wrong, and would cut rows off.
        sheet.reset_dimensions()
        for number, row in enumerate(sheet.iter_rows(values_only=True)):
            if number >= _MAX_ROWS:
                raise unreadable(f"a sheet can have at most {_MAX_ROWS:,} rows", "too_large")
            yield [_text(value) for value in row]


def _merit(sample: list[Row], column: str | None) -> int:
    """Rate a sheet by how plainly its header names `column`, and by whether it holds data."""
    try:
        header = find_header(sample, ReadOptions(), column)
    except InvalidInput:
        return 0
    below = [row[:100] for row in sample[header.end : header.end + 20]]
    has_data = any(kind(cell) not in ("text", "missing") for row in below for cell in row)
    if column is None:
        return int(has_data)
    # A codebook has the name too, but in a row below its own header.
    is_top = header.row - 1 <= (first_full_row(sample) or 0)
    naming = (
        (2 + is_top) if header.find(column) is not None else int(bool(header.candidates(column)))
    )
    return 2 * naming + has_data


def _sheet(sheets: list[Any], wanted: str | None, column: str | None) -> Any:
    """Return the sheet that was asked for, or else the first visible one of the most merit."""
    if wanted is not None:
        for sheet in sheets:
            if fold(sheet.title) == fold(wanted):
                return sheet
        titles = ", ".join(quoted(sheet.title) for sheet in sheets)
        raise InvalidInput.at("sheet", f"there is no such sheet; there are {titles}")
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    if not visible:
        raise unreadable("it has no sheet of cells", "empty")
    best, best_merit = visible[0], -1
    for sheet in visible if len(visible) > 1 else ():
        if (merit := _merit(list(islice(_rows(sheet), SAMPLE_ROWS)), column)) > best_merit:
            best, best_merit = sheet, merit
        if merit == (1 if column is None else _SURE):
            break
    return best


@contextmanager
def open_workbook(stream: BinaryIO, options: ReadOptions, column: str | None) -> Iterator[FileRows]:
    # Imported here so that reading a CSV file does not wait for it.
    from openpyxl import load_workbook

    # openpyxl warns of styles and extensions that saving would lose, and we never save.
    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
    with _as_refusal():
        _check_archive(stream)
        book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        sheet = _sheet(book.worksheets, options.sheet, column)
        titles = [own.title for own in book.worksheets]
        others = listed([quoted(title) for title in titles if title != sheet.title], 6)
        said = note(
            f"Read the sheet {quoted(sheet.title)}, not {others}", "For another, set {sheet}"
        )
        notes = [said] if others and options.sheet is None else []
        yield FileRows(_rows(sheet), None, notes, titles, sheet.title)
