"""The headers of Qualtrics and of tools that write one row, and which columns are boxes to tick."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from dpsurvey.datafiles.cells import MISSING, key, kind
from dpsurvey.datafiles.formats import Heading, Row
from dpsurvey.datafiles.names import Header
from dpsurvey.datafiles.text import count_filled, tidy

QUALTRICS = "Qualtrics"
# Qualtrics can write this for a question that was seen and not answered.
UNANSWERED = "-99"
_IMPORT_ID = re.compile(r"""\s*\{\s*["']+ImportId["']""")
_QUALTRICS_DATES = {"startdate", "enddate"}
_QUALTRICS_NAMES = {"responseid", "responseset", "responsetype", "recordeddate", "userlanguage"}
_QUALTRICS_NAMES |= {"distributionchannel", "durationinseconds", "locationlatitude"}
# LimeSurvey heads a box with its code, with its code and wording, or with its wording alone.
_SUBQUESTION = re.compile(r"(\w+)\[\w+\](?:\. .*)?|(.+) \[.+\]")


def squashed(name: str) -> str:
    """Return what is the same in Response ID, ResponseId and response_id."""
    return re.sub(r"[\W_]", "", name.casefold())


def values_at(below: Sequence[Row], place: int) -> set[str]:
    """Return the keys of the values that these rows have in one column."""
    cells = {row[place] for row in below if place < len(row)}
    return {key(tidy(cell)) for cell in cells} - MISSING


def names_its_value(name: str, value: str) -> bool:
    """Return whether a name is this value, or ends with it as the name of one of its options."""
    name = key(name)
    endings = (f"- {value}", f"[{value}]", f": {value}", f"(choice={value})")
    return name == value or name.endswith(endings)


def is_box(name: str, values: set[str]) -> bool:
    """Return whether a column's only value repeats its name, as a ticked box does."""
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
        values = values_at(below, place) - {UNANSWERED}
        ticks = is_box(tidy(question or name), values) or "choiceId" in import_id
        name, question = tidy(name) or tidy(question), tidy(question)
        headings.append(Heading(name, question, tick_box=ticks, is_missing=UNANSWERED.__eq__))
    return Header(headings, number, rows, QUALTRICS)


def _limesurvey_boxes(names: Row, below: Sequence[Row]) -> Iterator[int]:
    """Find the questions whose columns hold Y or nothing. In LimeSurvey's grids, no is N."""
    questions: dict[tuple[str, str], dict[int, set[str]]] = defaultdict(dict)
    for place, name in enumerate(names):
        if (parts := _SUBQUESTION.fullmatch(name)) and not re.search(r"(\[other|comment)\]", name):
            questions[parts[1], parts[2]][place] = values_at(below, place)
    for (code, _), columns in questions.items():
        # The column for "other" holds free text, and its name is in the survey's language.
        boxes = {p: own for p, own in columns.items() if "text" not in map(kind, own)}
        ticks = set().union(*boxes.values())
        if (ticks == {"y"} and (code or len(boxes) > 1)) or (ticks == {"1"} and code):
            yield from boxes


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
    boxes = set(_limesurvey_boxes(own, below))
    for place, name in enumerate(own):
        if place in boxes or (kind(name) == "text" and is_box(name, values_at(below, place))):
            headings[place] = replace(headings[place], tick_box=True)
    return headings
