"""The columns in which survey tools mark rows as previews, as unfinished, or as repeats.

Whether such a row belongs in the result is for the user to say, so it is counted, with a note.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.rows import Mask
from dpsurvey.datafiles.cells import EMPTY, NO
from dpsurvey.datafiles.column import Column
from dpsurvey.datafiles.formats import Choice, Setting, note
from dpsurvey.datafiles.names import Header
from dpsurvey.datafiles.reader import FileColumns
from dpsurvey.datafiles.text import rows_of
from dpsurvey.datafiles.tools import QUALTRICS, squashed

_TRIALS, _UNFINISHED = "previews, tests or spam", "unfinished"
_STATUS_CODES = {"1", "2", "8", "9", "12", "17"}
_STATUSES = {"survey preview", "survey test", "spam", "possible spam"}
_STATUSES |= {"survey preview spam", "imported spam", "offline survey preview"}
_REJECTED = {"not approved", "validation_status_not_approved"}
# LimeSurvey's codes, and its names in English, German, French and Spanish.
_SUBMITTED = ("submitdate", "datesubmitted", "datumabgeschickt", "datedesoumission", "fechadeenvío")
_LAST_PAGE = ("lastpage", "startlanguage", "letzteseite", "dernièrepage", "últimapágina")
_FORM_END = re.compile(r"\w+_complete|Complete\?( \(column \d+\))?")
_PLAIN_NAME = re.compile(r"[\w ?()]{1,60}")


@dataclass(frozen=True)
class _Mark:
    """Rows are of this `kind` where the column at `place` has one of the `keys`."""

    kind: str
    place: int
    keys: set[str]


class Bookkeeping:
    """The columns of this sort that a file has. They are at `places`, and must be read too.

    Of those at `dates`, it only matters whether a cell holds a date.
    """

    def __init__(self, header: Header, answer: int) -> None:
        self._names: dict[str, int] = {}
        for place, own in enumerate(header.headings):
            # LimeSurvey can write a code before each name, as in "lastpage. Last page".
            for name in filter(None, (own.name.partition(". ")[0], own.question, *own.aliases)):
                self._names.setdefault(squashed(name), place)
        self._marks: list[_Mark] = []
        self._parts: list[int] = []
        self._person = self._place("parentindex")
        is_qualtrics = header.tool == QUALTRICS
        statuses = _STATUSES | _STATUS_CODES if is_qualtrics else _STATUSES
        self._mark(_TRIALS, self._place("status", "responsetype"), statuses)
        if is_qualtrics:
            self._mark(_TRIALS, self._place("distributionchannel"), {"preview", "test"})
            self._mark(_UNFINISHED, self._place("finished"), NO)
        submitted = None if self._place(*_LAST_PAGE) is None else self._place(*_SUBMITTED)
        self._mark(_UNFINISHED, submitted, {"", "n"})
        self.dates = set() if submitted is None else {submitted}
        self._mark("not approved", self._place("validationstatus"), _REJECTED)
        self._add_redcap([own.name for own in header.headings], answer)
        self._marks = [mark for mark in self._marks if mark.place != answer]
        self.places = [*self._parts, *(mark.place for mark in self._marks)]
        self.places += [] if self._person is None else [self._person]

    def _mark(self, kind: str, place: int | None, keys: set[str]) -> None:
        if place is not None:
            self._marks.append(_Mark(kind, place, keys))

    def _add_redcap(self, names: list[str], answer: int) -> None:
        """REDCap has a row for each of a record's events and repeated forms."""
        # Each form's columns end with one that says whether the form is complete.
        ends = [p for p, name in enumerate(names) if _FORM_END.fullmatch(name)]
        has_own_names = any(name.startswith("redcap_") for name in names)
        if not (has_own_names or squashed(names[0]) == "recordid" or len(names) - 1 in ends):
            return
        end = next((place for place in ends if place > answer), None)
        self._mark("marked as incomplete", end, {"0", "incomplete"})
        event = self._place("redcapeventname", "eventname")
        form = self._place("redcaprepeatinstrument", "repeatinstrument")
        self._parts = [place for place in (event, form) if place is not None]
        if self._parts and 0 not in (answer, *self._parts):
            self._person = 0

    def _place(self, *names: str) -> int | None:
        return next((self._names[name] for name in names if name in self._names), None)

    def asked(self, read: FileColumns, answered: Mask) -> Mask:
        """Mark the entries of the events and forms in which the question was asked at all."""
        asked = np.ones(len(answered), bool)
        for column in (read.columns[place] for place in self._parts):
            own = np.isin(column.codes, column.codes[answered])
            if left_out := column.count[asked & ~own].sum():
                message = f"Rows left out as events or forms in {column.named} without the question"
                read.notes.append(note(f"{message}: {round(left_out):,}"))
            asked &= own
        return asked

    def remark(self, read: FileColumns, used: Mask) -> None:
        """Note the rows among those `used` that the user may not want to count."""
        for kind in dict.fromkeys(mark.kind for mark in self._marks):
            _remark_on_marks(read, [mark for mark in self._marks if mark.kind == kind], used)
        if self._person is not None:
            column = read.columns[self._person]
            people, rows = len(np.unique(column.codes[used])), column.count[used].sum()
            if people < rows:
                message = (
                    f"The {rows_of(rows)} with a report have only {people:,} different values in "
                    f"{column.named}. Each row counts as one person, so the intervals may be too "
                    "narrow"
                )
                read.notes.append(note(message, "To keep one event or instance, use {where}"))


def _conditions(column: Column, place: int, texts: Iterable[int]) -> list[str]:
    """Write the conditions that leave these texts out, with no free text of the file's in them."""
    name = column.heading.name
    name = name if _PLAIN_NAME.fullmatch(name) else f"column {place + 1}"
    cells = (column.texts[text] for text in texts)
    return [f"{name}!={cell if _PLAIN_NAME.fullmatch(cell) else EMPTY}" for cell in cells]


def _remark_on_marks(read: FileColumns, marks: list[_Mark], used: Mask) -> None:
    marked, conditions = np.zeros(len(used), bool), []
    for mark in marks:
        column = read.columns[mark.place]
        own = column.holds(mark.keys)[column.codes] & used & ~marked
        conditions += _conditions(column, mark.place, np.unique(column.codes[own]).tolist())
        marked |= own
    if marked.any():
        rows = round(column.count[marked].sum())
        message = f"Rows that are counted although they are {marks[0].kind}: {rows:,}"
        remedy = "To leave them out, give " + " ".join(f"{{where}} '{own}'" for own in conditions)
        setting = Setting("Leave them out", "where", tuple(conditions))
        read.notes.append(Choice((), message, "marked", f"{remedy}.", (setting,)))
