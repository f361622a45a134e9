"""Finding the header among a file's first rows, and the rows under it that belong to it."""

from collections.abc import Sequence

from dpsurvey.datafiles import tools
from dpsurvey.datafiles.formats import ReadOptions, Row, note, unreadable
from dpsurvey.datafiles.likeness import has_code, is_fence, is_labels, is_like_data, is_names
from dpsurvey.datafiles.names import Header, part_pattern
from dpsurvey.datafiles.surveymonkey import is_surveymonkey, surveymonkey
from dpsurvey.datafiles.text import count_filled, fold, has_name, listed, quoted, tidy
from dpsurvey.errors import InvalidInput

# Of the rows that name the answer's column, this many of the fullest are examined.
_CANDIDATES = 3


def _row(sample: Sequence[Row], index: int) -> Row:
    return sample[index] if index < len(sample) else []


def _tool_header(sample: Sequence[Row], index: int) -> Header | None:
    """Return the header of Qualtrics or SurveyMonkey, if one of several rows starts here."""
    # A file that passed between systems may have a blank line after each row.
    filled = [n for n in range(index + 1, index + 5) if count_filled(_row(sample, n))]
    places = [index, *filled, len(sample), len(sample)][:3]
    names, second, third = (_row(sample, place) for place in places)
    below = sample[places[1] + 1 :]
    if is_surveymonkey(names, second, below):
        header = surveymonkey(names, second, index + 1, below)
    elif 2 * count_filled(names) <= count_filled(second):
        return None
    elif tools.is_import_ids(third):
        header = tools.qualtrics([names, second, third], index + 1, sample[places[2] + 1 :])
    elif tools.is_import_ids(second) or tools.is_qualtrics_questions(names, second):
        header = tools.qualtrics([names, second], index + 1, below)
    else:
        return None
    header.end = places[len(header.rows) - 1] + 1
    return header


def _plain_header(sample: Sequence[Row], index: int, options: ReadOptions) -> Header:
    rows, second = [sample[index]], _row(sample, index + 1)
    is_person = options.first_row is not None or has_code(second, options.missing)
    if not is_person and is_labels(second, sample[index + 2 :]):
        rows.append(second)
    below = sample[index + len(rows) :]
    if tools.is_qualtrics(rows[0]):
        return tools.qualtrics(rows, index + 1, below)
    return Header(tools.plain_headings(rows[0], _row(rows, 1), below), index + 1, rows)


def first_full_row(sample: Sequence[Row]) -> int | None:
    """Return the index of the first row that is over half as full as the fullest."""
    widths = [0 if is_fence(row) else count_filled(row) for row in sample]
    most = max(widths, default=0)
    return next((index for index, width in enumerate(widths) if 2 * width > most), None)


def _row_of_names(sample: Sequence[Row], first: int, column: str | None) -> int:
    """Find the fullest row that names `column`, unless that is somebody's answer."""
    if column is None:
        return first
    naming = [index for index, row in enumerate(sample) if has_name(row, column)]
    naming.sort(key=lambda index: -count_filled(sample[index]))
    has_part = any(map(part_pattern(column).search, map(fold, sample[first])))
    for index in naming[:_CANDIDATES]:
        if index <= first:
            is_title = index < first and has_part and count_filled(sample[index]) == 1
            return first if is_title else index
        others = [*sample[index + 1 :], *sample[first + 1 : index]]
        is_fuller = count_filled(sample[index]) > count_filled(sample[first])
        if (is_fuller or not has_part) and not is_like_data(sample[index], others, False):
            return index
    return first


def _search(sample: Sequence[Row], options: ReadOptions, column: str | None) -> Header:
    if (first := first_full_row(sample)) is None:
        raise unreadable("it is empty", "empty")
    # A question that spans many columns leaves SurveyMonkey's first row mostly empty.
    for index in range(max(first - 2, 0), first + 1):
        if header := _tool_header(sample, index):
            return header
    index = _row_of_names(sample, first, column)
    if header := _tool_header(sample, index):
        return header
    if not is_names(sample[index], sample[index + 1 :], column):
        # Names over only some of the columns make a row that is too empty to be found otherwise.
        above = sample[index - 1] if index else []
        if count_filled(above) > 1 and not is_like_data(above, sample[index:]):
            return _plain_header(sample, index - 1, options)
        cells = listed([quoted(tidy(cell)) for cell in sample[index]], 4)
        raise unreadable(
            f"it seems to have no row of column names: row {index + 1:,} has {cells}, which is "
            "like the rows below it",
            "no_header",
            "Add a row of names at the top. If the file has one, give its number in {header_row}",
        )
    return _plain_header(sample, index, options)


def find_header(sample: Sequence[Row], options: ReadOptions, column: str | None) -> Header:
    """Return the header, with notes on the rows that it takes up. `column` helps to find it."""
    if not options.header_row:
        header = _search(sample, options, column)
    elif options.header_row <= len(sample):
        index = options.header_row - 1
        header = _tool_header(sample, index) or _plain_header(sample, index, options)
        if len(header.rows) == 1 and is_like_data(sample[index], sample[index + 1 :]):
            # Rows that equal such a header are people, and must not be left out as its repeats.
            header.rows = []
    else:
        raise InvalidInput.at("header_row", f"the file has only {len(sample):,} rows")
    if header.row > 1:
        header.notes.append(note(f"The header is on row {header.row:,}"))
    if extra := header.end - header.row:
        joined = f"rows {header.row + 1:,} {'and' if extra == 2 else 'to'} {header.end:,}"
        rows = f"row {header.end:,}" if extra == 1 else joined
        if header.tool:
            said = note(f"Rows left out as part of {header.tool}'s header: {extra} ({rows})")
        else:
            cells = listed([quoted(tidy(cell)) for cell in header.rows[1] if cell.strip()], 2)
            message = f"Rows left out as labels or units: 1 ({rows}, which has {cells})"
            said = note(message, "If that is a person's row, give its number in {first_row}")
        header.notes.append(said)
    return header
