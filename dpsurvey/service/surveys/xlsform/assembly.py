"""Building a survey from pyxform's tree."""

import json
import re

from dpsurvey.datafiles.formats import unreadable
from dpsurvey.datafiles.text import listed, shortened
from dpsurvey.errors import InvalidInput
from dpsurvey.model.questions import MAX_QUESTIONS
from dpsurvey.model.survey import MAX_SURVEY_BYTES, Survey
from dpsurvey.service.surveys.xlsform import outline
from dpsurvey.service.surveys.xlsform.changes import CHANGED, Changes
from dpsurvey.service.surveys.xlsform.languages import Languages
from dpsurvey.service.surveys.xlsform.outline import Entry
from dpsurvey.service.surveys.xlsform.pages import Pages
from dpsurvey.service.surveys.xlsform.questions import Questions
from dpsurvey.service.surveys.xlsform.sheets import Row
from dpsurvey.service.surveys.xlsform.skip_logic import SkipLogic
from dpsurvey.service.surveys.xlsform.wording import LINE, Ids, Wording, identifier


def _slug(names: list[str]) -> str:
    slugs = (re.sub(r"[_-]+", "-", identifier(own).lower()).strip("-") for own in names)
    return next(filter(None, slugs), "survey")


def _check_count(count: int, what: str) -> None:
    if count > MAX_QUESTIONS:
        limit = f"it has over {MAX_QUESTIONS} {what} that could be imported, which is the limit"
        raise unreadable(f"{limit}. Remove some, or split the form", "too_large")


def _nothing_to_ask(changes: Changes) -> InvalidInput:
    reasons = [
        f"{own.sentence}: {listed([shortened(line, 300) for line in own.lines], 3)}."
        for own in changes.grouped()
        if own.heading != CHANGED
    ]
    return unreadable(" ".join(["none of its questions can be asked here.", *reasons]), "empty")


def survey(form: Row, file_stem: str, changes: Changes) -> Survey:
    wording, lists = Wording(Languages(form, changes), changes), form.get("choices", {})
    stated = [form["settings"].get(own, "") for own in ("form_title", "form_id")]
    titles = (wording.texts(own, "the title", LINE) for own in (*stated, file_stem, "Survey"))
    title = next(filter(None, titles))
    entries = list(outline.entries(Entry(form, ()), lists, changes))
    reader = Questions(lists, Ids(entry.name for entry in entries), wording)
    logic, pages, questions = SkipLogic(changes), Pages(entries, title, wording), []
    for entry in entries:
        logic.meet(entry)
        if entry.kind == "note":
            pages.add_note(entry)
        elif entry.kind != "group":
            question = reader.read(entry)
            if placing := logic.place(entry, question, pages.page_of(entry)):
                own = reader.definition(entry, question, pages.heading_of(entry))
                questions.append(own | pages.add_question(entry, question, placing))
                _check_count(len(questions), "questions")
    if not questions:
        raise _nothing_to_ask(changes)
    _check_count(pages.note_count, "notes")
    closing_words = pages.finish([own for own in entries if own.kind == "group"], logic)
    words = wording.fields(title=title, closing_words=closing_words)
    offered = {tag: words.get("translations", {}).get(tag, {}) for tag in wording.languages.further}
    definition = {
        **words,
        **pages.parts,
        "slug": _slug([stated[1], title[wording.first]]),
        "language": wording.first,
        "translations": offered,
        "questions": questions,
    }
    if len(json.dumps(definition, ensure_ascii=False).encode()) > MAX_SURVEY_BYTES:
        raise unreadable("its questions are past the limit of 1 MiB for a survey", "too_large")
    return Survey.parse(definition)
