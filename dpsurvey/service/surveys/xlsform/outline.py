"""Flattening pyxform's tree into the rows that can be imported, each with the groups around it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pyxform.question_type_dictionary import QUESTION_TYPE_DICT

from dpsurvey.model.conditions import MAX_OPTIONS
from dpsurvey.service.surveys.xlsform.changes import Changes, Kind
from dpsurvey.service.surveys.xlsform.expressions import parse
from dpsurvey.service.surveys.xlsform.sheets import Row, is_box_for_other

SELECT_ONE, SELECT_MULTIPLE = "select one", "select all that apply"
_BY_DATA_TYPE = {
    **dict.fromkeys(("date", "time", "dateTime"), Kind.DATE),
    **dict.fromkeys(("geopoint", "geotrace", "geoshape"), Kind.PLACE),
    **dict.fromkeys(("binary", "barcode"), Kind.UPLOAD),
}
_BY_TYPE = {
    **dict.fromkeys(("calculate", "hidden", "xml-external", "csv-external"), Kind.CALCULATION),
    **dict.fromkeys(("repeat", "loop"), Kind.REPEAT),
    **{"rank": Kind.RANK, "osm": Kind.PLACE, "select one external": Kind.EXTERNAL},
}
_KOBO_GROUPS = {"rank": Kind.RANK, "kobomatrix": Kind.MATRIX}


@dataclass(eq=False)
class Entry:
    """A question, a note or a group. `grid` is the row whose label heads the grid that it is in."""

    row: Row
    groups: tuple["Entry", ...]
    grid: "Entry | None" = None

    @property
    def name(self) -> str:
        return str(self.row["name"]).replace("generated_note_name_", "note_in_row_")

    def bound(self, column: str) -> str:
        return str(self.row.get("bind", {}).get(column, ""))

    def flag(self, column: str) -> bool | None:
        """Read a column such as `required`. Return None if it is neither plainly yes nor no."""
        own = parse(self.bound(column).lower() or "no")
        meanings = {parse("yes"): True, parse("1"): True, parse("no"): False, parse("0"): False}
        return meanings.get(own)

    @property
    def appearances(self) -> list[str]:
        return str(self.row.get("control", {}).get("appearance", "")).lower().split()

    @property
    def kind(self) -> str:
        """Return the type. Older names for a type are known by what pyxform makes of them."""
        if (own := str(self.row["type"])) in ("range", SELECT_ONE, SELECT_MULTIPLE):
            return own
        if own in ("note", "q note", "add note prompt"):
            return "note"
        data_type, control = _traits(own)
        if control == "trigger" and data_type != "geopoint":
            return "acknowledge"
        if own in ("text", "string") and self.flag("readonly") and not self.bound("calculate"):
            return "note"
        return {"int": "integer", "decimal": "decimal"}.get(data_type, own)


def _traits(kind: str) -> tuple[str, str]:
    known = QUESTION_TYPE_DICT.get(kind, {})
    return known.get("bind", {}).get("type", ""), known.get("control", {}).get("tag", "")


def _why_left_out(entry: Entry, lists: dict[str, Any]) -> Kind | None:
    if entry.kind == "group":
        return next(filter(None, map(_KOBO_GROUPS.get, entry.appearances)), None)
    if entry.kind == "note" or entry.kind in _BY_TYPE:
        return _BY_TYPE.get(entry.kind)
    if entry.flag("readonly") or (entry.bound("calculate") and not entry.row.get("label")):
        return Kind.CALCULATION
    if entry.kind in (SELECT_ONE, SELECT_MULTIPLE):
        if entry.row.get("itemset") not in lists or "search(" in "".join(entry.appearances):
            return Kind.EXTERNAL
        return Kind.LONG_LIST if len(lists[entry.row["itemset"]]) > MAX_OPTIONS else None
    if entry.kind in ("integer", "decimal", "range", "acknowledge"):
        return None
    if entry.kind not in QUESTION_TYPE_DICT:
        return Kind.UNKNOWN_TYPE
    data_type, control = _traits(entry.kind)
    if control in ("", "action", "trigger"):
        return Kind.METADATA
    if is_box_for_other(entry.row):
        return Kind.OTHER
    return _BY_DATA_TYPE.get(data_type, Kind.TEXT)


def _names_in(row: Row) -> Iterator[str]:
    for child in row.get("children", ()):
        if not child["name"].startswith(("generated_", "reserved_name_")):
            yield child["name"]
        yield from _names_in(child)


def _mark_grids(group: Entry, children: list[Entry], changes: Changes) -> list[Entry]:
    """Give each row of a table its heading. Return the children without the rows of headings."""
    rows = [own for own in children if own.kind != "note"]
    is_table = (
        "field-list" in group.appearances
        and "label" in group.row
        and len(rows) > 1
        and {(own.kind, own.row.get("itemset")) for own in rows}
        == {(SELECT_ONE, rows[0].row.get("itemset"))}
    )
    in_table = [own for own in rows if is_table or {"list", "list-nolabel"} & set(own.appearances)]
    kept, heading = [], group
    for child in children:
        is_select = child.kind in (SELECT_ONE, SELECT_MULTIPLE)
        if is_select and in_table and "label" in child.appearances:
            if child.bound("relevant"):
                changes.add(Kind.HEADING, child.name, child.bound("relevant"))
            heading = child if {"label", "hint"} & child.row.keys() else group
            continue
        if is_select and child in in_table:
            child.grid = heading
        kept.append(child)
    return kept


def entries(parent: Entry, lists: dict[str, Any], changes: Changes) -> Iterator[Entry]:
    """Yield what can be imported, in the form's order, with each group before what is in it."""
    groups = (*parent.groups, parent) if parent.kind == "group" else ()
    children = [Entry(row, groups) for row in parent.row["children"]]
    for child in _mark_grids(parent, children, changes):
        row = child.row
        if reason := _why_left_out(child, lists):
            inside = ", ".join(_names_in(row))
            detail = row["type"] if reason is Kind.UNKNOWN_TYPE else inside and f"with {inside}"
            changes.add(reason, child.name, detail)
        elif child.kind != "group":
            yield child
        else:
            inner = row["children"]
            if inner and inner[0]["name"].startswith("generated_table_list_label_"):
                moved = inner.pop(0)  # pyxform moves a table's label and hint to a note.
                row |= {part: moved[part] for part in ("label", "hint") if part in moved}
            yield child
            yield from entries(child, lists, changes)
