import pytest
from werkzeug.datastructures import MultiDict

from dpsurvey.model.questions import UNREADABLE
from dpsurvey.model.survey import Survey
from dpsurvey.web.respondent.fields import fields_of
from tests.support.api import HOURS, definition
from tests.support.typed_numbers import TYPED

SURVEY = Survey.parse(definition(HOURS | {"min": -1234567.89, "max": 1e9}))


def read(language, typed):
    return fields_of(SURVEY, language)["hours"].answer(MultiDict({"q.hours": typed}))


@pytest.mark.parametrize(("language", "typed", "meant"), TYPED)
def test_a_number_is_read_as_its_language_writes_it(language, typed, meant):
    assert read(language, typed) == (UNREADABLE if meant is None else meant)


@pytest.mark.parametrize(
    "language", ["en", "es", "zh", "fr", "ar", "de", "de-CH", "hi", "he", "fa", "ru", "sv", "pt-BR"]
)
def test_a_bound_can_be_typed_just_as_the_page_writes_it(language):
    field = fields_of(SURVEY, language)["hours"]
    for number in (-1234567.89, 5000, 1e9, 0.5):
        assert read(language, field.written(number)) == number
        assert len(field.written(number)) < field.most_characters
