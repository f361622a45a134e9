"""The headers that survey tools write: their extra rows, and which columns are boxes to tick."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, zip_longest

from dpsurvey.datafiles.cells import MISSING, NO, YES, key, kind
from dpsurvey.datafiles.formats import Heading, Row
from dpsurvey.datafiles.likeness import is_like_data
from dpsurvey.datafiles.names import Header
from dpsurvey.datafiles.text import count_filled, fold, tidy

QUALTRICS, SURVEYMONKEY = "Qualtrics", "SurveyMonkey"
# Qualtrics can write this for a question that was seen and not answered.
UNANSWERED = "-99"
_IMPORT_ID = re.compile(r"""\s*\{\s*["']+ImportId["']""")
_QUALTRICS_DATES = {"startdate", "enddate"}
_QUALTRICS_NAMES = {"responseid", "responseset", "responsetype", "recordeddate", "userlanguage"}
_QUALTRICS_NAMES |= {"distributionchannel", "durationinseconds", "locationlatitude"}
_ONE_ANSWER = {"", "response", "open-ended response"}
_NO_WORDS = NO - {"0", "f", "n"}  # These three also number or letter the options of a list.
_SUBQUESTION = re.compile(r"(\w+)\[\w+\]")
# pandas gives this name to a column that has none.
_UNNAMED = re.compile(r"Unnamed: \d+")


def squashed(name: str) -> str:
    """Return what is the same in Response ID, ResponseId and response_id."""
    return re.sub(r"[\W_]", "", name.casefold())


def _values(below: Sequence[Row], place: int) -> set[str]:
    cells = {row[place] for row in below if place < len(row)}
    return {key(tidy(cell)) for cell in cells} - MISSING


def names_its_value(name: str, value: str) -> bool:
    """Return whether a name is this value, or ends with it as the name of one of its options."""
    name = key(name)
    return name == value or name.endswith((f"- {value}", f"[{value}]", f": {value}"))


def _is_box(name: str, values: set[str]) -> bool:
    return len(values) == 1 and names_its_value(name, min(values))


def is_import_ids(row: Row) -> bool:
    return 2 * sum(bool(_IMPORT_ID.match(cell)) for cell in row) > count_filled(row)


def is_qualtrics(names: Sequence[str]) -> bool:
    own = set(map(squashed, names))
    return bool(own & _QUALTRICS_NAMES) and len(own & (_QUALTRICS_NAMES | _QUALTRICS_DATES)) > 1


def is_qualtrics_questions(names: Row, row: Row) -> bool:
    """Return whether this row is the one in which Qualtrics words the names above it."""
    if is_qualtrics(names):
        always_numbers = _QUALTRICS_DATES | {"recordeddate", "progress", "durationinseconds"}
        under = [c for name, c in zip(names, row, strict=False) if squashed(name) in always_numbers]
        if under:
            return all(cell.strip() and not re.search(r"\d", cell) for cell in under)
    if [cell.strip() for cell in row] == [name.strip() for name in names]:
        return False
    is_words = all(kind(cell) in ("text", "missing") for cell in row)
    return is_qualtrics(row) or (is_words and bool(_QUALTRICS_NAMES & set(map(squashed, row))))


def qualtrics(rows: Sequence[Row], number: int, below: Sequence[Row]) -> Header:
    """Read the names, and whichever of the rows of questions and of import ids follow them."""
    questions = next((row for row in rows[1:] if not is_import_ids(row)), [])
    ids = next(filter(is_import_ids, rows), [])
    headings = []
    cells = list(zip_longest(rows[0], questions, ids, fillvalue=""))[: len(rows[0])]
    for place, (name, question, import_id) in enumerate(cells):
        values = _values(below, place) - {UNANSWERED}
        is_box = _is_box(tidy(question or name), values) or "choiceId" in import_id
        name, question = tidy(name) or tidy(question), tidy(question)
        headings.append(Heading(name, question, tick_box=is_box, is_missing=UNANSWERED.__eq__))
    return Header(headings, number, rows, QUALTRICS)


def is_surveymonkey(top: Row, second: Row, below: Sequence[Row]) -> bool:
    """Return whether these rows hold SurveyMonkey's questions and, under them, their parts."""
    if count_filled(top) < 2 or not top[0].strip() or not second:
        return False
    pairs = list(zip_longest(map(fold, top), map(fold, second), fillvalue=""))
    marks = [(p, part) for p, (_, part) in enumerate(pairs) if part and part in _ONE_ANSWER]
    is_marked = bool(marks) and not any(part in _values(below, p) for p, part in marks)
    has_span = any(part and not question for question, part in pairs)
    if second[0].strip():
        # The columns about the respondent were deleted.
        return is_marked and (has_span or len(marks) == count_filled(second))
    if is_marked or squashed(top[0]) != "respondentid":
        return is_marked
    return has_span or not is_like_data(second, below, benefit_of_doubt=False)


def surveymonkey(top: Row, second: Row, number: int, below: Sequence[Row]) -> Header:
    """Name each column by its question, which stands over the first of them only, and its part."""
    pairs = [(tidy(q), tidy(part)) for q, part in zip_longest(top, second, fillvalue="")]
    starts = [0]
    for place, (question, _) in enumerate(pairs[1:], 1):
        starts.append(place if question and not _UNNAMED.fullmatch(question) else starts[-1])
    headings = []
    for start, span in groupby(range(len(pairs)), starts.__getitem__):
        question, values = pairs[start][0], {place: _values(below, place) for place in span}
        # Exported as numbers, a ticked box holds its position. The last column may be free text.
        numbered = {p for p, own in values.items() if own <= {str(p - start + 1)}}
        is_numbered = len(numbered) >= max(len(values) - 1, 2)
        # With expanded columns, the yes and the no of a question or of a grid's row are apart.
        choices = {place: key(pairs[place][1]).rpartition(" - ") for place in values}
        noes = {row: place for place, (row, _, word) in choices.items() if word in _NO_WORDS}
        for place, own in values.items():
            part = pairs[place][1]
            if part.casefold() in _ONE_ANSWER:
                headings.append(Heading(question if place == start else ""))
                continue
            aliases = (part, question) if place == start else (part,)
            is_box = not own or _is_box(part, own) or (is_numbered and place in numbered)
            row, _, word = choices[place]
            no_box = noes.get(row) if is_box and word in YES else None
            headings.append(Heading(f"{question} [{part}]", "", aliases, is_box, no_box))
    return Header(headings, number, [top, second], SURVEYMONKEY)


def plain_headings(names: Row, labels: Row, below: Sequence[Row]) -> list[Heading]:
    """Read one row of names, and perhaps one of labels, as every other tool writes them."""
    pairs = list(zip_longest(names, labels, fillvalue=""))[: len(names)]
    headings = [Heading(tidy(name) or tidy(label), tidy(label)) for name, label in pairs]
    own = [heading.name for heading in headings]
    # An export from dpsurvey starts with the level and its epsilon, and has a column's design.
    if re.fullmatch(r"level(_\d+)?,epsilon(_\d+)?", ",".join(own[:2])) and any(
        (a, b) == (f"{name}_a", f"{name}_b")
        for name, a, b in zip(own, own[1:], own[2:], strict=False)
    ):
        return [replace(heading, verbatim=True) for heading in headings]
    # LimeSurvey's codes for the boxes of a question are Y or nothing. In its grids, no is N.
    questions = defaultdict(list)
    for place, name in enumerate(own):
        if (parts := _SUBQUESTION.fullmatch(name)) and not name.endswith(("[other]", "comment]")):
            questions[parts[1]].append(place)
    for places in questions.values():
        if set().union(*(_values(below, place) for place in places)) in ({"y"}, {"1"}):
            for place in places:
                headings[place] = replace(headings[place], tick_box=True)
    for place, name in enumerate(own):
        if kind(name) == "text" and _is_box(name, _values(below, place)):
            headings[place] = replace(headings[place], tick_box=True)
    return headings
