"""Telling a row of names, labels or totals from a person's row, by the rows around it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dpsurvey.datafiles.cells import Kind, kind, typed_key
from dpsurvey.datafiles.formats import Row
from dpsurvey.datafiles.text import count_filled, fold, tidy

# A row is compared with this many others, in this many columns.
_ROWS, _COLUMNS = 60, 100
_TOTAL = re.compile(
    r"((grand|sub) ?)?(totale?s?|totaal|sum|summe|suma|somme|gesamt|合计|总计|合計)\b.{0,20}"
)
_SUMMARY = re.compile(r"(mean|average|median|count|n|mittelwert|moyenne|promedio):?")
_BRACKETED = re.compile(r"\(.*\)|\[.*\]")


@dataclass(frozen=True)
class _Cell:
    """A cell beside the other cells of its column. `usual` is the kind that most of them have."""

    text: str
    kind: Kind
    others: Counter[str]
    usual: Kind

    @property
    def recurs(self) -> bool:
        return self.text in self.others

    @property
    def stands_out(self) -> bool:
        """Whether it is a word above numbers, dates, yes and no, or codes such as R_17."""
        if self.recurs or self.kind not in ("text", "yes or no") or self.usual == "missing":
            return False
        if self.kind == self.usual == "yes or no":
            # The letters y and t are common names, even above a column of yes and no.
            is_foreign = len(self.others) > 1 or all(len(other) > 1 for other in self.others)
            return len(self.text) == 1 and is_foreign
        if self.usual != "text":
            return self.kind != self.usual
        return not _has_digit(self.text) and all(map(_has_digit, self.others))


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _start(row: Row) -> Row:
    return [fold(cell).strip('"') for cell in row[:_COLUMNS]]


def _cells(row: Row, others: Sequence[Row]) -> Iterator[_Cell]:
    for place, cell in enumerate(row[:_COLUMNS]):
        column = Counter(fold(other[place]) for other in others[:_ROWS] if place < len(other))
        kinds: Counter[Kind] = Counter()
        for text, times in list(column.items()):
            if (own := kind(text)) == "missing":
                del column[text]
            else:
                kinds[own] += times
        usual: Kind = kinds.most_common(1)[0][0] if kinds else "missing"
        yield _Cell(fold(cell), kind(cell), column, usual)


def is_fence(row: Row) -> bool:
    """Return whether the row is the line that opens or closes a block of code in Markdown."""
    return count_filled(row) == 1 and row[0].strip().startswith(("```", "~~~"))


def is_like_data(row: Row, others: Sequence[Row], benefit_of_doubt: bool = True) -> bool:
    """Return whether the row holds the same sort of values as the others, and so is no header.

    With `benefit_of_doubt`, one cell that is plainly a name is enough to make it a header.
    """
    own, others = _start(row), others[:_ROWS]
    different = [other for other in others if _start(other) != own]
    # Joined files repeat their header now and then, but people repeat an answer often.
    is_common = len(others) - len(different) > max(len(others) / 10, 1)
    alike = unlike = 0.0
    for cell in _cells(row, different or others):
        if cell.stands_out:
            if benefit_of_doubt:
                return False
            unlike += 1
        elif cell.kind == "text":
            # A box that is ticked repeats its column's name, and has no other value.
            alike += is_common or (cell.recurs and len(cell.others) > 1)
            unlike += (not cell.recurs and cell.others.total() > 2 * len(cell.others)) / 2
        elif cell.kind == cell.usual != "missing":
            # Years or question numbers can be the names of columns of 0 and 1.
            is_odd = cell.kind == "number" and len(cell.others) <= 2 < cell.others.total()
            is_odd = is_odd and not cell.recurs and cell.text not in ("0", "1")
            alike, unlike = alike + (not is_odd), unlike + is_odd
    return alike > unlike or (alike == unlike > 0 and not benefit_of_doubt)


def _is_numbering(row: Row, below: Sequence[Row]) -> bool:
    """Return whether the row numbers three or more columns, as in 1, 2, 3 or 2019, 2020, 2021."""
    cells = [cell.strip() for cell in row if cell.strip()]
    if len(cells) < 3 or not all(re.fullmatch(r"[0-9]{1,4}", cell) for cell in cells):
        return False
    numbers = [str(int(cells[0]) + step) for step in range(len(cells))]
    # The first of several people who are numbered could also give the answers 2 and 3.
    is_person = bool(row[0].strip()) and [own[0] for own in below[:2] if own] == numbers[1:3]
    return cells == numbers and not is_person


def is_names(row: Row, below: Sequence[Row], column: str | None) -> bool:
    """Return whether the row can be the header. `column` is the name that the user asked for."""
    for place, cell in enumerate(map(tidy, row[:_COLUMNS])):
        is_asked_for = column is not None and fold(cell) == fold(column)
        if is_asked_for or kind(cell) == "yes or no":
            # Answers come in few spellings, and one that nobody else uses is their column's name.
            answers = Counter(tidy(other[place]) for other in below if place < len(other))
            kinds = [own for own in map(kind, answers) if own != "missing"]
            is_apart = cell not in answers and 2 <= len(kinds) <= answers.total() / 2
            if is_apart and (is_asked_for or set(kinds) == {"yes or no"}):
                return True
    return _is_numbering(row, below) or not is_like_data(row, below)


def has_code(row: Row, codes: Sequence[str]) -> bool:
    """Return whether the row holds a code that the user named, and so is known to be a person's."""
    return not (set(map(typed_key, codes)) - {""}).isdisjoint(map(typed_key, row))


def is_labels(row: Row, below: Sequence[Row]) -> bool:
    """Return whether a row under the header holds questions, units or tags, and no answers."""
    cells = list(_cells(row, below))
    filled = [cell for cell in cells if cell.kind != "missing"]
    if len(cells) > 1 and {cell.text for cell in cells} == {"", "-"}:
        return True  # A dash says that a column has no unit.
    if len(cells) < 2 or not filled or any(c.kind != "text" or c.recurs for c in filled):
        return False
    if all(cell.text.startswith("#") or _BRACKETED.fullmatch(cell.text) for cell in filled):
        return True
    # A person may give one excuse for several questions, so equal cells count once.
    unlike = len({cell.text for cell in filled if cell.stands_out and cell.usual != "text"})
    lacking = any(c.kind == "missing" and c.usual not in ("missing", "text") for c in cells)
    return unlike + lacking >= 2


def is_footer(row: Row, others: Sequence[Row], after_gap: bool) -> bool:
    """Return whether a row at the end of a table of several columns holds totals or a remark."""
    filled = [cell for cell in _cells(row, others) if cell.text]
    first = next((cell for cell in filled if cell.kind != "missing"), None)
    if first is None or first.kind != "text" or first.recurs:
        return False
    is_apart = after_gap or first.stands_out
    if len(filled) == 1 and is_apart and (" " in first.text or first.text.startswith("#")):
        return fold(row[0]) == first.text
    # "Average" and "Total loss" could also be somebody's answer.
    is_plain = " " not in first.text.removeprefix("grand ")
    if _TOTAL.fullmatch(first.text) and (is_plain or is_apart):
        # A 0 or a 1 is no sum of a column with more ones than that, so Somme is then a place.
        is_short = any(c.text in ("0", "1") and c.others["1"] > int(c.text) for c in filled)
        return (after_gap or not is_short) and all(c.kind != "yes or no" for c in filled)
    return is_apart and bool(_SUMMARY.fullmatch(first.text))
