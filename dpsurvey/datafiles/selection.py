"""The user's choice of rows, and of the codes that mean no value in each column."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dpsurvey.analysis.rows import Mask
from dpsurvey.datafiles.cells import typed_key
from dpsurvey.datafiles.column import Column
from dpsurvey.datafiles.formats import ReadOptions, note
from dpsurvey.datafiles.names import Header
from dpsurvey.datafiles.reader import FileColumns
from dpsurvey.datafiles.text import listed, quoted, rows_of, tidy
from dpsurvey.errors import InvalidInput


@dataclass(frozen=True)
class _Condition:
    """This holds where the column at `place` has one of `values` or, if `negated`, none of them."""

    place: int
    negated: bool
    values: list[str]

    def texts(self, column: Column) -> Mask:
        """Mark the column's texts that are among the values."""
        found = np.zeros(len(column.texts), bool)
        for value in self.values:
            if column.heading.verbatim and tidy(value) in column.texts:
                found[column.texts.index(tidy(value))] = True
            else:
                found |= column.holds({typed_key(value)})
        return found

    def worded(self, column: Column) -> str:
        values = " or ".join(quoted(tidy(v)) if typed_key(v) else "empty" for v in self.values)
        return f"{column.named} is {'not ' * self.negated}{values}"


def _conditions(header: Header, typed: Sequence[str]) -> list[_Condition]:
    values = defaultdict(list)
    for text in typed:
        if "=" not in text:
            message = f"{quoted(text)} must be a column and a value, as in Finished=True"
            raise InvalidInput.at("where", message)
        name, value = header.split(text)
        negated = name.endswith("!") and header.find(name) is None
        values[header.require(name[:-1] if negated else name, "where"), negated].append(value)
    return [_Condition(place, negated, own) for (place, negated), own in values.items()]


class _Codes:
    """The codes that the user named in `field`, for every column or as COLUMN=CODE for one."""

    def __init__(self, header: Header, typed: Sequence[str], field: str) -> None:
        # A cell may itself hold an equals sign, so each text also stands for itself.
        self._everywhere = frozenset(map(typed_key, typed))
        self._own: dict[int, set[str]] = defaultdict(set)
        self.unplaced = []
        for text in typed:
            name, code = header.split(text) if "=" in text else ("", text)
            if header.candidates(name):
                self._own[header.require(name, field)].add(typed_key(code))
            elif name:
                self.unplaced.append(text)

    def of(self, place: int) -> frozenset[str]:
        return self._everywhere | self._own[place]


class Selection:
    """The options that choose rows and codes, checked against a header before any row is read."""

    def __init__(self, header: Header, options: ReadOptions) -> None:
        self._conditions = _conditions(header, options.where)
        self._missing = _Codes(header, options.missing, "missing")
        self._not_missing = _Codes(header, options.not_missing, "not_missing")
        self.places = [condition.place for condition in self._conditions]
        # The other conditions only ask whether a cell is empty.
        self.compared = {c.place for c in self._conditions if any(map(typed_key, c.values))}

    def apply(self, read: FileColumns) -> FileColumns:
        """Give each column its codes, and leave out the rows that fail a condition."""
        for text in [*self._missing.unplaced, *self._not_missing.unplaced]:
            if not any(own.holds({typed_key(text)}).any() for own in read.columns.values()):
                read.notes.append(note(f"{quoted(text)} names no column or cell, and did nothing"))
        columns = {}
        for place, column in read.columns.items():
            values = self._not_missing.of(place)
            missing = self._missing.of(place) - values
            columns[place] = replace(column, missing=missing, not_missing=values)
        read = replace(read, columns=columns)
        for condition in self._conditions:
            read = _where(read, condition, columns[condition.place])
        return read


def _values(column: Column) -> str:
    return column.show_all(np.ones(len(column.texts), bool), 12)


def _where(read: FileColumns, condition: _Condition, whole: Column) -> FileColumns:
    """Apply one condition. `whole` is its column as it was before any condition."""
    column = read.columns[condition.place]
    among = condition.texts(column)
    kept = (among != condition.negated)[column.codes]
    if not kept.any():
        holder = "it has"
        if len(column.codes) < len(whole.codes):
            holder = "the rows that meet the earlier conditions have"
        message = f"no row is left in which {condition.worded(column)}; {holder} {_values(column)}"
        raise InvalidInput.at("where", message, "empty")
    keeps_empty = ("" in map(typed_key, condition.values)) != condition.negated
    unanswered = read.unanswered * keeps_empty
    left_out = rows_of(column.count[~kept].sum() + read.unanswered - unanswered)
    message = f"Only rows in which {condition.worded(column)} were used, which left out {left_out}"
    if absent := [quoted(v) for v in condition.values if not whole.holds({typed_key(v)}).any()]:
        message += f". No row has {listed(absent)}; the column has {_values(whole)}"
    read.notes.append(note(message))
    return replace(keep(read, kept), unanswered=unanswered)


def keep(read: FileColumns, entries: Mask) -> FileColumns:
    return replace(read, columns={place: own.only(entries) for place, own in read.columns.items()})
