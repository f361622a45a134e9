"""Reading SPSS and Stata files through pyreadstat, with their labels and codes for no value."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from importlib import import_module
from pathlib import Path
from string import ascii_lowercase
from typing import Any, BinaryIO

from dpsurvey.datafiles.formats import MAX_BYTES, FileVariables, Heading, ReadOptions, unreadable
from dpsurvey.datafiles.numbers import cell_text, readings
from dpsurvey.datafiles.text import tidy
from dpsurvey.datafiles.tools import UNANSWERED, is_qualtrics

# Stata's formats before version 13 start with their number, the byte order and a 1.
_STARTS = {
    "SPSS": re.compile(rb"\$FL[23]@\(#\)"),
    "Stata": re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01"),
}
# The chosen columns are held in memory, and a compressed file can unpack to far more than its size.
_MAX_UNPACKED, _CELL_BYTES = 5 * MAX_BYTES, 40
_SCRIPT, _MOST_SECONDS = str(Path(__file__).with_name("run_pyreadstat.py")), 120


def program_of(start: bytes) -> str | None:
    """Return the program whose files start with these bytes."""
    return next((name for name, pattern in _STARTS.items() if pattern.match(start)), None)


def _read(content: bytes, program: str, encoding: str | None, **chosen: Any) -> Any:
    # With -P the script's folder is not searched, where numbers.py would hide Python's own.
    command = [sys.executable, "-P", _SCRIPT, program, json.dumps({"encoding": encoding} | chosen)]
    try:
        done = subprocess.run(
            command, input=content, capture_output=True, check=True, timeout=_MOST_SECONDS
        )
    except subprocess.TimeoutExpired:
        message = f"it takes over the limit of {_MOST_SECONDS} seconds to read. Save it as CSV"
        raise unreadable(message, "too_large") from None
    except subprocess.CalledProcessError:
        raise unreadable(
            f"it is in the format of {program}, but is damaged or has text in another encoding",
            remedy="Set {encoding}, or save the file as CSV",
        ) from None
    return json.loads(done.stdout)


def _is_missing(ranges: Sequence[dict[str, Any]], letters: Sequence[str], text: str) -> bool:
    """Return whether a cell is in one of SPSS's missing ranges, or is one of Stata's .a to .z."""
    number = readings(text)[0]
    return text in letters or any(
        text == tidy(own["lo"]) if isinstance(own["lo"], str) else own["lo"] <= number <= own["hi"]
        for own in ranges
    )


def _heading(variable: dict[str, Any], program: str) -> Heading:
    ranges = variable["ranges"]
    letters = list(ascii_lowercase) if program == "Stata" and not variable["is_text"] else []
    question = tidy(variable["question"])
    labels = {tidy(cell_text(code)): tidy(label) for code, label in variable["labels"]}
    # Qualtrics and SurveyMonkey give a box one label, which also ends its question.
    is_box = len(labels) == 1 and all(own and question.endswith(own) for own in labels.values())
    return Heading(
        variable["name"] or "",
        question,
        tick_box=is_box,
        labels=labels,
        is_missing=partial(_is_missing, ranges, letters) if ranges or letters else None,
    )


def open_labelled(stream: BinaryIO, program: str, options: ReadOptions) -> FileVariables:
    try:
        import_module("pyreadstat")
    except ImportError:
        raise unreadable(
            f"it is in the format of {program}, which needs an extra package",
            "needs_extra",
            "Install that with pip install 'dpsurvey[stats]', or save the file as CSV",
        ) from None
    read = partial(_read, stream.read(), program, options.encoding)
    variables = read(metadataonly=True)["variables"]
    if is_qualtrics([variable["name"] or "" for variable in variables]):
        for variable in variables:
            variable["ranges"].append({"lo": int(UNANSWERED), "hi": int(UNANSWERED)})

    def cases(places: Sequence[int]) -> Iterator[Sequence[str]]:
        names = [variables[place]["name"] for place in places]
        most = _MAX_UNPACKED // sum(_CELL_BYTES + variables[place]["bytes"] for place in places)
        values = read(usecols=names, row_limit=most + 1)["values"]
        columns = [values.get(name, []) for name in names]
        if len(columns[0]) > most:
            message = f"it is over the limit of {most:,} rows for these columns"
            raise unreadable(message, "too_large")
        if len(set(map(len, columns))) > 1:
            raise unreadable("it is damaged: its columns have different numbers of rows")
        text = lru_cache(1 << 12)(cell_text)
        return zip(*(map(text, column) for column in columns), strict=True)

    return FileVariables([_heading(variable, program) for variable in variables], cases)
