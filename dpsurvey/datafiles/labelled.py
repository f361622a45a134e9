"""Reading SPSS and Stata files through pyreadstat, with their labels and codes for no value."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, BinaryIO

from dpsurvey.datafiles.formats import MAX_BYTES, FileVariables, Heading, ReadOptions, unreadable
from dpsurvey.datafiles.numbers import cell_text, readings
from dpsurvey.datafiles.text import tidy

# Stata's formats before version 13 start with their number, the byte order and a 1.
_STARTS = {
    "SPSS": re.compile(rb"\$FL[23]@\(#\)"),
    "Stata": re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01"),
}
# The chosen columns are held in memory, and a compressed file can unpack to far more than its size.
_MAX_UNPACKED, _CELL_BYTES = 5 * MAX_BYTES, 40


def program_of(start: bytes) -> str | None:
    """Return the program whose files start with these bytes."""
    return next((name for name, pattern in _STARTS.items() if pattern.match(start)), None)


def _read(stream: BinaryIO, program: str, encoding: str | None, **chosen: Any) -> tuple[Any, Any]:
    try:
        import pyreadstat
    except ImportError:
        raise unreadable(
            f"it is in the format of {program}, which needs an extra package",
            "needs_extra",
            "Install that with pip install 'dpsurvey[stats]', or save the file as CSV",
        ) from None
    readers: dict[str, Callable[..., tuple[Any, Any]]]
    readers = {"SPSS": pyreadstat.read_sav, "Stata": pyreadstat.read_dta}
    read = readers[program]
    stream.seek(0)
    try:
        return read(stream, encoding=encoding, user_missing=True, output_format="dict", **chosen)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError):
        raise unreadable(
            f"it is in the format of {program}, but is damaged or has text in another encoding",
            remedy="Set {encoding}, or save the file as CSV",
        ) from None


def _is_missing(ranges: Sequence[dict[str, Any]], letters: Sequence[str], text: str) -> bool:
    """Return whether a cell is in one of SPSS's missing ranges, or is one of Stata's .a to .z."""
    number = readings(text)[0]
    return text in letters or any(
        text == tidy(own["lo"]) if isinstance(own["lo"], str) else own["lo"] <= number <= own["hi"]
        for own in ranges
    )


def _heading(name: str, about: Any) -> Heading:
    labels = about.variable_value_labels.get(name, {})
    ranges, letters = about.missing_ranges.get(name, []), []
    if about.file_format == "dta" and about.readstat_variable_types[name] != "string":
        letters = list("abcdefghijklmnopqrstuvwxyz")
    return Heading(
        name,
        tidy(about.column_names_to_labels.get(name) or ""),
        labels={tidy(cell_text(code)): tidy(label) for code, label in labels.items()},
        is_missing=partial(_is_missing, ranges, letters) if ranges or letters else None,
    )


def open_labelled(stream: BinaryIO, program: str, options: ReadOptions) -> FileVariables:
    read = partial(_read, stream, program, options.encoding)
    _, about = read(metadataonly=True)

    def cases(places: Sequence[int]) -> Iterator[Sequence[str]]:
        names = [about.column_names[place] for place in places]
        most = _MAX_UNPACKED // sum(_CELL_BYTES + about.variable_storage_width[n] for n in names)
        if (about.number_rows or 0) <= most:
            values, _ = read(usecols=names, row_limit=most + 1)
            if len(values[names[0]]) <= most:
                text = lru_cache(1 << 12)(cell_text)
                return zip(*(map(text, values[name]) for name in names), strict=True)
        raise unreadable(f"it is over the limit of {most:,} rows for these columns", "too_large")

    return FileVariables([_heading(name, about) for name in about.column_names], cases)
