import pytest

from tests.support.api import SCHOOL, USED, store_reports


@pytest.mark.parametrize(
    ("science", "said", "unsaid"),
    [
        (55, "“Science” has the highest estimate, about 52%", "the most common"),
        (
            150,
            "About 75% of respondents answered “Science”. That is the most common",
            "may be as common",
        ),
    ],
)
def test_leader_is_called_the_most_common_only_when_it_clearly_leads(
    api, store, organiser, science, said, unsaid
):
    api.open(SCHOOL)
    store_reports(store, "campus", {(1, 0): 50, (1, 1): science})
    text = organiser.visit("/admin/s/campus").text
    assert said in text
    assert unsaid not in text
    # Its interval would not hold, given that it was picked out for leading.
    assert "very likely between" not in text


def test_leading_box_is_not_called_the_most_common_answer(api, store, organiser):
    api.open(USED | {"randomized": False})
    store_reports(store, "campus", {(1, 0, 1): 30, (1, 1, 1): 70})
    text = organiser.visit("/admin/s/campus").text
    assert "About 30% of respondents ticked “Notes”" in text
    assert "most common answer" not in text


def test_one_response_gets_no_confident_sentence(api, store, organiser):
    api.open()
    store_reports(store, "campus", {(1, 0): 1})
    text = organiser.visit("/admin/s/campus").text
    assert "too uncertain to say much" in text
    assert "About" not in text
