"""The columns of the table of reports, and the codebook that explains them."""

import re
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from dpsurvey.analysis.tally import Design
from dpsurvey.model.items import NOT_ASKED, Bounds, Item, Value
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.results.exports.caveats import SIMULATED
from dpsurvey.service.results.exports.tables import CellRun, ExportTable

_SILENCES: dict[Value, str] = {NOT_ASKED: "not_asked", None: "skipped"}
_HOW_TO_FIT = (
    "A randomized 0/1 column y is not the true answer. With its columns a and b, "
    "z = (y - b) / (a - b) is unbiased for it: take the mean of z, or regress z on plain columns "
    "with robust errors. A likelihood with each row's own a and b is right only if the choice "
    "of level does not depend on the answer."
)
_WEIGHT = (
    "The survey weight, with a mean of 1 among those who are counted, and 0 for those who are left "
    "out. It is empty if the population counts give no weights."
)
_WARNING = (
    "Rows are sorted by content, not by arrival. This table is not covered by the publication "
    "promise, and plain answers are as given, and together may point to a person: do not "
    "publish it."
)


def _rounding_note(question: Question, bounds: Bounds) -> str:
    among = " First divide that mean of z by the share who answered." if question.silences else ""
    return (
        " The number was first rounded at random to one of its bounds, so its mean is "
        f"{bounds.low:.12g} + {bounds.width:.12g} x the mean of z.{among}"
    )


def _word(text: str) -> str:
    return re.sub(r"\W+", "_", text).strip("_")[:20] or "option"


@dataclass
class ItemColumns:
    """One item's columns: its value if `has_value`, then three for each outcome in `marked`.

    They are 1 or 0 for whether that outcome was reported, and the chances of a 1 if it is the true
    outcome (a) and if it is not (b).
    """

    question: Question
    item: Item
    design: Design
    has_value: bool
    marked: list[int] = field(default_factory=list)

    def cells(self, level: int, outcome: int) -> CellRun:
        # A silence on a plain question really is no answer, so its cells are empty instead of 0.
        known = self.item.randomized or outcome < self.item.answers
        value: Any = self.question.value([outcome]) if self.has_value and known else None
        cells: CellRun = (value,) if self.has_value else ()
        b = float(self.design.floor[level, 0])
        a = b + float(self.design.slope[level])
        chances = (round(a, 15), round(b, 15)) if self.item.randomized else (1, 0)
        missed = (0 if known else None, *chances)
        if not known or outcome not in self.marked:
            return cells + missed * len(self.marked)
        place = self.marked.index(outcome)
        cells += (*missed * place, 1, *chances, *missed * (len(self.marked) - place - 1))
        return cells


class ReportColumns:
    """The columns of a survey's table of reports, each with its name and meaning."""

    def __init__(self, stored: StoredSurvey) -> None:
        survey, self._simulated = stored.survey, stored.simulated
        self._survey, self._taken = survey, set[str]()
        # Questions claim their names first, so that a column has its question's id where it can.
        stems = {question.id: self._claim(question.id) for question in survey.stored_questions}
        levels = "; ".join(f"{level.id} = {level.label}" for level in survey.levels)
        self._entries: list[tuple[str, str | None, str | None, str]] = [
            (self._claim("level"), None, None, f"The privacy level chosen: {levels}"),
            (self._claim("epsilon"), None, None, "That level's epsilon for each report"),
        ]
        self.items = [
            self._add(question, number, stems[question.id])
            for question in survey.stored_questions
            for number in range(len(question.items))
        ]
        self.has_weight = bool(stored.study.weights or stored.cuts.only)
        if self.has_weight:
            self._entries.append((self._claim("weight"), None, None, _WEIGHT))
        self.header = [entry[0] for entry in self._entries]

    def _claim(self, wanted: str) -> str:
        """Take a free name, and its _a and _b too, since `analyse` reads those as its chances."""
        name, numbers = wanted, count(2)
        while self._taken & (names := {f"{name}{end}".casefold() for end in ("", "_a", "_b")}):
            name = f"{wanted}_{next(numbers)}"
        self._taken |= names
        return name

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
            self._note(
                stem, question, f"The {'sum' if question.combined else 'number, as given'}.{empty}"
            )
        elif has_value:
            codes = "; ".join(
                f"{row.value or 'empty'} = {row.label}"
                for row in rows
                if item.randomized or row.value not in question.silences
            )
            kind = "The randomized report" if item.randomized else "The answer, as given"
            self._note(stem, question, f"{kind}: {codes}.{empty}")
            for row in rows[: item.answers] if item.randomized else ():
                name = self._claim(f"{stem}_{_word(str(row.value))}")
                marks.append((name, row.outcome, row.label))
        else:
            label = rows[0].label
            if len(question.items) > 1:
                stem = self._claim(f"{stem}_{_word(str(rows[0].value))}")
            elif bounds:
                label = f"{bounds.high:.12g}, the upper bound (the lower is {bounds.low:.12g})"
            marks.append((stem, 0, label))
        for value in item.silences if item.randomized else ():
            name = self._claim(f"{stem}_{_SILENCES[value]}")
            marks.append((name, item.silence(value), question.silence_labels[value]))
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

    def codebook(self) -> ExportTable:
        combined = [own for own in self._survey.stored_questions if own.combined]
        notes: list[CellRun] = [(None, own.id, own.text, own.explanation) for own in combined]
        notes += [(None, None, None, note) for note in (_HOW_TO_FIT, _WARNING)]
        notes += [(None, None, None, SIMULATED)] * self._simulated
        header = ["column", "question", "text", "meaning"]
        return ExportTable.of("Codebook", header, [*self._entries, *notes])
