"""Writing tables as a workbook, in one pass.

openpyxl and XlsxWriter either hold a whole sheet in memory or put it in a named temporary file,
which a crash would leave behind with the reports in it. So a plain workbook is written here.
"""

import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import escape
from itertools import chain, zip_longest

from dpsurvey.errors import InvalidInput
from dpsurvey.service.results.exports.tables import (
    Cell,
    CellRun,
    Chunks,
    CountedRows,
    ExportTable,
    in_chunks,
)

MAX_ROWS, MAX_COLUMNS = 2**20 - 1, 2**14
MAX_CELL_UNITS = 2**15 - 1  # Excel counts in UTF-16, where an emoji is two
# A larger sheet would need ZIP64, which not every spreadsheet program reads.
MAX_BYTES = 2_000_000_000

_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPES = "application/vnd.openxmlformats-officedocument.spreadsheetml"
MEDIA_TYPE = f"{_TYPES}.sheet"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# A spreadsheet reads _x0041_ as the letter A. This matches after the first underscore.
_INSIDE_ESCAPE = re.compile("(?<=_)(?=x[0-9A-Fa-f]{1,4}_)")
_EMPTY_ROW = b"<row></row>"
_STYLES = (
    f'<styleSheet {_MAIN}><fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>'
    '<cellXfs count="1"><xf xfId="0"/></cellXfs><cellStyles count="1">'
    '<cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)
_SHEET_START = (
    f'{_XML}<worksheet {_MAIN}><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView>'
    '</sheetViews><sheetFormatPr defaultColWidth="16" defaultRowHeight="15"/><sheetData>'
).encode()


def _text(text: str) -> str:
    space = ' xml:space="preserve"' if text != text.strip() else ""
    encoded = _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text, quote=False))
    return f"<t{space}>{encoded}</t>"


@lru_cache(1024, typed=True)  # A table has the same few texts and chances in row after row.
def _cell(cell: Cell) -> str:
    if cell is None:
        return "<c/>"
    if isinstance(cell, str):
        # Text that looks like an escape is cut into runs, which readers join as they are.
        parts = list(map(_text, _INSIDE_ESCAPE.split(cell)))
        text = "".join(f"<r>{part}</r>" for part in parts) if parts[1:] else parts[0]
        # An inline string is never taken for a formula.
        return f'<c t="inlineStr"><is>{text}</is></c>'
    return f"<c><v>{cell}</v></c>"


def _cells(run: CellRun) -> bytes:
    return "".join(map(_cell, run)).encode()


def size_of(run: CellRun) -> int:
    return len(_cells(run))


def check_size(rows: int, longest: Sequence[CellRun]) -> None:
    """Refuse a table that no sheet can hold. `longest` has the longest run at each place."""
    row = len(_EMPTY_ROW) + sum(map(size_of, longest))
    _check_limits(rows, sum(map(len, longest)), rows * row)


def _pieces(text: str) -> Iterator[str]:
    """Cut text into pieces that each fit a cell, after a space where there is one."""
    start = 0
    while start < len(text):
        units = text[start : start + MAX_CELL_UNITS].encode("utf-16-le")[: 2 * MAX_CELL_UNITS]
        piece = units.decode("utf-16-le", "ignore")  # This drops half an emoji at the end.
        if start + len(piece) < len(text):
            piece = piece[: piece.rfind(" ") + 1] or piece
        yield piece
        start += len(piece)


def _continued(row: CellRun) -> Iterator[CellRun]:
    """Continue text that is too long in rows below, which repeat the row's other cells."""
    cut = {
        place: pieces
        for place, cell in enumerate(row)
        if isinstance(cell, str)
        and 2 * len(cell) > MAX_CELL_UNITS
        and len(pieces := list(_pieces(cell))) > 1
    }
    if not cut:
        yield row
    for parts in zip_longest(*cut.values()):
        replaced = dict(zip(cut, parts, strict=True))
        yield tuple(replaced.get(place, cell) for place, cell in enumerate(row))


def fitted(table: ExportTable) -> ExportTable:
    """Fit a table that is in memory to the limits of a sheet and its cells, or refuse it."""
    whole = (tuple(chain(*runs)) for runs, times in table.rows for _ in range(times))
    rows = [part for row in whole for part in _continued(row)]
    _check_limits(len(rows), len(table.header), 0)  # quickly, before the bytes are counted
    _check_limits(len(rows), len(table.header), sum(len(_EMPTY_ROW + _cells(r)) for r in rows))
    return ExportTable.of(table.title, table.header, rows)


def _check_limits(rows: int, columns: int, size: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or size > MAX_BYTES:
        raise InvalidInput.at(
            "format",
            f"this table has {rows:,} rows and {columns:,} columns; the limits for xlsx are "
            f"{MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {MAX_BYTES // 10**9} GB unpacked. "
            "Export it as CSV",
        )


def _relations(targets: Sequence[tuple[str, str]]) -> str:
    listed = "".join(
        f'<Relationship Id="rId{n}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
        for n, (kind, target) in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'


def _parts(titles: Sequence[str]) -> dict[str, str]:
    """Return the XML of every file in the workbook but the sheets, by its path."""
    linked = [("worksheet", f"worksheets/sheet{n}.xml") for n, _ in enumerate(titles, 1)]
    linked.append(("styles", "styles.xml"))
    types = "".join(
        f'<Override PartName="/xl/{name}" ContentType="{_TYPES}.{kind}+xml"/>'
        for kind, name in [("sheet.main", "workbook.xml"), *linked]
    )
    sheets = "".join(
        f'<sheet name="{title}" sheetId="{n}" r:id="rId{n}"/>' for n, title in enumerate(titles, 1)
    )
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default '
        'Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
        "_rels/.rels": _relations([("officeDocument", "xl/workbook.xml")]),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATIONS}">'
        f"<bookViews><workbookView/></bookViews><sheets>{sheets}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": _relations(linked),
        "xl/styles.xml": _STYLES,
    }


class _Pipe:
    """A file that cannot seek, which makes `zipfile` write straight through."""

    def __init__(self) -> None:
        self._held = bytearray()

    def write(self, data: bytes) -> int:
        self._held += data
        return len(data)

    def flush(self) -> None: ...

    def close(self) -> None: ...

    def take(self) -> bytes:
        taken, self._held = bytes(self._held), bytearray()
        return taken


def _zipped(tables: Sequence[ExportTable]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in _parts([table.title for table in tables]).items():
            archive.writestr(name, _XML + text)
        for number, table in enumerate(tables, 1):
            lines = table.lines(_cells, b"<row>", b"", b"</row>")
            with archive.open(f"xl/worksheets/sheet{number}.xml", "w") as sheet:
                for chunk in in_chunks(chain([_SHEET_START], lines, [b"</sheetData></worksheet>"])):
                    sheet.write(chunk)
                    yield pipe.take()
    yield pipe.take()


def write_xlsx(tables: Sequence[ExportTable]) -> Chunks:
    return in_chunks(_zipped(tables))


def write_fitted(table: ExportTable, *small: ExportTable) -> Chunks:
    """Fit and write a table that can be read only once, or refuse it before the first byte.

    Only the compressed workbook is held in memory.
    """
    rows = size = 0

    def measured() -> CountedRows:
        nonlocal rows, size
        whole = (tuple(chain(*runs)) for runs, times in table.rows for _ in range(times))
        for row in chain.from_iterable(map(_continued, whole)):
            rows, size = rows + 1, size + len(_EMPTY_ROW) + len(_cells(row))
            if rows <= MAX_ROWS and size <= MAX_BYTES:  # The rest is only counted, for the refusal.
                yield [row], 1

    first = ExportTable(table.title, table.header, measured())
    chunks = list(write_xlsx([first, *map(fitted, small)]))
    _check_limits(rows, len(table.header), size)
    return (chunk for chunk in chunks)
