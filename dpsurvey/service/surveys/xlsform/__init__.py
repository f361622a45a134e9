"""Reading an XLSForm as a survey, with an account of all that was left out or changed.

`workbook` reads the cells, `sheets` has pyxform make a tree of them, and `outline` flattens that.
`assembly` then builds the definition, with its questions from `questions` and its skip logic from
`rules`.
"""

from dataclasses import dataclass
from pathlib import PurePath
from typing import IO

from dpsurvey.datafiles.formats import unreadable
from dpsurvey.model.survey import Survey
from dpsurvey.service.surveys.xlsform import assembly, sheets, workbook
from dpsurvey.service.surveys.xlsform.changes import Change, Changes
from dpsurvey.service.surveys.xlsform.diagrams import TooIntricate

_SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods", ".csv")


@dataclass(frozen=True)
class ImportedForm:
    survey: Survey
    changes: tuple[Change, ...]


def is_spreadsheet(file: IO[bytes], file_name: str) -> bool:
    """Return whether an upload is meant as an XLSForm, going by its first bytes and its name."""
    start = file.read(8)
    file.seek(0)
    return start.startswith((workbook.XLSX, workbook.XLS)) or file_name.lower().endswith(
        _SPREADSHEETS
    )


def read(file: IO[bytes], file_name: str) -> ImportedForm:
    """Read an XLSForm. Every question that can be randomized is."""
    changes = Changes()
    try:
        form = sheets.form(workbook.read(file), changes)
        survey = assembly.survey(form, PurePath(file_name).stem, changes)
    except (RecursionError, TooIntricate):
        message = "its groups or conditions are too intricate to follow. Simplify them"
        raise unreadable(message, "too_large") from None
    return ImportedForm(survey, changes.grouped())
