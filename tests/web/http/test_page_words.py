import pytest

from dpsurvey.errors import Conflict, InvalidInput, Problem
from dpsurvey.web.http.page_words import sentences


@pytest.mark.parametrize(
    ("refusal", "in_the_api", "on_a_page"),
    [
        (
            InvalidInput(Problem(("questions", 1, "min"), "must be a number")),
            "questions[1].min: must be a number",
            "Question 2, lowest: must be a number",
        ),
        (
            InvalidInput.at("closes_at", "must be in the future"),
            "closes_at: must be in the future",
            "Closing date: must be in the future",
        ),
        (Conflict.at("state", "it is closed"), "state: it is closed", "It is closed."),
        (Conflict("Note: it is closed."), "Note: it is closed.", "Note: it is closed."),
    ],
)
def test_the_api_and_the_pages_name_a_field_in_their_own_words(app, refusal, in_the_api, on_a_page):
    with app.app_context():
        assert (str(refusal), sentences(refusal)) == (in_the_api, [on_a_page])


def test_builder_says_that_an_address_is_taken_beside_its_field(api, organiser):
    api.draft()
    api.draft(slug="next")
    faults = organiser.builder("next").save(slug="campus").faults
    assert faults == {("welcome", "slug"): "Another survey has this address."}


def test_builder_in_a_second_tab_says_plainly_that_the_survey_has_opened(api, organiser):
    api.draft()
    builder = organiser.builder()
    api.post("/open")
    assert builder.save(title="Too late").status == 409
    assert builder.reply == {"refusal": "This survey is open, so it is frozen; make a copy."}
    assert api.read()["title"] == "Campus life"
