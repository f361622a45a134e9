"""A file's column of survey weights: reading it, and pointing out one that was not chosen."""

import re
from collections.abc import Collection

import numpy as np

from dpsurvey.analysis.rows import Mask
from dpsurvey.analysis.summary import WIDEST_WEIGHTS
from dpsurvey.analysis.tally import Floats
from dpsurvey.datafiles.cells import kind
from dpsurvey.datafiles.column import Column
from dpsurvey.datafiles.formats import Choice, Setting, unreadable
from dpsurvey.datafiles.reader import ColumnReader
from dpsurvey.datafiles.text import quoted
from dpsurvey.errors import InvalidInput, Problem

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
_WEIGHT = re.compile(
    r"\w*(weights?|wght|wgt|gewicht(ung)?|gewichtungsfaktor)|(p|per|hh|final|samp)?wts?"
    r"|wt(ssall|ssps|final)|poids|peso|pond[eé]ra(tion|dor|ción)|weging|vikt"
)
_OF_A_BODY = re.compile(r"kgs?|g|lbs?|grams|pounds|loss|(body|birth|over|under|körper)\w*")
_MOST_WORDS = 4


def read_weights(column: Column, reported: Mask) -> Floats:
    """Return each entry's weight, or 0 if it has none. `reported` marks those with a report."""
    values = column.amounts()
    if (values < 0).any():
        place = column.place_of(column.codes[(values < 0).argmax()])
        remedy = "If it means no value, name it in {missing}"
        raise unreadable(f"{place} is negative, so it cannot be a weight", "number", remedy)
    used = reported & (values > 0)
    if not used.any():
        message = f"{column.named} has no weight above 0 in any row that has a report"
        raise InvalidInput.at("weight", message, "empty")
    least, most = (pick(np.where(used, values, np.nan)) for pick in (np.nanargmin, np.nanargmax))
    if values[most] / WIDEST_WEIGHTS > values[least]:
        large, small = (column.place_of(column.codes[entry]) for entry in (most, least))
        message = f"{large} is over {WIDEST_WEIGHTS:g} times the weight in {small}"
        raise unreadable(message, "number", "Check that both have their decimal marks")
    own = column.only(reported)
    lacking = np.bincount(own.codes, ~used[reported]) > 0
    own.remark(lacking, "left out for having no weight")
    return np.where(used, values, 0)


def _is_name_of_weights(name: str) -> bool:
    words = [word.casefold() for word in _WORD.findall(name)]
    if len(words) > _MOST_WORDS or "?" in name or any(map(_OF_A_BODY.fullmatch, words)):
        return False
    return any(map(_WEIGHT.fullmatch, words))


def unchosen_weights(reader: ColumnReader, in_use: Collection[int]) -> list[Problem]:
    """Note a column that is not `in_use`, is named as weights are, and starts with numbers."""
    headings = reader.header.headings[: reader.header.width]
    # In an export from dpsurvey the weights come last, and any other column is a question's.
    for place in range(len(headings) - 1 if headings[0].verbatim else 0, len(headings)):
        name = headings[place].name
        if place in in_use or not _is_name_of_weights(name):
            continue
        cells = reader.first_cells(place)
        if cells is None or set(map(kind, cells)) - {"missing"} == {"number"}:
            message = f"These results are unweighted, but column {quoted(name)} may hold weights"
            remedy = "To use them, name it in {weight}."
            return [
                Choice((), message, "weights", remedy, (Setting("Use them", "weight", (name,)),))
            ]
    return []
