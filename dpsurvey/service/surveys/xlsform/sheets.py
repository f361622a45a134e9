"""Finding each sheet's header, and having pyxform turn the rows into a tree of questions."""

import datetime
import re
from typing import Any

from openpyxl.utils import get_column_letter
from pyxform import aliases
from pyxform.errors import PyXFormError
from pyxform.xls2json import workbook_to_json
from pyxform.xls2json_backends import DefinitionData, xlsx_value_to_str

from dpsurvey.datafiles.formats import unreadable
from dpsurvey.datafiles.text import quoted, shortened, tidy
from dpsurvey.service.surveys.xlsform.changes import Changes, Kind
from dpsurvey.service.surveys.xlsform.workbook import Sheet

Row = dict[str, Any]

_MEDIA = ("image", "big-image", "audio", "video", "media")
_TRANSLATED = ("label", "hint", "guidance_hint", "constraint_message", "required_message", *_MEDIA)
_UNTRANSLATED = (
    *("type", "name", "relevant", "required", "constraint", "calculation", "appearance"),
    *("default", "read_only", "parameters", "choice_filter", "trigger", "disabled"),
    "kobo--score-choices",
)
_SETTINGS = ("form_title", "form_id", "default_language")
_CHOICE_COLUMNS = ("list_name", "name", "label", *_MEDIA)
# Only these columns go to pyxform, so that it refuses nothing for the sake of what is left out.
_READ = {
    "survey": (*_UNTRANSLATED, *_TRANSLATED),
    "choices": _CHOICE_COLUMNS,
    "external_choices": _CHOICE_COLUMNS,
    "settings": _SETTINGS,
}
_NEEDED = {"survey": ("type", "name"), "settings": ()}
_SYNONYMS = {
    **{"caption": "label", "relevance": "relevant", "calculate": "calculation"},
    **{"readonly": "read_only", "command": "type", "tag": "name", "value": "name"},
    **{"title": "form_title", "id_string": "form_id", "requiredmsg": "required_message"},
    **{"constraintmsg": "constraint_message", "constraining_message": "constraint_message"},
}
_SELECT = re.compile(rf"({'|'.join(aliases.select)}) (\S+)(.*)", re.IGNORECASE)
# KoboToolbox has groups of its own. Its rating is a table, and the other two cannot be asked.
_KOBO = re.compile(r"(begin|end)[ _](score|rank|kobomatrix)")


def _text(cell: Any) -> str:
    return str(xlsx_value_to_str(cell)).replace("_x000D_", "").strip()


def _column_name(cell: Any) -> str:
    """Spell a header in one way, so that `Label:French` is `label::French`."""
    header = re.sub(r"(?i)^(bind|control|body) ?::? ?(jr:)?", "", tidy(_text(cell)))
    header = re.sub(r"(?i)^media ?::? ?(?=image|big-image|audio|video)", "", header)
    first, *language = re.split(" ?::? ?", header, maxsplit=1)
    name = first.lower().replace(" ", "_")
    return "::".join([_SYNONYMS.get(name, name), *filter(None, language)])


def _header(name: str, sheet: Sheet) -> tuple[int, dict[int, str]]:
    """Return the number of the header's row, which may be below a title, and its columns."""
    needed = _NEEDED.get(name, ("list_name", "name"))
    for number, cells in sheet.items():
        names = {place: _column_name(cell) for place, cell in cells.items()}
        if set(needed) <= set(names.values()) and set(_READ[name]) & set(names.values()):
            return number, names
    if needed and (sheet or name == "survey"):
        wanted = " and ".join(map(quoted, needed))
        raise unreadable(f"the sheet {quoted(name)} has no header row with the columns {wanted}")
    top = min(sheet, default=1)
    return top, {place: _column_name(cell) for place, cell in sheet.get(top, {}).items()}


def _is_read(sheet_name: str, column: str) -> bool:
    first, _, language = column.partition("::")
    if language and (first not in _TRANSLATED or "::" in language):
        return False
    return first in _READ[sheet_name]


def _matters(sheet_name: str, column: str) -> bool:
    """Judge a column that is not read. Those of choices are mostly for filters, reported apart."""
    if sheet_name.endswith("choices"):
        return column.startswith("label")
    return column not in ("version", "allow_choice_duplicates")


def _rows(name: str, sheet: Sheet, changes: Changes) -> list[Row]:
    """List the rows from the second on, empty ones too, so that pyxform's row numbers are right."""
    top, names = _header(name, sheet)
    read = {place: column for place, column in names.items() if _is_read(name, column)}
    rows: list[Row] = [{} for _ in range(max(sheet, default=1) - 1)]
    for number, cells in sheet.items():
        if number <= top or all(names.get(n) == _column_name(cells[n]) for n in cells):
            continue
        # pyxform drops the translations of a label if the column with no language comes after them.
        for place, cell in sorted(cells.items(), key=lambda own: "::" in read.get(own[0], "")):
            if place in read:
                if rows[number - 2].setdefault(read[place], _text(cell)) != _text(cell):
                    column = quoted(read[place])
                    raise unreadable(f"the sheet {quoted(name)} has two columns for {column}")
                if isinstance(cell, datetime.date) and read[place].startswith(("name", "label")):
                    changes.add(Kind.DATE_CELL, f"row {number} of the sheet {name}")
            elif _matters(name, column := names.get(place, f"column {get_column_letter(place)}")):
                changes.add(Kind.COLUMN, column)
    return rows


def _tidy_survey(rows: list[Row], changes: Changes) -> None:
    """Spell the types as pyxform wants them, and set aside the rows that are no part of a form."""
    rating: Row = {}
    for number, row in enumerate(rows, 2):
        kind = tidy(row.get("type", ""))
        select = _SELECT.fullmatch(kind)
        kind = f"{select[1].lower()} {select[2]}{select[3].lower()}" if select else kind.lower()
        if aliases.yes_no.get(row.pop("disabled", "").lower()):
            changes.add(Kind.DISABLED, row.get("name", f"row {number}"))
            row.clear()
            continue
        if not kind and not {"name", "relevant"} & row.keys():
            if row:
                changes.add(Kind.STRAY_ROW, f"row {number} of the sheet survey")
            row.clear()
            continue
        if not kind:
            raise unreadable(f"row {number} of the sheet 'survey' has no type")
        if kobo := _KOBO.fullmatch(kind):
            kind = f"{kobo[1]} group"
            rating = row if kobo[0].startswith("begin") and kobo[2] == "score" else {}
            row["appearance"] = "table-list" if rating else kobo[2]
        elif kind == "score__row" and "kobo--score-choices" in rating:
            kind = f"select_one {rating['kobo--score-choices']}"
            row.setdefault("required", rating.get("required", "no"))
        elif kind.startswith("osm "):
            kind = "osm"
        row["type"] = kind
        if "name" in row:
            row["name"] = tidy(row["name"])


def is_box_for_other(row: Row) -> bool:
    """Recognise the text question that pyxform adds after a choice with `or_other`."""
    choice = row["name"].removesuffix("_other")
    return bool(row.get("bind", {}).get("relevant") == f"selected(../{choice}, 'other')")


def form(sheets: dict[str, Sheet], changes: Changes) -> Row:
    """Return pyxform's tree. Text in a column with no language is under the language "default"."""
    rows = {name: _rows(name, sheet, changes) for name, sheet in sheets.items()}
    _tidy_survey(rows["survey"], changes)
    if not any(rows["survey"]):
        raise unreadable("the sheet 'survey' has no questions")
    for number, row in enumerate(rows.get("choices", ()), 2):
        if row and "list_name" not in row:
            changes.add(Kind.STRAY_ROW, f"row {number} of the sheet choices")
    settings = next(filter(None, rows.get("settings", ())), {})
    # The other settings are kept from pyxform, which would make up a title and an id.
    rows["settings"] = [{"allow_choice_duplicates": "yes", "omit_instanceID": "yes"}]
    headers = {
        f"{name}_header": [dict.fromkeys(column for row in own for column in row)]
        for name, own in rows.items()
    }
    try:
        tree: Row = workbook_to_json(DefinitionData(**rows, **headers))
    except PyXFormError as error:
        said = re.sub(r"\[row : (\d+)\]", r"Row \1:", " ".join(str(error).split()))
        raise unreadable(f"it is not a valid XLSForm. {shortened(said, 400)}") from None
    except (AttributeError, ArithmeticError, LookupError, TypeError, ValueError):
        # pyxform does not check everything that it relies on, such as a range's parameters.
        raise unreadable("it is not a valid XLSForm. Check its types and parameters") from None
    if tree["title"] != tree["name"]:  # An old form may have its title in the sheet survey.
        settings.setdefault("form_title", tree["title"])
    return tree | {"settings": settings}
