import pytest

from tests.support.api import SCHOOL, store_reports


@pytest.mark.parametrize(
    ("science", "said", "unsaid"),
    [
        (55, "“Science” has the highest estimate, about 52%", "very likely between"),
        (150, "very likely between 68% and 81%. That is the most common", "may be as common"),
    ],
)
def test_leader_gets_an_interval_only_when_it_clearly_leads(
    api, store, organiser, science, said, unsaid
):
    api.open(SCHOOL)
    store_reports(store, "campus", {(1, 0): 50, (1, 1): science})
    text = organiser.visit("/admin/s/campus").text
    assert said in text
    assert unsaid not in text
