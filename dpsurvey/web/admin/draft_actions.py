"""The builder's buttons other than Save. Each changes the form and says where focus goes."""

from dataclasses import dataclass, replace
from itertools import count

from dpsurvey.errors import InvalidInput
from dpsurvey.model.levels import PRESETS
from dpsurvey.web.admin.draft_form import DraftForm, LevelRow, QuestionRow


@dataclass(frozen=True)
class Done:
    focus: str
    note: str = ""


def _unused(prefix: str, taken: set[str]) -> str:
    return next(name for n in count(1) if (name := f"{prefix}{n}") not in taken)


def _new_key(form: DraftForm) -> str:
    return _unused("q", {name for row in form.questions for name in (row.key, row.id)})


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
        gone = rows.pop(position)
        position = min(position, len(rows) - 1)
        for row in rows:
            if row.show_if == gone.key:
                row.show_if, row.answers = "", []
                note = "Questions that depended on the deleted one are now asked of everybody."
    return Done(f"questions.{position}.{'show_if' if verb == 'logic' else 'text'}", note)


def apply(form: DraftForm, action: str) -> Done:
    verb, _, argument = action.partition(":")
    position = int(argument) if argument.isdecimal() and len(argument) < 6 else -1
    if verb == "add":
        form.questions.append(QuestionRow(_new_key(form)))
        return Done(f"questions.{len(form.questions) - 1}.text")
    if verb in ("up", "down", "copy", "delete", "logic") and 0 <= position < len(form.questions):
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
