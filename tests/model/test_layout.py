"""Sections, grids, notes, skip logic with several conditions, and translations."""

import itertools

import pytest

from dpsurvey.errors import InvalidInput
from dpsurvey.model import languages
from dpsurvey.model.layout import FilledGrid, Grid
from dpsurvey.model.responses import Answers, applicable_answers
from dpsurvey.model.survey import Survey
from tests.support.api import COPIED, DRINKS, EVERY_TYPE, HOURS, SCHOOL, USED, definition
from tests.support.combined import when
from tests.support.questionnaire import LAYOUT, QUESTIONS

A, B, C = (COPIED | {"id": name} for name in "abc")
ONE, TWO = ({"id": name, "title": name} for name in ("one", "two"))
GRID = {"grids": [{"id": "g", "text": "Have you"}]}
SPANISH = {"translations": {"es": {}}}


def survey(*questions, **settings):
    return Survey.parse(definition(*questions, **settings))


def test_a_definition_without_a_layout_reads_back_without_one():
    written = survey(*EVERY_TYPE).definition()
    assert not written.keys() & {"sections", "grids", "notes", "translations", "colour", "minutes"}
    assert written["questions"][1]["show_if"] == when("copied")
    assert not written["questions"][1].keys() & {"help", "section", "grid", "translations"}


def test_a_whole_questionnaire_reads_back_and_falls_into_pages():
    made = survey(*QUESTIONS, **LAYOUT)
    assert Survey.parse(made.definition()) == made

    def name(part):
        return [row.id for row in part.rows] if isinstance(part, FilledGrid) else part.id

    assert {page.section.id: list(map(name, page.parts)) for page in made.pages} == {
        "you": ["role"],
        "events": [["mocked", "shouted"], "harmed"],
        "after": ["told", "help", "tutor"],
        "end": ["years"],
    }


@pytest.mark.parametrize(("word", "join"), [("any", any), ("all", all)])
@pytest.mark.parametrize("on_section", [False, True])
def test_skip_logic_joins_its_conditions(word, join, on_section):
    rule = {"show_if": {word: [when("a"), when("used", "Phone")]}}
    last, section = (C, ONE | rule) if on_section else (C | rule, ONE)
    made = survey(A, USED, last | {"section": "one"}, sections=[section])
    assert made.by_id["c"].item_values == ("yes", "no", "not_asked")
    for a, used in itertools.product(["yes", "no"], [[], ["Notes"], ["Notes", "Phone"]]):
        asked = join([a == "yes", "Phone" in used])
        assert ("c" in applicable_answers(made, {"a": a, "used": used})) == asked
        Answers(made, {"a": a, "used": used} | ({"c": "no"} if asked else {}))
        with pytest.raises(InvalidInput):
            Answers(made, {"a": a, "used": used} | ({} if asked else {"c": "no"}))


def test_a_question_that_leaves_a_section_leaves_its_skip_logic():
    made = survey(A, B | {"section": "one"}, C, sections=[ONE | {"show_if": when("a")}])
    assert made.by_id["c"].silences == ("not_asked",)
    moved = made.changed(questions=[made.questions[n] for n in (0, 2, 1)])
    assert moved.by_id["c"].silences == ()


@pytest.mark.parametrize(
    ("questions", "settings", "message"),
    [
        ([A | {"section": "one"}], {}, "questions[0].section: is not one of"),
        ([A], {"sections": [ONE]}, "sections[0]: has no questions"),
        ([A | {"section": "one"}], {"sections": [ONE, ONE]}, "sections[1].id: repeats"),
        ([A | {"section": "one"}], {"sections": [{"id": "one"}]}, "sections[0].title: is required"),
        (
            [A | {"section": "one"}, B | {"section": "two"}, C | {"section": "one"}],
            {"sections": [ONE, TWO]},
            "questions[2].section: the questions of a section must follow",
        ),
        (
            [A, B | {"section": "one"}, SCHOOL],
            {"sections": [ONE | {"show_if": when("a")}]},
            "questions[2].section: in the section's skip logic: a plain question may not depend",
        ),
        (
            [A | {"section": "one"}, B],
            {"sections": [ONE | {"show_if": when("a")}]},
            "must depend on a question that comes before",
        ),
        (
            [
                A,
                SCHOOL,
                B | {"randomized": False, "show_if": {"any": [when("school", "arts"), when("a")]}},
            ],
            {},
            "questions[2].show_if: a plain question may not depend",
        ),
        ([A, B | {"show_if": {"all": []}}], {}, "questions[1].show_if.all: needs at least 1"),
        ([A, B | {"show_if": {"any": [{"question": "a"}]}}], {}, "show_if.any[0].answers: is req"),
        ([A, B | {"show_if": {"any": [when("a")] * 21}}], {}, "show_if.any: the limit is 20"),
        ([A | {"grid": "g"}, B, C | {"grid": "g"}], GRID, "questions[2].grid: the questions of"),
        ([A | {"grid": "g"}, DRINKS | {"grid": "g"}], GRID, "need the same options"),
        ([HOURS | {"grid": "g"}], GRID, "answered with one option"),
        ([USED | {"grid": "g"}], GRID, "answered with one option"),
        ([A], {"notes": [{"id": "n", "text": "Hi"}]}, "notes[0].before: must stand"),
        ([A], {"notes": [{"id": "n", "text": "Hi", "after": "b"}]}, "notes[0].after: is not"),
        (
            [A],
            {"notes": [{"id": "n", "text": "Hi", "before": "a", "show_if": when("a")}]},
            "notes[0].show_if: must depend on a question that comes before",
        ),
        ([A | SPANISH], {}, "questions[0].translations.es: is not among"),
        ([A], {"translations": {"en": {}}}, "translations.en: is the survey's first"),
        ([A], {"translations": {"spanish": {}}}, "translations.spanish: must be the tag"),
        ([A], {"translations": {"es": {"levels": {"x": "X"}}}}, "names a level that is not"),
        ([DRINKS | {"translations": {"es": {"options": {"x": "X"}}}}], SPANISH, "names an option"),
        (
            [DRINKS | {"translations": {"es": {"options": {"Never": "Weekly"}}}}],
            SPANISH,
            "two options have the same label",
        ),
        ([A], {"colour": "red"}, "colour: must be a colour"),
    ],
)
def test_a_faulty_layout_is_refused_with_its_place(questions, settings, message):
    with pytest.raises(InvalidInput) as refusal:
        survey(*questions, **settings)
    assert message in str(refusal.value)


def test_a_translation_changes_words_only_and_falls_back_to_the_first_language():
    made = survey(*QUESTIONS, **LAYOUT)
    spanish = made.in_language("es")
    assert (spanish.title, spanish.language) == ("Vida en el campus", "es")
    assert spanish.by_id["role"].labels() == {"Student": "Estudiante", "Staff": "Staff"}
    assert spanish.by_id["told"].text == "Did you tell anybody?"
    assert spanish.items == made.items
    assert made.in_language("fr") is made


def test_new_levels_keep_only_the_translations_that_still_fit():
    words = {"es": {"title": "Hola", "levels": {"strong": "Alto", "light": "Bajo"}}}
    made = survey(translations=words)
    fewer = made.changed(levels=made.levels[:2]).definition()
    assert fewer["translations"] == {"es": {"title": "Hola", "levels": {"strong": "Alto"}}}


@pytest.mark.parametrize(
    ("stem", "text", "row"),
    [
        ("Has anyone", "Has anyone hit you?", "hit you?"),
        ("Do you agree", "Do you agree: I feel safe", "I feel safe"),
        ("Has any", "Has anyone hit you?", "Has anyone hit you?"),
        ("是否有人", "是否有人打过你？", "打过你？"),
        ("Rate these", "The food", "The food"),
        ("The food", "The food", "The food"),
    ],
)
def test_a_row_leaves_out_what_its_grid_has_said(stem, text, row):
    assert Grid(id="g", text=stem).row_text(survey(A | {"text": text}).questions[0]) == row


@pytest.mark.parametrize(
    ("typed", "tag", "name", "direction", "ours"),
    [
        ("pt_br", "pt-BR", "Português (Brasil)", "ltr", "en"),
        ("zh-CN", "zh", "中文", "ltr", "zh"),
        ("HE", "he", "עברית", "rtl", "en"),
        ("ar-EG", "ar-EG", "العربية (مصر)", "rtl", "ar"),
        ("hmn", "hmn", "Hmong", "ltr", "en"),
    ],
)
def test_any_language_with_a_tag_is_taken(typed, tag, name, direction, ours):
    assert survey(language=typed).language == tag
    assert (languages.native_name(tag), languages.direction(tag)) == (name, direction)
    assert languages.own_language(tag) == ours


@pytest.mark.parametrize(
    ("label", "none", "declining"),
    [
        ("None of these", True, False),
        ("none of the above.", True, False),
        ("Prefer not to say", False, True),
        ("I’d rather not answer", False, True),
        ("Prefiero no decirlo", False, True),
        ("Nonexistent", False, False),
        ("None of my friends", False, False),
    ],
)
def test_the_organisers_own_ways_to_refuse_are_recognised(label, none, declining):
    (question,) = survey(DRINKS | {"options": ["Tea", label]}).questions
    assert question.choices_for_none == (label,) * none
    assert question.choices_for_declining == (label,) * declining
    assert len({row.label.casefold() for row in question.rows}) == 3


def test_a_grids_rows_cannot_have_their_options_in_different_orders():
    rows = [
        {"id": name, "type": "scale", "text": name, "options": options, "grid": "g"}
        for name, options in (("a", ["Never", "Often"]), ("b", ["Often", "Never"]))
    ]
    with pytest.raises(InvalidInput, match="in one order"):
        Survey.parse(definition(*rows, grids=[{"id": "g", "text": "How often"}]))
