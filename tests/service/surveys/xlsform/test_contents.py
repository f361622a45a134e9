"""What becomes of a form's questions, groups, text and languages."""

import pytest

from tests.support.xlsforms import CAMPUS, CHOICES, imported, told

HEADER = "type | name | label | appearance | constraint | parameters\n"


def listing(*labels):
    rows = [["own", f"n{n}", label] for n, label in enumerate(labels)]
    return [["list_name", "name", "label"], *rows]


def test_a_form_keeps_its_title_questions_sections_grids_and_notes():
    form = imported(CAMPUS, settings="form_title | form_id\nCampus life | Campus_2030")
    survey = form.survey
    assert (survey.title, survey.slug) == ("Campus life", "campus-2030")
    assert [(q.id, q.type, q.optional, q.section, q.grid) for q in survey.questions] == [
        ("consent", "yes_no", False, None, None),
        ("age", "number", False, "main", None),
        ("food", "multi_choice", True, "main", None),
        ("caught", "yes_no", False, "main", None),
        ("copied", "yes_no", False, "main", "often"),
        ("lied", "yes_no", False, "main", "often"),
    ]
    assert all(question.randomized for question in survey.questions)
    (section,), (grid,), (note,) = survey.sections, survey.grids, survey.notes
    assert (section.title, section.description) == ("Your year", "Think of the last 12 months.")
    assert (section.show_if.question, section.show_if.answers) == ("consent", ("yes",))
    assert (grid.text, grid.row_text(survey.by_id["lied"])) == ("Did you", "lie to a tutor?")
    assert (note.text, note.before) == ("Thank you for **taking part**.", "consent")
    assert survey.by_id["food"].labels() == {"a": "Apple", "b": "Bread", "c": "Cheese"}
    assert survey.by_id["food"].help == "Tick all that apply."
    assert {kind: list(names) for kind, names in told(form).items()} == {
        "UNMET": ["drove"],
        "TEXT": ["story"],
        "STEPS": ["age"],
    }


@pytest.mark.parametrize(
    ("labels", "appearance", "kind"),
    [
        (["No", "YES"], "", "yes_no"),
        (["Yes", "No", "Maybe"], "", "choice"),
        (["Yes, once", "No"], "", "choice"),
        (["Red", "Green", "Blue"], "likert", "scale"),
        (["Never", "Sometimes", "Very often"], "", "scale"),
        (["18-24", "25-34", "35+"], "", "scale"),
        (["1. Red", "2. Green", "3. Blue"], "", "choice"),
        (["Never", "Always", "Don't know"], "likert", "choice"),
    ],
)
def test_a_list_becomes_yes_no_or_a_scale_only_where_that_is_safe(labels, appearance, kind):
    form = imported(f"{HEADER} select_one own | q | Q | {appearance}", listing(*labels))
    assert form.survey.by_id["q"].type == kind


def test_conditions_follow_yes_and_no_by_their_labels_and_not_their_order():
    survey = "type|name|label|relevant\nselect_one own|a|A\nselect_one own|b|B|${a} = 'n1'"
    form = imported(survey, listing("No", "Yes"))
    assert form.survey.by_id["b"].show_if.answers == ("yes",)
    assert list(told(form)["YES_NO"]) == ["a", "b"]


def test_consent_by_a_tick_box_still_guards_what_follows():
    survey = "type|name|label|relevant\nacknowledge|a|I agree\nselect_one yn|b|B|${a} = 'OK'"
    form = imported(survey)
    assert form.survey.by_id["b"].show_if.answers == ("yes",)
    assert told(form) == {"TICK_BOX": {"a": ""}}


@pytest.mark.parametrize(
    ("kind", "constraint", "parameters", "bounds", "said"),
    [
        ("integer", ". > 0 and . < 120", "", (1, 119), set()),
        ("decimal", "(0 < .) and (2.5 >= .)", "", (0.01, 2.5), set()),
        ("decimal", ".>=-1.1 and .<=1.1", "", (-1.1, 1.1), set()),
        ("range", "", "start=10 end=0 step=-2", (0, 10), set()),
        ("range", "", "", (1, 10), set()),
        ("integer", "", "", (0, 100), {"BOUNDS"}),
        ("integer", ". >= 1900", "", (1900, 10_000), {"BOUNDS"}),
        ("integer", ". <= 0", "", (-100, 0), {"BOUNDS"}),
        ("integer", ". > 5 and . < 3", "", (0, 100), {"BOUNDS"}),
        ("integer", ". >= 0 and . < 99999999999", "", (0, 1e9), {"BOUNDS"}),
        ("integer", "(. >= 0 and . <= 20) or . = 99", "", (0, 20), {"CONSTRAINT"}),
        ("integer", ". >= 0 and . <= 8 and . mod 2 = 0", "", (0, 8), {"CONSTRAINT"}),
    ],
)
def test_bounds_come_from_the_form_or_are_reported(kind, constraint, parameters, bounds, said):
    form = imported(f"{HEADER} {kind} | q | Q | | {constraint} | {parameters}")
    assert (form.survey.by_id["q"].min, form.survey.by_id["q"].max) == bounds
    assert told(form).keys() - {"STEPS"} == said


def test_all_that_is_left_out_or_changed_is_named():
    survey = """
        type | name | label | calculation | choice_filter | image | default | relevent | parameters
        text | words | W
        dateTime | day | D
        geopoint | spot | S
        image | photo | P
        rank abc | order | O
        calculate | sum | | 1 + 1
        deviceid | device
        select_one_from_file towns.csv | town | T
        slider | odd | O
        begin repeat | child | C
        integer | child_age | A
        end repeat
        select_one yn or_other | other | O
        select_one abc | filtered | F | | name != 'a' | f.png | a | ${other} = 'no'
        select_one abc | año.1 | <b>Hi</b> **${words}**, <18 &amp; <you> | | | | | | randomize=true
    """
    form = imported(survey)
    assert form.survey.by_id["ano_1"].text == "Hi […], <18 & <you>"
    assert list(form.survey.by_id["other"].labels()) == ["yes", "no", "other"]
    assert {kind: " ".join(names) for kind, names in told(form).items()} == {
        **{"TEXT": "words", "DATE": "day", "PLACE": "spot", "UPLOAD": "photo", "RANK": "order"},
        **{"CALCULATION": "sum", "METADATA": "device", "EXTERNAL": "town", "UNKNOWN_TYPE": "odd"},
        **{"REPEAT": "child", "OTHER": "other_other", "COLUMN": "relevent"},
        **dict.fromkeys(["FILTER", "MEDIA", "DEFAULT"], "filtered"),
        **dict.fromkeys(["REFERENCE", "FORMATTING", "SHUFFLE", "RENAMED"], "año.1"),
    }
    assert told(form)["REPEAT"]["child"] == "with child_age"


def test_text_and_options_are_fitted_to_the_limits():
    choices = [*listing("Same", "Same", "x" * 301, None), ["own", "not_asked", "Other"]]
    choices += [["long", f"n{n}", f"L{n}"] for n in range(301)]
    form = imported(f"{HEADER} select_one own|q|{'y' * 2001}\nselect_one long|r|R", choices)
    (question,) = form.survey.questions
    labels = ["Same", "Same (2)", "x" * 299 + "…", "n3", "Other"]
    assert (list(question.labels().values()), len(question.text)) == (labels, 2000)
    assert told(form).keys() == {"LONG_LIST", "SHORTENED", "NO_LABEL", "SAME_LABEL", "RENAMED"}


@pytest.mark.parametrize(
    "rows",
    [
        "begin group|g||field-list\nselect_one abc|h|How often|label\n"
        "select_one abc|x|X|list-nolabel\nselect_one abc|y|Y|list-nolabel\nend group",
        "begin group|g|How often|field-list\nselect_one abc|x|X\nselect_one abc|y|Y\nend group",
        "begin_score|g|How often||abc\nscore__row|x|X\nscore__row|y|Y\nend_score",
    ],
)
def test_each_way_to_write_a_matrix_gives_a_grid(rows):
    form = imported(f"type|name|label|appearance|kobo--score-choices\n{rows}")
    (grid,) = form.survey.grids
    assert [(q.text, q.grid) for q in form.survey.questions] == [
        ("How often: X", grid.id),
        ("How often: Y", grid.id),
    ]
    assert form.changes == ()


def test_rules_that_have_no_place_here_are_reported():
    survey = """type | name | label | appearance | required | read_only | relevant
        select_one yn | a | A | | | today() > 1
        note | stop | You cannot go on | | yes | | ${a} = 'no'
        select_one abc | top | Which | label | | | ${a} = 'yes'
        select_one abc | x | X | list-nolabel"""
    assert told(imported(survey, settings="version | public_key\n1 | abc")) == {
        "READ_ONLY": {"a": "today() > 1"},
        "REQUIRED_NOTE": {"stop": ""},
        "HEADING": {"top": "${a} = 'yes'"},
        "COLUMN": {"public_key": ""},
    }


def test_nested_groups_and_what_follows_them_get_sections_of_their_own():
    survey = imported(f"""{HEADER} begin group | outer | Work
        select_one yn | a | A
        begin group | inner | Pay
        select_one yn | b | B
        end group
        select_one yn | c | C
        end group
        select_one yn | d | D""").survey
    pages = [(page.section.title, page.parts[0].id) for page in survey.pages]
    assert pages == [("Work", "a"), ("Work – Pay", "b"), ("Work", "c"), ("form", "d")]


def bilingual(first, second, default=None):
    return imported(
        f"type | name | {first} | {second}\nselect_one yn or_other | q | Well? | Bien ?",
        f"list_name | name | {first} | {second}\nyn | yes | Yes | Oui\nyn | no | No | Non",
        settings=default and f"default_language\n{default}",
    )


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("label::English (en)", "label::French (fr)"),
        ("Label::english", "LABEL :: Français"),
        ("label:English", "label::Francais(FR)"),
        ("label::en", "label::fr"),
        ("label", "label::French"),
    ],
)
def test_languages_are_known_by_each_usual_spelling(first, second):
    survey = bilingual(first, second).survey
    french = survey.in_language("fr").by_id["q"]
    assert (survey.languages, survey.by_id["q"].text) == (("en", "fr"), "Well?")
    assert (french.text, french.labels()["yes"]) == ("Bien ?", "Oui")


@pytest.mark.parametrize("default", ["French (fr)", "french", "fr"])
def test_the_default_language_comes_first(default):
    survey = bilingual("label::English (en)", "label::French (fr)", default).survey
    assert (survey.languages, survey.by_id["q"].text) == (("fr", "en"), "Bien ?")


def test_a_plain_label_after_its_translation_does_not_replace_it():
    survey = imported("type | name | label::fr | label\nselect_one abc | q | Bien ? | Well?").survey
    assert [survey.in_language(own).by_id["q"].text for own in ("en", "fr")] == ["Well?", "Bien ?"]


def test_a_language_that_is_not_known_is_reported():
    form = bilingual("label::German", "label::Local")
    assert (form.survey.languages, list(told(form)["LANGUAGE"])) == (("de",), ["Local"])


def test_yes_and_no_keep_their_words_in_a_language_that_the_app_lacks():
    choices = CHOICES.replace("label", "label|label::de").replace("Yes", "Yes|Ja")
    survey = imported("type|name|label\nselect_one yn|q|Q", choices).survey
    assert survey.in_language("de").by_id["q"].labels()["yes"] == "Ja"
