"""The columns of the table of reports, and the codebook that explains them."""

import re
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from dpsurvey.analysis.tally import Design
from dpsurvey.model.items import NOT_ASKED, Bounds, Item, Value
from dpsurvey.model.questions import SILENCE_LABELS, Question
from dpsurvey.model.survey import Survey
from dpsurvey.service.results.exports.files import Run, Table

_SILENCES: dict[Value, str] = {NOT_ASKED: "not_asked", None: "skipped"}
_HOW_TO_FIT = (
    "A randomized 0/1 column y is not the true answer. With its columns a and b, "
    "z = (y - b) / (a - b) is unbiased for it: take the mean of z, or regress z on plain columns "
    "with robust errors. A likelihood with each row's own a and b is right only if the choice "
    "of level does not depend on the answer."
)
_WARNING = (
    "Rows are sorted by content, not by arrival. This table is not covered by the publication "
    "promise, and plain answers are as given: do not publish it."
)


def _rounding_note(question: Question, bounds: Bounds) -> str:
    among = " First divide that mean of z by the share who answered." if question.silences else ""
    return (
        " The number was first rounded at random to one of its bounds, so its mean is "
        f"{bounds.low:.12g} + {bounds.width:.12g} x the mean of z.{among}"
    )


class _Names:
    """Each name comes with its _a and _b, so that `analyse` cannot take a stranger for those."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def claim(self, wanted: str) -> str:
        tried = (wanted if n == 1 else f"{wanted}_{n}" for n in count(1))
        name = next(name for name in tried if self._taken.isdisjoint(self._family(name)))
        self._taken |= self._family(name)
        return name

    @staticmethod
    def _family(name: str) -> set[str]:
        return {f"{name}{suffix}".casefold() for suffix in ("", "_a", "_b")}


def _word(text: str) -> str:
    return re.sub(r"\W+", "_", text).strip("_")[:20] or "option"


@dataclass
class ItemColumns:
    """An item's columns: perhaps its value, and then 0/1, a and b for each outcome `marked`."""

    question: Question
    item: Item
    design: Design
    has_value: bool
    marked: list[int] = field(default_factory=list)

    def run(self, level: int, outcome: int) -> Run:
        # A plain question's silence is true, so it is a missing value and not a 0.
        known = self.item.randomized or outcome < self.item.answers
        value: Any = self.question.value([outcome]) if self.has_value and known else None
        cells: Run = (value,) if self.has_value else ()
        b = float(self.design.floor[level, 0])
        a = b + float(self.design.slope[level])
        for marked in self.marked:
            chances = (round(a, 15), round(b, 15)) if self.item.randomized else (1, 0)
            cells += (int(outcome == marked) if known else None, *chances)
        return cells


class Layout:
    def __init__(self, survey: Survey) -> None:
        self._survey, self._names = survey, _Names()
        # Questions choose first, so that a column has its question's id wherever it can.
        stems = {question.id: self._names.claim(question.id) for question in survey.questions}
        levels = "; ".join(f"{level.id} = {level.label}" for level in survey.levels)
        self._entries: list[tuple[str, str | None, str | None, str]] = [
            (self._names.claim("level"), None, None, f"The privacy level chosen: {levels}"),
            (self._names.claim("epsilon"), None, None, "That level's epsilon for each report"),
        ]
        self.items = [
            self._add(question, number, stems[question.id])
            for question in survey.questions
            for number in range(len(question.items))
        ]
        self.header = [entry[0] for entry in self._entries]

    def _add(self, question: Question, number: int, stem: str) -> ItemColumns:
        item, bounds = question.items[number], question.bounds
        design = Design.of_epsilons(
            self._survey.epsilons(item), item.outcomes if item.randomized else 2
        )
        has_value = not question.rows if bounds else not question.is_yes_or_no
        columns = ItemColumns(question, item, design, has_value)
        empty = " Empty if there is no answer." if item.silences and not item.randomized else ""
        rows = [row for row in question.rows if row.item == number]
        marks: list[tuple[str, int, str]] = []
        if not rows:
            self._note(stem, question, f"The number, as given.{empty}")
        elif has_value:
            codes = "; ".join(
                f"{row.value or 'empty'} = {row.label}"
                for row in rows
                if item.randomized or row.value not in question.silences
            )
            kind = "The randomized report" if item.randomized else "The answer, as given"
            self._note(stem, question, f"{kind}: {codes}.{empty}")
            for row in rows[: item.answers] if item.randomized else ():
                name = self._names.claim(f"{stem}_{_word(str(row.value))}")
                marks.append((name, row.outcome, row.label))
        else:
            label = rows[0].label
            if len(question.items) > 1:
                stem = self._names.claim(f"{stem}_{_word(str(rows[0].value))}")
            elif bounds:
                label = f"{bounds.high:.12g}, the upper bound (the lower is {bounds.low:.12g})"
            marks.append((stem, 0, label))
        for value in item.silences if item.randomized else ():
            name = self._names.claim(f"{stem}_{_SILENCES[value]}")
            marks.append((name, item.silence(value), SILENCE_LABELS[value]))
        for name, outcome, label in marks:
            columns.marked.append(outcome)
            kind = "randomized report" if item.randomized else "answer"
            meaning = f"1 if the {kind} is “{label}”, 0 if any other.{empty}"
            if bounds and outcome == 0:
                meaning += _rounding_note(question, bounds)
            self._note(name, question, meaning)
            self._note(f"{name}_a", question, f"a: the chance of a 1 in {name} if it is true")
            self._note(f"{name}_b", question, f"b: the chance of a 1 in {name} if it is not true")
        return columns

    def _note(self, name: str, question: Question, meaning: str) -> None:
        self._entries.append((name, question.id, question.text, meaning))

    def codebook(self) -> Table:
        notes = [(None, None, None, note) for note in (_HOW_TO_FIT, _WARNING)]
        header = ["column", "question", "text", "meaning"]
        return Table.of("Codebook", header, [*self._entries, *notes])
