"""The builder's buttons other than Save. Each changes the form and says where focus goes."""

from dataclasses import dataclass, replace
from itertools import count

from dpsurvey.errors import InvalidInput
from dpsurvey.model.levels import PRESETS
from dpsurvey.web.admin.draft_form import DraftForm, LevelRow
from dpsurvey.web.admin.question_row import QuestionRow

# The buttons of one question, each with the control that has the focus afterwards.
_FOCUS = dict.fromkeys(("up", "down", "copy", "delete"), "text")
_FOCUS |= {"logic": "show_if", "sources": "of", "unstore": "of"}


@dataclass(frozen=True)
class Done:
    focus: str
    note: str = ""


def _unused(prefix: str, taken: set[str]) -> str:
    return next(name for n in count(1) if (name := f"{prefix}{n}") not in taken)


def _new_key(form: DraftForm) -> str:
    return _unused("q", {name for row in form.questions for name in (row.key, row.id)})


def _forget(form: DraftForm, key: str) -> str:
    """Take a deleted question out of the others, and say what that changes."""
    notes = {}
    for row in form.questions:
        if row.show_if == key:
            row.show_if, row.answers = "", []
            notes["logic"] = (
                "Questions that depended on the deleted one are now asked of everybody."
            )
        if key in row.sources:
            notes["sources"] = "The deleted question no longer counts in any combined one."
        row.ticks = [tick for tick in row.ticks if tick.partition("=")[0] != key]
    return " ".join(notes.values())


def _stop_storing(form: DraftForm, combined: QuestionRow) -> str:
    """Leave a combined question's randomized sources unstored. Plain ones have other uses."""
    numbers, sources = [], combined.sources
    for number, row in enumerate(form.questions, 1):
        if row.key in sources and row.privacy == "randomized":
            row.privacy = "unstored"
            numbers.append(str(number))
    if not numbers:
        return "None of the ticked questions is randomized, so nothing has changed."
    return f"These questions will be asked but not stored: {', '.join(numbers)}."


def _on_question(form: DraftForm, verb: str, position: int) -> Done:
    rows, note = form.questions, ""
    if verb in ("up", "down"):
        target = min(max(position + (1 if verb == "down" else -1), 0), len(rows) - 1)
        rows.insert(target, rows.pop(position))
        position = target
    elif verb == "copy":
        rows.insert(position + 1, replace(rows[position], key=_new_key(form), id=""))
        position += 1
    elif verb == "delete" and len(rows) > 1:
        note = _forget(form, rows.pop(position).key)
        position = min(position, len(rows) - 1)
    elif verb == "unstore":
        note = _stop_storing(form, rows[position])
    return Done(f"questions.{position}.{_FOCUS[verb]}", note)


def apply(form: DraftForm, action: str) -> Done:
    verb, _, argument = action.partition(":")
    position = int(argument) if argument.isdecimal() and len(argument) < 6 else -1
    if verb == "add":
        row = QuestionRow(_new_key(form))
        form.questions.append(replace(row, type=argument) if argument else row)
        return Done(f"questions.{len(form.questions) - 1}.text")
    if verb in _FOCUS and 0 <= position < len(form.questions):
        return _on_question(form, verb, position)
    if verb == "preset" and argument in PRESETS:
        form.levels = list(map(LevelRow.of, PRESETS[argument]))
        return Done(action)
    if verb == "add-level":
        form.levels.append(LevelRow(_unused("level", {row.id for row in form.levels})))
        return Done(f"levels.{len(form.levels) - 1}.label")
    if verb == "delete-level" and 0 <= position < len(form.levels):
        del form.levels[position]
        return Done("levels.0.label")
    raise InvalidInput.at("action", "is not one of the builder's")
