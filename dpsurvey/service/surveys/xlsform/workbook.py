"""Reading the cells of an XLSForm's sheets, within limits that keep an import quick.

pyxform's own readers have no limits, and silently stop at a run of empty rows or columns.
"""

import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import IO, Any

from dpsurvey.datafiles.formats import unreadable
from dpsurvey.datafiles.text import fold, listed, quoted
from dpsurvey.errors import InvalidInput

XLSX, XLS = b"PK", b"\xd0\xcf\x11\xe0"
MAX_FILE_BYTES = 4 << 20
MAX_UNPACKED_BYTES = 20 << 20
MAX_TAGS = 600_000
MAX_ROWS = {"survey": 2_000, "choices": 20_000, "settings": 2_000, "external_choices": 20_000}
MAX_CELLS = 2_000_000
MAX_CHARACTERS = 2_000_000
MAX_CELL_CHARACTERS = 32_767  # This is also the limit of Excel.
_LAST_ROW = 2**20

# The cells that are not empty, by the number of their row and then of their column, both from 1.
Sheet = dict[int, dict[int, Any]]
_Sheets = Iterator[tuple[str, Iterable[Sequence[Any]]]]


def _check_archive(raw: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        parts = archive.infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            limit = f"{MAX_UNPACKED_BYTES >> 20} MiB"
        # openpyxl's time goes by the number of elements, and it reads a whole row at once.
        elif sum(own.count(b"<") - own.count(b"</") for own in map(archive.read, parts)) > MAX_TAGS:
            limit = f"{MAX_TAGS:,} XML elements"
        else:
            return
    remedy = "Copy the form's own cells to a new workbook"
    raise unreadable(f"it unpacks to over the limit of {limit}. {remedy}", "too_large")


def _xlsx_sheets(raw: bytes) -> _Sheets:
    from openpyxl import load_workbook

    _check_archive(raw)
    # openpyxl warns of styles and extensions that saving would lose, and we never save.
    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
    book = load_workbook(io.BytesIO(raw), read_only=True, data_only=True, keep_links=False)
    with closing(book):
        sheet: Any
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # The size that a sheet states is often wrong.
            yield sheet.title, sheet.iter_rows(values_only=True)


class _ReadOnce(dict[int, int]):
    def __getitem__(self, key: int) -> int:
        return self.pop(key)


def _xls_stream(raw: bytes) -> bytes:
    """Unpack an xls file. Left alone, xlrd would follow a damaged one's loop for ever."""
    from xlrd.compdoc import CompDoc

    container = CompDoc(raw, logfile=io.StringIO())
    container.SSAT = _ReadOnce(enumerate(container.SSAT))
    stream: bytes = container.get_named_stream("Workbook") or container.get_named_stream("Book")
    if stream.startswith(XLS):
        raise ValueError("a container holds another")
    return stream


def _xls_sheets(raw: bytes) -> _Sheets:
    import xlrd

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    def rows(position: int) -> Iterator[list[Any]]:
        for row in book.sheet_by_index(position).get_rows():
            yield [value(cell) for cell in row]

    options = {"on_demand": True, "ragged_rows": True, "logfile": io.StringIO()}
    with xlrd.open_workbook(file_contents=_xls_stream(raw), **options) as book:
        for position, title in enumerate(book.sheet_names()):
            yield title, rows(position)


def _filled(name: str, rows: Iterable[Sequence[Any]]) -> Sheet:
    def past(limit: str) -> InvalidInput:
        return unreadable(f"the sheet {quoted(name)} is past the limit of {limit}", "too_large")

    sheet: Sheet = {}
    cells = characters = 0
    for number, row in enumerate(rows, 1):
        if (cells := cells + len(row)) > MAX_CELLS:
            raise past(f"{MAX_CELLS:,} cells")
        own = {n: cell for n, cell in enumerate(row, 1) if cell is not None and str(cell).strip()}
        if number > (MAX_ROWS[name] if own else _LAST_ROW):
            raise past(f"{MAX_ROWS[name]:,} rows")
        if own:
            lengths = [len(str(cell)) for cell in own.values()]
            if max(lengths) > MAX_CELL_CHARACTERS:
                raise past(f"{MAX_CELL_CHARACTERS:,} characters in a cell, in row {number}")
            if (characters := characters + sum(lengths)) > MAX_CHARACTERS:
                raise past(f"{MAX_CHARACTERS:,} characters")
            sheet[number] = own
    return sheet


def _form_sheets(found: _Sheets) -> dict[str, Sheet]:
    sheets: dict[str, Sheet] = {}
    titles = []
    for title, rows in found:
        titles.append(quoted(title))
        if (name := fold(title)) in sheets:
            raise unreadable(f"it has two sheets named {quoted(name)}. Rename one of them")
        if name in MAX_ROWS:
            sheets[name] = _filled(name, rows)
    if "survey" not in sheets:
        raise unreadable(
            f"it is not an XLSForm, which has a sheet named 'survey'. It has {listed(titles, 6)}"
        )
    return sheets


def read(file: IO[bytes]) -> dict[str, Sheet]:
    """Return the sheets that make up the form, by their names in small letters."""
    raw = file.read(MAX_FILE_BYTES + 1)
    if len(raw) > MAX_FILE_BYTES:
        raise unreadable(f"the limit for an XLSForm is {MAX_FILE_BYTES >> 20} MiB", "too_large")
    if not raw.startswith((XLSX, XLS)):
        raise unreadable("it is not an XLSForm, which is an Excel workbook (.xlsx or .xls)")
    # Neither library has an error class of its own for a damaged file: any exception may come out.
    try:
        return _form_sheets(_xlsx_sheets(raw) if raw.startswith(XLSX) else _xls_sheets(raw))
    except (InvalidInput, MemoryError):
        raise
    except Exception:
        raise unreadable(
            "it is damaged, has a password, or is not an Excel workbook. Save it again as .xlsx"
        ) from None
