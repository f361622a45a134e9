"""Reading the column of reports as yes and no. Nothing unclear is guessed without a note."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from dpsurvey.analysis.rows import Integers, Mask
from dpsurvey.datafiles.cells import EMPTY, NO, WHOLE, YES, key, kind, typed_key
from dpsurvey.datafiles.column import NO_REPORT, Column
from dpsurvey.datafiles.formats import Choice, Setting, note, unreadable
from dpsurvey.datafiles.numbers import readings
from dpsurvey.datafiles.text import quoted, rows_of, shortened
from dpsurvey.datafiles.tools import UNANSWERED, names_its_value
from dpsurvey.errors import InvalidInput

_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?(e[+-]?\d+)?|[+-]?\d+,\d+e[+-]?\d+")
# This finds the yes in a label such as "1. Yes" or "Yes, once", but not the no in "No opinion".
_LABEL = re.compile(r"(?:\W*\d+\W+)?([^,.:;(]*)")
# Qualtrics puts a bare comma between choices, which may themselves hold a comma and a space.
_SEPARATORS = (";", ",(?! )", ",")
_NAME_THE_CODES = (
    "Name the codes in {yes}, {no} and {missing}, or leave rows out with {first_row} or {last_row}"
)


@dataclass(frozen=True)
class Reports:
    """Each entry's report: 1 for yes, 0 for no, -1 for none. `yes` and `no` show their cells."""

    values: Integers
    yes: str
    no: str


def _plain(word: str) -> str:
    """Write a whole number in one way, so that 1E+00 and 1.000 are 1."""
    if _NUMBER.fullmatch(word):
        value = next((own for own in readings(word) if not math.isnan(own)), math.nan)
        return str(int(value)) if value.is_integer() and abs(value) < 1e15 else word
    return word


def _named(column: Column, keys: list[str], typed: Sequence[str]) -> Mask:
    """Mark the texts that the user named, by their code or their label."""
    wanted = {typed_key(word) for word in typed}
    if column.heading.verbatim and set(typed) <= set(column.texts):
        return np.array([text in typed for text in column.texts])
    wanted |= set(map(_plain, wanted))
    return np.asarray(column.holds(wanted) | [own in wanted for own in keys])


def _usual(column: Column, keys: list[str], given: Mask) -> tuple[Mask, Mask]:
    """Mark the usual words for yes and for no. Labels that say which is which outrank codes."""
    labels = [column.heading.labels.get(text, "") for text in column.texts]
    said = [key(found[1].strip()) if (found := _LABEL.match(own)) else "" for own in labels]
    words = said if (YES | NO) & set(compress(said, given)) - {"0", "1"} else keys
    return np.array([own in YES for own in words]), np.array([own in NO for own in words])


def _ticks(column: Column, keys: list[str], given: Mask) -> tuple[Mask, Mask] | None:
    """Mark the ticked and the unticked cells, if the column is a box and has just one value."""
    heading, ticks = column.heading, set(compress(keys, given))
    if not heading.tick_box or len(ticks) > 1:
        return None
    # The header was judged by the first rows alone, so a tick must also look like one.
    names = (heading.name, heading.question, *heading.aliases)
    for tick in ticks - {"y"}:
        if tick == "0" or not (tick.isdigit() or any(names_its_value(n, tick) for n in names)):
            return None
    # Where Qualtrics marks the boxes that were seen, an empty cell is one that was not.
    blank = UNANSWERED if UNANSWERED in keys else ""
    if blank in column.missing:
        return None
    return given, np.array([own == blank for own in keys])


def _separator(cells: Sequence[str]) -> str | None:
    """Return the pattern of the sign between ticked choices, if these cells are lists of them."""
    for sign in _SEPARATORS:
        lists = [[part.strip() for part in re.split(sign, cell)] for cell in cells]
        # A sign may be part of one answer, so each part of some list must also begin a cell.
        # Microsoft Forms ends each list with a semicolon, which leaves an empty part.
        known = {parts[0] for parts in lists} | ({""} if sign == ";" else set())
        if any(len(parts) > 1 and known.issuperset(parts) for parts in lists):
            return sign
    return None


def _listing(column: Column, wanted: Sequence[str], given: Mask) -> Mask | None:
    """Mark the cells that list a wanted choice, if the cells are lists of ticked choices."""
    choices = set(map(typed_key, wanted))
    if any(choice.isalpha() and choice in YES | NO for choice in choices):
        return None
    cells = [text.casefold() for text in column.texts]
    sign = _separator([cell for cell in compress(cells, given) if not WHOLE.fullmatch(cell)])
    either, around = "|".join(map(re.escape, choices)), sign or ";"
    has_choice = re.compile(rf"(^|{around}) ?({either}) ?({around}|$)").search
    found = given & np.array([bool(has_choice(cell)) for cell in cells])
    # A semicolon beside the wanted choice is evidence enough of a list.
    return found if any(sign or ";" in cell for cell in compress(cells, found)) else None


def _may_be_opposite(column: Column, keys: list[str], named: Mask, others: Mask) -> bool:
    """Return whether the one value that the user did not name can be taken as the other side."""
    if not named.any() or len(set(compress(keys, others))) != 1:
        return False
    other, own = keys[int(others.argmax())], keys[int(named.argmax())]
    if re.fullmatch(r"-?9{2,}", other) or re.search(rf"(^|[;,] ?){re.escape(own)}([;,]|$)", other):
        return False
    # A lone cell of another kind at either end is more likely a question's wording or a total.
    is_at_end = others[column.codes[0]] or others[column.codes[-1]]
    is_unlike = kind(other) == "text" and (kind(own) != "text" or "?" in other or len(other) > 40)
    return not (is_at_end and is_unlike and column.people[others].sum() == 1)


def _refusal(
    column: Column, keys: list[str], given: Mask, unknown: Mask, ask: bool
) -> InvalidInput:
    """Refuse the first unknown cell. With `ask`, offer each of two values as the one for yes."""
    message = f"{column.place_of(int(unknown.argmax()))} is neither yes nor no"
    pair = dict(zip(compress(keys, given), compress(column.texts, given), strict=True))
    if ask and any(";" in own for own in pair):
        remedy = "If the cells list ticked choices, name the one that you ask about in {yes}"
        return unreadable(message, "lists", remedy)
    if not ask or len(pair) != 2:
        if (given & ~unknown).any() or len(pair) > 1:
            message += f". The column has {column.show_all(given, 6)}"
        return unreadable(message, "not_yes_no", _NAME_THE_CODES)
    first, second = (pair[own] for own in sorted(pair))
    message += f". The answers are {quoted(first)} and {quoted(second)}, and either could be yes"
    remedy = "Name the one that is in {yes}"
    if set(pair) == {"1", "2"}:
        remedy = "Say which is which: {yes} 1 {no} 2, or {yes} 2 {no} 1"
    settings = tuple(Setting(f"{shortened(t)} means yes", "yes", (t,)) for t in (first, second))
    return InvalidInput(Choice("file", message, "not_yes_no", remedy, settings))


def _read_boxes(yes_box: Column, no_box: Column) -> Reports:
    """Read a question whose yes and no are two columns, of which at most one is filled."""
    ticked = [box.has_value(NO_REPORT) for box in (yes_box, no_box)]
    values = np.where(ticked[0][yes_box.codes], 1, np.where(ticked[1][no_box.codes], 0, -1))
    rows = rows_of(no_box.count[values == 0].sum())
    yes_box.notes.append(note(f"A tick in {no_box.named} was read as no, in {rows}"))
    return Reports(values.astype(np.intp), yes_box.show_all(ticked[0]), f"a tick in {no_box.named}")


def read_reports(
    column: Column, yes: Sequence[str] = (), no: Sequence[str] = (), no_box: Column | None = None
) -> Reports:
    """Read the reports, where `yes` and `no` are the cells that the user said mean those."""
    keys = list(map(_plain, column.keys))
    is_yes, is_no = _named(column, keys, yes), _named(column, keys, no)
    if (is_yes & is_no).any() or set(map(typed_key, yes)) & set(map(typed_key, no)):
        raise InvalidInput.at("no", "the same value cannot mean both yes and no")
    named = is_yes | is_no
    words = {""} if column.heading.verbatim and (yes or no) else NO_REPORT
    given = column.has_value(words, named, quiet=True)
    usual_yes, usual_no = _usual(column, keys, given)
    ticks = None if no or (yes and not is_yes[given].all()) else _ticks(column, keys, given)
    may_list = yes and not any(map(typed_key, no))
    if ticks and no_box:
        return _read_boxes(column, no_box)
    if ticks:
        is_yes, is_no = ticks
        given, named = given | is_no, is_yes | is_no
        remedy = "That includes anybody who was not asked; to leave such rows out, use {where}"
        column.remark(is_no, "read as a box that was not ticked, and so as no", remedy)
    elif may_list and (listing := _listing(column, yes, given)) is not None:
        is_yes, is_no = listing, given & ~listing
        column.remark(is_yes, "read as yes because the choice is in the list")
        column.remark(is_no, "read as no because the choice is not in the list")
    elif bool(yes) != bool(no) and _may_be_opposite(column, keys, named, others := given & ~named):
        is_yes, is_no = (is_yes, others) if yes else (others, is_no)
        if (others & ~(usual_no if yes else usual_yes)).any():
            reading = f"read as {'no' if yes else 'yes'} because it is the only other value"
            column.remark(others, reading, "If it means no value, name it in {missing}")
    else:
        is_yes = is_yes if yes else usual_yes & given & ~named
        is_no = is_no if no else usual_no & given & ~named
    if (unknown := given & ~is_yes & ~is_no).any():
        raise _refusal(column, keys, given, unknown, ask=not yes and not no)
    column.has_value(words, named)
    _remark_on_doubts(column, is_yes, is_no)
    values = np.where(is_yes, 1, np.where(is_no, 0, -1))[column.codes]
    return Reports(values.astype(np.intp), column.show_all(is_yes), column.show_all(is_no))


def _remark_on_doubts(column: Column, is_yes: Mask, is_no: Mask) -> None:
    if is_yes.any() and not is_no.any() and "" not in column.missing:
        remedy = f"Nobody said no. If an empty cell means no, give {EMPTY} in {{no}}"
        column.remark(column.holds({""}) & ~is_yes, "read as no value", remedy)
    if column.heading.labels:
        column.remark(is_yes, "read as yes")
    name = key(column.heading.name)
    if not column.heading.tick_box and name in compress(column.keys, is_yes | is_no):
        message = f"The name of {column.named} is also one of its answers"
        column.notes.append(note(message, "If the file has no row of names, add one"))
