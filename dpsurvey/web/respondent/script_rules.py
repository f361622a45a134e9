"""Describing a survey to the scripts in static/, which know answers by their inputs' values."""

from typing import Any

from dpsurvey.model.conditions import Clauses, clauses_of
from dpsurvey.model.layout import Note
from dpsurvey.model.versions import Version
from dpsurvey.web.respondent import typed_numbers
from dpsurvey.web.respondent.fields import Field


def _show_if(clauses: Clauses, fields: dict[str, Field]) -> list[list[list[str]]]:
    return [
        [[own.question, *map(fields[own.question].codes.__getitem__, own.answers)] for own in any_]
        for any_ in clauses
    ]


def _rule(version: Version, field: Field, fields: dict[str, Field]) -> dict[str, Any]:
    question = field.question
    rule: dict[str, Any] = {"id": question.id, "optional": question.optional}
    if clauses := version.undecided(question.clauses):
        rule["show_if"] = _show_if(clauses, fields)
    if question.combined:
        rule["points"] = {
            source: {fields[source].codes[own]: n for own, n in points.items()}
            for source, points in question.points.items()
            if source in version.by_id
        }
        if question.threshold:
            rule["threshold"] = question.threshold
            rule |= {own: field.codes[own] for own in ("yes", "no")}
    else:
        rule["name"] = field.name
    if question.bounds:
        rule |= {"bounds": question.bounds, "group": typed_numbers.group_sign(field.language)}
    if question.multiple:
        alone = question.choices_for_none + question.choices_for_declining
        rule |= {"instead": field.instead, "alone": [field.codes[own] for own in alone]}
    elif question.optional:
        rule["skip"] = field.codes[""]
    if question.stored and not field.coded:
        rule["stored"] = True
        if question.randomized:
            rule["values"] = question.item_values
    return {name: value for name, value in rule.items() if value is not False}


def script_rules(version: Version, fields: dict[str, Field]) -> dict[str, Any]:
    """List the rules of each question, and those of the notes that can call for their page."""
    notes = []
    for page in version.pages:
        of_section = clauses_of(page.section.show_if if page.section else None)
        own_notes = [part for part in page.parts if isinstance(part, Note)]
        stand_alone = len(own_notes) == len(page.parts) and not any(n.show_if for n in own_notes)
        for note in own_notes:
            if note.show_if or stand_alone:
                clauses = version.undecided(of_section + clauses_of(note.show_if)) or ()
                notes.append({"id": note.id, "show_if": _show_if(clauses, fields)})
    questions = [_rule(version, fields[name], fields) for name in version.by_id]
    return {"questions": questions, "notes": notes}
