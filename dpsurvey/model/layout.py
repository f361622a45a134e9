"""How the flat list of questions is shown: in sections, in grids, and with notes between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Annotated, Self

from pydantic import Field, model_validator

from dpsurvey.model.base import (
    Frozen,
    Identifier,
    Line,
    Paragraphs,
    Printable,
    Prompt,
    fault,
    first_repeat,
    text,
)
from dpsurvey.model.conditions import Rule
from dpsurvey.model.questions import Question
from dpsurvey.model.translations import GridWords, NoteWords, SectionWords, Translations

MAX_GRID_OPTIONS = 11


class Section(Frozen):
    """One page of the form. Its `show_if` holds for each of its questions, beside their own."""

    id: Identifier
    title: Line
    description: Paragraphs | None = None
    show_if: Rule | None = None
    translations: Translations[SectionWords] = None


class Grid(Frozen):
    """Neighbouring questions with the same options, shown as rows under one text."""

    id: Identifier
    text: Prompt
    translations: Translations[GridWords] = None

    def row_text(self, question: Question) -> str:
        """Leave out the grid's text where a question starts with it, so as to stand alone."""
        rest = question.text.removeprefix(self.text)
        is_inside_a_word = self.text[-1].isalnum() and rest[:1].isalnum() and rest[:1].isascii()
        return question.text if is_inside_a_word else rest.lstrip(" :：\n") or question.text


class Note(Frozen):
    """Text between questions. It is in the section of the question that it stands next to."""

    id: Identifier
    text: Annotated[str, text(10_000), Printable]
    before: Identifier | None = Field(default=None, description="A question's id; or use `after`.")
    after: Identifier | None = None
    show_if: Rule | None = None
    translations: Translations[NoteWords] = None

    @model_validator(mode="after")
    def _check_place(self) -> Self:
        if (self.before is None) == (self.after is None):
            raise fault("must stand either before or after one question", "before")
        return self


@dataclass(frozen=True)
class FilledGrid:
    grid: Grid
    rows: tuple[Question, ...]


@dataclass(frozen=True)
class Page:
    """A section with what is in it. Questions that come before any section have None."""

    section: Section | None
    parts: tuple[Question | FilledGrid | Note, ...]


def section_ids(questions: Sequence[Question]) -> list[str | None]:
    """List each question's section. One that names none is in that of the question before it."""
    found: list[str | None] = [None]
    for question in questions:
        found.append(question.section or found[-1])
    return found[1:]


def _check_runs(
    name: str, parts: Sequence[Section] | Sequence[Grid], named: Sequence[str | None]
) -> None:
    """Check that the questions which name each section or grid are there, and are neighbours."""
    ids, ended = [part.id for part in parts], set[str | None]()
    for position, own in enumerate(named):
        if own is not None and own not in ids:
            raise fault(f"is not one of this survey's {name}s", "questions", position, name)
        if position and own != named[position - 1]:
            ended.add(named[position - 1])
        if own is not None and own in ended:
            message = f"the questions of a {name} must follow each other"
            raise fault(message, "questions", position, name)
    for position, own in enumerate(ids):
        if own not in named:
            raise fault("has no questions", f"{name}s", position)


def _check_rows(questions: Sequence[Question], sections: Sequence[str | None]) -> None:
    for position, row in enumerate(questions):
        if row.grid is None:
            continue
        place, above = ("questions", position, "grid"), questions[position - 1]
        if row.combined or row.assigned or row.multiple or not row.categorical:
            raise fault("only a question that is answered with one option can be in a grid", *place)
        if len(row.choices) > MAX_GRID_OPTIONS:
            raise fault(f"the limit for a grid is {MAX_GRID_OPTIONS} options", *place)
        if not position or above.grid != row.grid:
            continue
        if sections[position] != sections[position - 1]:
            raise fault("the questions of a grid must be in one section", *place)
        languages = [None, *(row.translations or {}), *(above.translations or {})]
        own, others = ([[*one.labels(n).items()] for n in languages] for one in (row, above))
        if row.type != above.type or own != others:
            message = (
                "the questions of a grid need the same options in one order, in every language"
            )
            raise fault(message, *place)


def check(
    questions: Sequence[Question],
    sections: Sequence[Section],
    grids: Sequence[Grid],
    notes: Sequence[Note],
) -> None:
    """Refuse a layout that does not fit the questions."""
    for name, parts in (("sections", sections), ("grids", grids), ("notes", notes)):
        if (repeat := first_repeat(part.id for part in parts)) is not None:
            raise fault("repeats an earlier id", name, repeat, "id")
    _check_runs("section", sections, in_sections := section_ids(questions))
    _check_runs("grid", grids, [question.grid for question in questions])
    _check_rows(questions, in_sections)
    ids = {question.id for question in questions}
    for position, note in enumerate(notes):
        if (note.before or note.after) not in ids:
            place = ("notes", position, "before" if note.before else "after")
            raise fault("is not one of this survey's questions", *place)


def _parts(
    questions: Sequence[Question], grids: Sequence[Grid], notes: Sequence[Note]
) -> Iterator[Question | FilledGrid | Note]:
    listed: list[Question | Note] = []
    for question in questions:
        listed += [note for note in notes if note.before == question.id]
        listed += [question, *(note for note in notes if note.after == question.id)]
    by_id = {grid.id: grid for grid in grids}
    for name, run in groupby(listed, lambda part: getattr(part, "grid", None)):
        if name is None:
            yield from run
        else:
            yield FilledGrid(by_id[name], tuple(row for row in run if isinstance(row, Question)))


def pages(
    questions: Sequence[Question],
    sections: Sequence[Section],
    grids: Sequence[Grid],
    notes: Sequence[Note],
) -> tuple[Page, ...]:
    by_id: dict[str | None, Section] = {section.id: section for section in sections}
    runs = groupby(zip(section_ids(questions), questions, strict=True), lambda pair: pair[0])
    return tuple(
        Page(by_id.get(name), tuple(_parts([question for _, question in run], grids, notes)))
        for name, run in runs
    )
