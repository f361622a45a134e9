"""Laying imported questions out in sections and grids, with the form's notes between them."""

from dataclasses import dataclass
from typing import Any

from dpsurvey.model.layout import MAX_GRID_OPTIONS
from dpsurvey.service.surveys.xlsform.changes import Kind
from dpsurvey.service.surveys.xlsform.diagrams import NOBODY
from dpsurvey.service.surveys.xlsform.outline import Entry
from dpsurvey.service.surveys.xlsform.questions import ImportedQuestion
from dpsurvey.service.surveys.xlsform.rules import Rule
from dpsurvey.service.surveys.xlsform.skip_logic import Placing, SkipLogic
from dpsurvey.service.surveys.xlsform.wording import LINE, PARAGRAPHS, PROMPT, Ids, Texts, Wording

Part = dict[str, Any]


@dataclass(frozen=True)
class _Placed:
    id: str
    page: Entry | None
    section: Rule
    table: object  # Neighbours with the same one are rows of one grid.


class Pages:
    def __init__(self, entries: list[Entry], title: Texts, wording: Wording) -> None:
        self._title, self._wording, self._changes = title, wording, wording.changes
        self._headings = {entry.grid for entry in entries}
        self._ids, self._placed, self._told = Ids(), list[_Placed](), set[Entry]()
        self._waiting: list[tuple[Entry, int, Texts]] = []
        self._closing: list[Texts] = []
        self.parts: dict[str, list[Part]] = {"sections": [], "grids": [], "notes": []}

    @property
    def note_count(self) -> int:
        return len(self._waiting)

    def page_of(self, entry: Entry) -> Entry | None:
        """Find the innermost group that is a section. Tables and unlabelled inner ones are not."""
        for group in reversed(entry.groups):
            if group not in self._headings and ("label" in group.row or not group.groups):
                return group
        return None

    def _label(self, entry: Entry | None, longest: int = PROMPT) -> Texts:
        return self._wording.texts(entry.row.get("label"), entry.name, longest) if entry else {}

    def _hint(self, entry: Entry) -> Texts:
        return self._wording.texts(entry.row.get("hint"), entry.name, PARAGRAPHS, is_markdown=True)

    def heading_of(self, entry: Entry) -> Texts:
        return self._label(entry.grid)

    def _new_section(self, page: Entry | None, rule: Rule) -> str:
        groups, name = ([*page.groups, page], page.name) if page else ([], "page")
        title = self._wording.joined([self._label(own, LINE) for own in groups], " – ", name, LINE)
        hints = [self._hint(own) for own in groups if own not in self._told]
        self._told.update(groups)
        description = self._wording.joined(hints, "\n\n", name, PARAGRAPHS)
        words = self._wording.fields(title=title or self._title, description=description)
        self.parts["sections"].append({"id": (own := self._ids.new(name))} | words | rule.field())
        return own

    def add_question(self, entry: Entry, question: ImportedQuestion, placing: Placing) -> Part:
        """Return the fields that say where the question stands, and who is asked it."""
        page, fields = self.page_of(entry), placing.own.field()
        last = self._placed[-1] if self._placed else _Placed("", None, Rule(), None)
        is_new_page = (page, placing.section.people) != (last.page, last.section.people)
        if is_new_page:
            fields["section"] = self._new_section(page, placing.section)
        elif self.parts["sections"]:
            fields["section"] = self.parts["sections"][-1]["id"]
        for group in (*entry.groups, *filter(None, [entry.grid])):
            if group not in self._told and "hint" in group.row:
                self.add_note(group if group.kind == "group" else entry, group)
            self._told.add(group)
        table = None
        if entry.grid and (question.multiple or len(question.values) > MAX_GRID_OPTIONS):
            self._changes.add(Kind.NO_GRID, entry.name)
        elif entry.grid:
            table = entry.grid, entry.row["itemset"], question.type
            if is_new_page or table != last.table:
                text = self.heading_of(entry) or self._label(page) or self._title
                name = self._ids.new(entry.grid.name)
                self.parts["grids"].append({"id": name} | self._wording.fields(text=text))
            fields["grid"] = self.parts["grids"][-1]["id"]
        self._placed.append(_Placed(question.id, page, placing.section, table))
        return fields

    def add_note(self, entry: Entry, hinted: Entry | None = None) -> None:
        """Add a note, or else the hint of `hinted`, for those who are shown `entry`."""
        name = entry.name
        label = {} if hinted else entry.row.get("label")
        parts = [self._wording.texts(label, name, PARAGRAPHS, True), self._hint(hinted or entry)]
        if entry.row.get("media"):
            self._changes.add(Kind.MEDIA, name)
        if not hinted and entry.flag("required") is not False:
            self._changes.add(Kind.REQUIRED_NOTE, name)
        text = self._wording.joined(parts, "\n\n", name, PARAGRAPHS)
        if any(own != "[…]" for own in text.values()):
            self._waiting.append((entry, len(self._placed), text))
        else:
            self._changes.add(Kind.EMPTY, name)

    def _place_note(self, entry: Entry, position: int, text: Texts, logic: SkipLogic) -> None:
        """Stand a note beside a question whose section is shown to all who should see the note."""
        placed = self._placed
        near = [own for own in (position, position - 1) if 0 <= own < len(placed)]
        near.sort(key=lambda own: placed[own].page is not self.page_of(entry))
        if (
            position == len(placed)
            and placed[-1].section.conditions
            and logic.is_for_everybody(entry)
        ):
            self._changes.add(Kind.MOVED, entry.name, "now shown after the answers are sent")
            self._closing += [*self._untold_titles(entry), text]
            return
        # Further back, a note could come before the questions that its condition is about.
        earlier = range(position - 2, -1, -1)
        decided = logic.deciding_ids(entry)
        further = [*range(position + 1, len(placed))]
        further += [own for own in earlier if decided.isdisjoint(q.id for q in placed[own + 1 :])]
        places = near + further
        number, placing = logic.best(entry, (placed[own].section for own in places))
        if not logic.is_exact(entry, placing):
            nearby = logic.best(entry, (placed[own].section for own in near))
            number, placing = nearby if nearby[1].own.people != NOBODY else (number, placing)
        if not logic.report(entry, placing):
            return
        side, anchor = "before" if places[number] >= position else "after", placed[places[number]]
        if number >= len(near):
            self._changes.add(Kind.MOVED, entry.name, f"now {side} {anchor.id}")
        text = self._wording.joined(
            [*self._untold_titles(entry), text], "\n\n", entry.name, PARAGRAPHS
        )
        own = {"id": self._ids.new(entry.name), side: anchor.id} | placing.own.field()
        self.parts["notes"].append(own | self._wording.fields(text=text))

    def _untold_titles(self, entry: Entry) -> list[Texts]:
        """List the labels and hints of the groups around a note that have no questions."""
        groups = [own for own in entry.groups if own not in self._told]
        self._told.update(groups)
        return [text for own in groups for text in (self._label(own), self._hint(own))]

    def finish(self, groups: list[Entry], logic: SkipLogic) -> Texts:
        """Place the notes, and return the closing words."""
        for entry, position, text in self._waiting:
            self._place_note(entry, position, text, logic)
        for group in groups:
            if group not in self._told:
                self._changes.add(Kind.EMPTY_GROUP, group.name)
            elif group.row.get("media"):
                self._changes.add(Kind.MEDIA, group.name)
        return self._wording.joined(self._closing, "\n\n", "the closing words", PARAGRAPHS)
