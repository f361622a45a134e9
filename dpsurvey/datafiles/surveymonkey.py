"""SurveyMonkey's header: a row of questions that may span columns, and a row of their parts."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, zip_longest

from dpsurvey.datafiles.cells import NO, YES, key
from dpsurvey.datafiles.formats import Heading, Row
from dpsurvey.datafiles.likeness import is_like_data
from dpsurvey.datafiles.names import Header
from dpsurvey.datafiles.text import count_filled, fold, tidy
from dpsurvey.datafiles.tools import is_box, squashed, values_at

_ONE_ANSWER = {"", "response", "open-ended response"}
_NO_WORDS = NO - {"0", "f", "n"}  # These three also number or letter the options of a list.
# pandas gives this name to a column that has none.
_UNNAMED = re.compile(r"Unnamed: \d+")


def is_surveymonkey(top: Row, second: Row, below: Sequence[Row]) -> bool:
    """Return whether these rows hold SurveyMonkey's questions and, under them, their parts."""
    if count_filled(top) < 2 or not top[0].strip() or not second:
        return False
    pairs = list(zip_longest(map(fold, top), map(fold, second), fillvalue=""))
    marks = [(p, part) for p, (_, part) in enumerate(pairs) if part and part in _ONE_ANSWER]
    is_marked = bool(marks) and not any(part in values_at(below, p) for p, part in marks)
    has_span = any(part and not question for question, part in pairs)
    if second[0].strip():
        # The columns about the respondent were deleted.
        return is_marked and (has_span or len(marks) == count_filled(second))
    if is_marked:
        return True
    if squashed(top[0]) == "respondentid":
        return has_span or not is_like_data(second, below, benefit_of_doubt=False)
    # In any language, every person's row starts with the numbers of a respondent and a collector.
    starts = [row[:2] for row in below if count_filled(row)]
    has_numbers = all(re.fullmatch(r"\d{4,}", cell) for start in starts for cell in start)
    return has_span and not pairs[1][1] and bool(starts) and has_numbers


def _boxes(parts: dict[int, str], values: dict[int, set[str]]) -> set[int]:
    """Return the places of those of a question's columns that are boxes to tick."""
    # Exported as numbers, a ticked box holds its position. The last column may be free text.
    numbered = {p for position, p in enumerate(parts, 1) if values[p] <= {str(position)}}
    ends_in_text = not all(map(str.isdigit, values[max(parts)]))
    if len(numbered) >= max(len(parts) - ends_in_text, 2):
        return numbered
    return {place for place, own in values.items() if not own or is_box(parts[place], own)}


def _joined(question: str, parts: dict[int, str]) -> list[Heading]:
    """Return a heading that joins a question's boxes, or one for each row if it is a grid."""
    rows: dict[str, dict[int, str]] = defaultdict(dict)
    for place, part in parts.items():
        row, _, option = part.rpartition(" - ")
        rows[row][place] = option
    grid = {row: options for row, options in rows.items() if row}
    # A dash may be part of an option's name, but the rows of a grid all have the same options.
    if len(grid) < 2 or len({tuple(options.values()) for options in grid.values()}) > 1:
        return [Heading(question, options=parts)]
    return [Heading(f"{question} [{row}]", "", (row,), options=own) for row, own in grid.items()]


def _question(question: str, parts: dict[int, str], below: Sequence[Row]) -> list[Heading]:
    """Return the headings of a question's columns, and then any that join those."""
    values = {place: values_at(below, place) for place in parts}
    boxes, first = _boxes(parts, values), min(parts)
    options = {place: part for place, part in parts.items() if part.casefold() not in _ONE_ANSWER}
    is_spread = first in options and len(options) > 1 and boxes >= set(options) - {max(options)}
    is_spread = is_spread and any(values[place] for place in boxes)
    # The yes and the no of a question or of a grid's row may be two columns.
    choices = {place: key(part).rpartition(" - ") for place, part in parts.items()}
    noes = {row: place for place, (row, _, word) in choices.items() if word in _NO_WORDS}
    headings = []
    for place, part in parts.items():
        if place not in options:
            headings.append(Heading(question if place == first else ""))
            continue
        aliases = (part, question) if place == first and not is_spread else (part,)
        row, _, word = choices[place]
        no_box = noes.get(row) if place in boxes and word in YES else None
        headings.append(Heading(f"{question} [{part}]", "", aliases, place in boxes, no_box))
    return headings + (_joined(question, options) if is_spread else [])


def surveymonkey(top: Row, second: Row, number: int, below: Sequence[Row]) -> Header:
    """Name each column by its question and its part."""
    pairs = [(tidy(q), tidy(part)) for q, part in zip_longest(top, second, fillvalue="")]
    starts = [0]
    for place, (question, _) in enumerate(pairs[1:], 1):
        starts.append(place if question and not _UNNAMED.fullmatch(question) else starts[-1])
    headings = []
    for start, span in groupby(range(len(pairs)), starts.__getitem__):
        headings += _question(pairs[start][0], {place: pairs[place][1] for place in span}, below)
    headings.sort(key=lambda heading: bool(heading.options))
    return Header(headings, number, [top, second], "SurveyMonkey")
