"""A refusal is free, so whether a release is refused must not depend on anybody's answers."""

from itertools import product

import pytest

from dpsurvey.service.publishing.mechanisms import MECHANISMS
from tests.support.api import CAUGHT, COPIED, DRINKS, HOURS, NEARLY_PLAIN, SCHOOL, USED

FOLLOW_UP = {"show_if": CAUGHT["show_if"], "optional": True}
QUESTIONS = [COPIED, CAUGHT, DRINKS | FOLLOW_UP, USED, HOURS | FOLLOW_UP, SCHOOL]


@pytest.mark.parametrize("randomized", [False, True])
@pytest.mark.slow
def test_what_can_be_previewed_is_published_though_nobody_ticked_or_was_asked(api, randomized):
    questions = [{"randomized": randomized} | question for question in QUESTIONS]
    api.open(*questions, levels=NEARLY_PLAIN, delta=1e-6)
    for _ in range(3):
        api.respond({"copied": "no", "used": [], "school": "arts"}).raise_for_status()
    published = set()
    search = {"by": "school", "threshold": 0.2}
    for question, mechanism, more in product(questions, MECHANISMS, ({}, {"by": "school"}, search)):
        request = {"question": question["id"], "mechanism": mechanism, "share": 0.01} | more
        if api.post("/releases/preview", request).status_code == 200:
            assert api.post("/releases", request).status_code == 201, request
            published.add(mechanism)
    assert published >= MECHANISMS.keys() - {"mean"} and ("mean" in published) != randomized
