"""Building a survey in the browser. The page's scripts edit a working copy, and send it here."""

from typing import Any

from babel import Locale
from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf

from dpsurvey.errors import Conflict, Forbidden, InvalidInput, NotFound
from dpsurvey.model import languages
from dpsurvey.model.base import parse_json
from dpsurvey.model.completion import MAX_OTHER_CODES
from dpsurvey.model.conditions import MAX_CONDITIONS, MAX_OPTIONS
from dpsurvey.model.levels import MAX_LEVELS, PRESETS
from dpsurvey.model.questions import MAX_QUESTIONS
from dpsurvey.model.survey import MIN_SEALED_SUBGROUP
from dpsurvey.service.building import beginning, kinds, reading, saving
from dpsurvey.service.building.work import Entry, Work
from dpsurvey.service.surveys import definitions
from dpsurvey.web import type_templates
from dpsurvey.web.admin import planning
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import actor, store, survey_at
from dpsurvey.web.http import page_words
from dpsurvey.web.http.problems import status_of

_LIMITS = {
    "otherCodes": MAX_OTHER_CODES,
    "questions": MAX_QUESTIONS,
    "options": MAX_OPTIONS,
    "conditions": MAX_CONDITIONS,
    "levels": MAX_LEVELS,
    "languages": languages.MAX_TRANSLATIONS,
}


def new_survey() -> ResponseReturnValue:
    model, refusal = planning.beginning(), None
    starter = definitions.starters().get(request.args.get("starter", ""))
    title = request.form.get("title", starter.title if starter else "")
    if request.method == "POST":
        try:
            stored = beginning.create(store(), model, title, starter is None, actor())
            return redirect(url_for(".edit_survey", slug=stored.survey.slug), 303)
        except InvalidInput as error:
            refusal = error
    fault = " ".join(page_words.sentences(refusal)) if refusal else ""
    page = render_template("admin/builder_new.html", typed_title=title, fault=fault)
    return page, 422 if refusal else 200


def _language_names(work: Work) -> list[tuple[str, str]]:
    """List every language by name, with the regional ones that have a name of their own."""
    regional = (languages.language_tag(t) for t in map(str, Locale("en").languages) if "_" in t)
    tags = {*filter(None, regional), work.language, *work.languages}
    names = languages.language_names() | {tag: languages.english_name(tag) for tag in tags}
    usable = (pair for pair in names.items() if languages.language_tag(pair[0]) == pair[0])
    return sorted(usable, key=lambda pair: pair[1])


def _types() -> dict[str, dict[str, Any]]:
    words = {name: type_templates.type_words(name) for name in kinds.traits()}
    return {
        name: traits
        | {"name": words[name]["name"], "labels": words[name]["settings"]}
        | {"settings": kinds.typed_settings(name)}
        for name, traits in kinds.traits().items()
    }


def _state(outcome: saving.Outcome) -> dict[str, Any]:
    survey = outcome.draft.stored.survey
    return {
        "version": outcome.draft.version,
        "address": url_for(".edit_survey", slug=survey.slug),
        "preview": url_for(".preview_survey", slug=survey.slug),
        "title": survey.title,
        "faults": [fault.model_dump() for fault in outcome.faults],
        "notes": outcome.notes,
        "clashes": outcome.clashes,
        "changedElsewhere": outcome.changed_elsewhere,
        "choices": {
            entry.key: [own.model_dump() for own in kinds.fixed_choices(entry.type, entry.settings)]
            for entry in outcome.work.entries
            if entry.settings
        },
    }


def _save() -> ResponseReturnValue:
    """Save the work that was sent. The reply has those of its fields that are now different."""
    try:
        edit = saving.Edit.parse(parse_json(request.get_data()))
        outcome = saving.save(store(), edit, actor())
    except (InvalidInput, Conflict, Forbidden, NotFound) as refusal:
        return {"refusal": " ".join(page_words.sentences(refusal))}, status_of(refusal)
    differing = {name for name, value in outcome.work if value != getattr(edit.work, name)}
    reply = _state(outcome) | {"changes": outcome.work.model_dump(include=differing)}
    return reply, 409 if outcome.clashes else 200


def edit_survey(slug: str) -> ResponseReturnValue:
    if request.method == "POST":
        return _save()
    if "token" in request.args:  # A page asks for this when its organiser has signed in again.
        return {"token": generate_csrf()}
    if (stored := survey_at(slug)).state != "draft":
        flash("This survey is frozen. To change it, make a copy.")
        return redirect(url_for(".manage_survey", slug=slug))
    outcome = saving.view(store(), stored, actor())
    start = {
        "survey": stored.mark,
        "token": generate_csrf(),
        "work": outcome.work.model_dump(),
        "state": _state(outcome),
        # What was wrong with unfinished work may have been mended elsewhere, as by a deletion.
        "needsSaving": bool(outcome.draft.unfinished) and not outcome.faults,
        "blank": Entry(key="new").model_dump(),
        "types": list(_types().items()),  # The page would sort the keys of an object.
        "languages": _language_names(outcome.work),
        "ownLanguages": languages.OWN_LANGUAGES,
        "presets": {name: list(map(reading.level_as_typed, own)) for name, own in PRESETS.items()},
        "limits": _LIMITS,
        "smallestGroup": MIN_SEALED_SUBGROUP,
    }
    return survey_page("builder", stored, start=start)
