"""Making a working copy of a survey."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from dpsurvey.model.base import Frozen
from dpsurvey.model.conditions import AllConditions, AnyCondition, Rule, conditions_in
from dpsurvey.model.layout import Grid, section_ids
from dpsurvey.model.levels import Level
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey
from dpsurvey.service.building import kinds
from dpsurvey.service.building.work import Work

_COPIED = {"title", "slug", "description", "language", "randomize_on", "access", "sealed"}
_COPIED |= {"closing_words", "support_contacts"}
Fields = dict[str, Any]


def _typed(value: object) -> str:
    if value is None:
        return ""
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _words(translations: Mapping[str, Frozen] | None, **names: str) -> dict[str, dict[str, str]]:
    """Gather translations. `names` maps each field of the working copy to the definition's."""
    return {
        tag: {name: getattr(own, field) for name, field in names.items() if getattr(own, field)}
        for tag, own in (translations or {}).items()
    }


def _labels(translations: Mapping[str, Frozen] | None, field: str, name: str) -> Fields:
    """Gather the translations of one option or level."""
    found = ((tag, getattr(own, field) or {}) for tag, own in (translations or {}).items())
    return {tag: {"label": labels[name]} for tag, labels in found if name in labels}


def _key(question_id: str) -> str:
    return f"question.{question_id}"


def _option_key(question: Question, option_id: str) -> str:
    owner = f"grid.{question.grid}" if question.grid else _key(question.id)
    return f"{owner}.{option_id}" if kinds.has_options(question.type) else option_id


def _answers(survey: Survey, question_id: str, answers: Sequence[str]) -> Fields:
    keys = [_option_key(survey.by_id[question_id], own) for own in answers]
    return {"question": _key(question_id), "answers": keys}


def _rule(survey: Survey, rule: Rule | None) -> Fields:
    conditions = conditions_in(rule.clauses) if rule else []
    if_any = "any" if isinstance(rule, AnyCondition) else ""
    return {
        "match": "all" if isinstance(rule, AllConditions) else if_any,
        "conditions": [_answers(survey, own.question, own.answers) for own in conditions],
    }


def _type_of(question: Question) -> Fields:
    """Return what the rows of a grid share: the type, its options and its other settings."""
    options = [
        {
            "key": _option_key(question, own.id),
            "label": own.label,
            "code": "" if own.id == own.label else own.id,
            "words": _labels(question.translations, "options", own.id),
        }
        for own in (question.choices if kinds.has_options(question.type) else ())
    ]
    names = kinds.typed_settings(question.type)
    settings = {name: _typed(getattr(question, name)) for name in names}
    return {"type": question.type, "options": options, "settings": settings}


def _question(survey: Survey, question: Question) -> Fields:
    counted = question.points if kinds.picks_answers(question.type) else {}
    return _rule(survey, question.show_if) | {
        **question.model_dump(include={"id", "text", "randomized", "stored", "optional"}),
        "key": _key(question.id),
        "help": question.help or "",
        "words": _words(question.translations, text="text", help="help"),
        "of": [_answers(survey, name, list(counted.get(name, ()))) for name in question.sources],
        "names_section": question.section is not None,
    }


def _row(survey: Survey, grid: Grid, question: Question) -> Fields:
    """Cut the grid's text off the front of a row's, in each language."""
    row: Fields = _question(survey, question) | {"text": grid.row_text(question)}
    row["given"] = {"": (grid.text, row["text"], question.text)}
    for tag in survey.translations or ():
        words = row["words"].setdefault(tag, {})
        stem = _words(grid.translations, text="text").get(tag, {}).get("text", "")
        if whole := words.pop("text", ""):
            translated = grid.model_copy(update={"text": stem or grid.text})
            rest = translated.row_text(question.model_copy(update={"text": whole}))
            words |= {} if rest == row["text"] else {"text": rest}
        row["given"][tag] = (stem or grid.text, words.get("text", row["text"]), whole)
    return row


def _notes(survey: Survey, side: str, questions: Sequence[Question]) -> Iterator[Fields]:
    for question in questions:
        for note in survey.notes or ():
            if getattr(note, side) == question.id:
                yield _rule(survey, note.show_if) | {
                    "key": f"note.{note.id}",
                    "kind": "note",
                    "id": note.id,
                    "text": note.text,
                    "words": _words(note.translations, text="text"),
                    "anchor": (side, _key(question.id)),
                }


def _entries(survey: Survey) -> Iterator[Fields]:
    sections = {section.id: section for section in survey.sections or ()}
    grids = {grid.id: grid for grid in survey.grids or ()}
    section_of = dict(zip(survey.by_id, section_ids(survey.questions), strict=True))
    for _, run in groupby(survey.questions, lambda own: own.grid or (own.id,)):
        first = (questions := list(run))[0]
        if section := sections.pop(section_of[first.id] or "", None):
            first = questions[0] = first.model_copy(update={"section": None})
            yield _rule(survey, section.show_if) | {
                "key": f"section.{section.id}",
                "kind": "section",
                "id": section.id,
                "text": section.title,
                "help": section.description or "",
                "words": _words(section.translations, text="title", help="description"),
            }
        yield from _notes(survey, "before", questions)
        if grid := grids.get(first.grid or ""):
            yield _type_of(first) | {
                "key": f"grid.{grid.id}",
                "kind": "grid",
                "id": grid.id,
                "text": grid.text,
                "words": _words(grid.translations, text="text"),
                "rows": [_row(survey, grid, question) for question in questions],
            }
        else:
            yield _question(survey, first) | _type_of(first)
        yield from _notes(survey, "after", questions)


def level_as_typed(level: Level) -> Fields:
    budget = "" if level.budget == level.epsilon else _typed(level.budget)
    typed = {"epsilon": _typed(level.epsilon), "budget": budget, "words": {}}
    return {"id": level.id, "label": level.label} | typed


def work_of(survey: Survey) -> Work:
    translated = ("title", "description", "closing_words", "support_contacts")
    publish, completion = survey.plan.publish if survey.plan else None, survey.completion
    fields = survey.model_dump(include=_COPIED) | {
        "minutes": _typed(survey.minutes),
        "languages": list(survey.translations or ()),
        "words": _words(survey.translations, **{name: name for name in translated}),
        "entries": list(_entries(survey)),
        "levels": [
            level_as_typed(level) | {"words": _labels(survey.translations, "levels", level.id)}
            for level in survey.levels
        ],
        "smallest_group": _typed(survey.smallest_group),
        "delta": _typed(survey.delta or None),
        "completion_code": _typed(completion and completion.code),
        "completion_url": _typed(completion and completion.url),
        "other_completions": [
            {"code": _typed(own.code), "url": _typed(own.url)}
            | _answers(survey, own.question, own.answers)
            for own in (completion and completion.by_answer) or ()
        ],
        "design": survey.plan and survey.plan.design,
        "publish": None if publish is None else list(map(_key, publish)),
        "merges": [
            own.model_dump() | _answers(survey, own.question, own.answers)
            for own in survey.merges or ()
        ],
    }
    return Work.model_validate(fields)
