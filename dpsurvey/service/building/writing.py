"""Writing a working copy out as a definition, which the model then checks."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from dpsurvey.model.typed_numbers import number, whole_number
from dpsurvey.service.building import kinds
from dpsurvey.service.building.work import Answers, Entry, Words, Work

Fields = dict[str, Any]
_TRANSLATED = ("title", "description", "closing_words", "support_contacts")
_COPIED = {*_TRANSLATED, "slug", "language", "randomize_on", "access", "sealed"}


def _filled(fields: Fields) -> Fields:
    stripped = {name: own.strip() if isinstance(own, str) else own for name, own in fields.items()}
    return {name: value for name, value in stripped.items() if value}


def _word(words: Words, tag: str, name: str) -> str:
    return words.get(tag, {}).get(name, "").strip()


def _row_text(grid: Entry, row: Entry, tag: str = "") -> str:
    """Join a grid's text and a row's words, so that the question stands alone in results."""
    own_stem, own_rest = _word(grid.words, tag, "text"), _word(row.words, tag, "text")
    stem, rest = own_stem or grid.text.strip(), own_rest or row.text.strip()
    if (given := row.given.get(tag)) and given[:2] == (stem, rest):
        return given[2]
    return f"{stem} {rest}" if own_stem or own_rest or not tag else ""


class Written:
    """A definition, with the entry from which each of its parts came."""

    def __init__(self, work: Work) -> None:
        self.work = work
        self._ids = {part.key: part.id.strip() for part in work.parts()}
        self._ids |= {own.key: own.id for entry in work.entries for own in entry.options}
        # Each question, with the entry that gives it its type: its grid, or else itself.
        self.questions = [(own, entry) for entry in work.entries for own in entry.questions]
        self.entries = {
            f"{kind}s": [entry for entry in work.entries if entry.kind == kind]
            for kind in ("section", "grid", "note")
        }
        self.anchors = dict(self._anchors())
        self.definition = self._survey()

    def ids(self, keys: list[str]) -> list[str]:
        return [self._ids.get(key, key) for key in keys]

    def answers(self, own: Answers) -> Fields:
        return {"question": self._ids.get(own.question, ""), "answers": self.ids(own.answers)}

    def _rule(self, entry: Entry) -> Fields | None:
        conditions = list(map(self.answers, entry.conditions))
        if len(conditions) == 1 and not entry.match:
            return conditions[0]
        return {entry.match or "all": conditions} if conditions else None

    def _translations(self, words: Words, **names: str) -> Fields:
        """Write translations. `names` maps each field of the definition to the working copy's."""
        return {
            tag: _filled({field: _word(words, tag, name) for field, name in names.items()})
            for tag in self.work.languages
        }

    def _question(self, own: Entry, typed: Entry) -> Fields:
        question = own.model_dump(include={"id", "text", "randomized", "stored"})
        question |= {"id": own.id.strip(), "type": typed.type, "show_if": self._rule(own)}
        question |= kinds.read_settings(typed.type, typed.settings) | _filled({"help": own.help})
        translations = self._translations(own.words, text="text", help="help")
        if kinds.picks_answers(typed.type):
            question["of"] = list(map(self.answers, own.of))
        elif kinds.is_combined(typed.type):
            question["of"] = self.ids([source.question for source in own.of])
        else:
            question["optional"] = own.optional
        if kinds.has_options(typed.type):
            options = [option for option in typed.options if option.label.strip()]
            question["options"] = [{"id": one.id, "label": one.label} for one in options]
            for tag, words in translations.items():
                words["options"] = _filled({o.id: _word(o.words, tag, "label") for o in options})
        if typed.kind == "grid":
            question |= {"grid": typed.id.strip(), "text": _row_text(typed, own)}
            for tag, words in translations.items():
                words["text"] = _row_text(typed, own, tag)
        translations = {tag: _filled(words) for tag, words in translations.items()}
        return question | {"translations": _filled(translations)}

    def _questions(self) -> Iterator[Fields]:
        section, is_first = None, False
        for entry in self.work.entries:
            if entry.kind == "section":
                section, is_first = entry.id.strip(), True
            for own in entry.questions:
                named = section if is_first or own.names_section else None
                yield self._question(own, entry) | {"section": named}
                is_first = False

    def _anchors(self) -> Iterator[tuple[str, tuple[str, str]]]:
        """Tie each note to a neighbouring question in its section, if it has one."""
        entries = [own for own in self.work.entries if own.kind != "grid" or own.questions]
        runs = [list(run) for _, run in groupby(entries, lambda own: own.kind == "note")]
        for position, notes in enumerate(runs):
            if notes[0].kind != "note":
                continue
            above = runs[position - 1][-1].questions if position else []
            below = runs[position + 1][0].questions if runs[position + 1 :] else []
            places = [("after", q.key) for q in above] + [("before", q.key) for q in below]
            had = [places.index(note.anchor) for note in notes if note.anchor in places]
            if len(had) < len(notes) or had != sorted(had):
                had = [len(above) - (not below)] * len(notes)
            if places:
                yield from ((note.key, places[n]) for note, n in zip(notes, had, strict=True))

    def _part(self, entry: Entry, **names: str) -> Fields:
        """Write a section, a grid or a note. The first of `names` is required."""
        (required, name), texts = next(iter(names.items())), entry.model_dump(include={"help"})
        part = _filled({field: texts.get(own) for field, own in names.items()})
        part |= {"id": entry.id.strip(), required: getattr(entry, name)}
        part["translations"] = _filled(self._translations(entry.words, **names))
        if entry.key in self.anchors:
            side, key = self.anchors[entry.key]
            part[side] = self._ids[key]
        return part if entry.kind == "grid" else part | {"show_if": self._rule(entry)}

    def _completion(self) -> Fields:
        work = self.work
        others = [
            self.answers(own) | _filled({"code": own.code, "url": own.url})
            for own in work.other_completions
        ]
        usual = {"code": work.completion_code, "url": work.completion_url}
        return _filled(usual | {"by_answer": others})

    def _survey(self) -> Fields:
        work = self.work
        translations = self._translations(work.words, **{name: name for name in _TRANSLATED})
        for tag, words in translations.items():
            labels = {level.id: _word(level.words, tag, "label") for level in work.levels}
            words["levels"] = _filled(labels) or None
        counts = _filled({"minutes": work.minutes, "smallest_group": work.smallest_group})
        sections = self.entries["sections"]
        return work.model_dump(include=_COPIED) | {
            **{name: whole_number(typed) for name, typed in counts.items()},
            "delta": number(work.delta.strip() or "0"),
            "completion": self._completion() or None,
            "levels": [
                {"id": level.id, "label": level.label, "epsilon": number(level.epsilon)}
                | ({"budget": number(level.budget)} if level.budget.strip() else {})
                for level in work.levels
            ],
            "translations": translations,
            "questions": list(self._questions()),
            "sections": [self._part(own, title="text", description="help") for own in sections],
            "grids": [self._part(own, text="text") for own in self.entries["grids"]],
            "notes": [self._part(own, text="text") for own in self.entries["notes"]],
        }
