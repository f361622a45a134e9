"""How the reports word an experiment's arms."""

import pytest

from tests.support.api import COPIED, NEARLY_PLAIN, store_reports
from tests.support.experiments import EXPERIMENT


@pytest.fixture
def published(api, store):
    api.open(*EXPERIMENT, COPIED, levels=NEARLY_PLAIN)
    blunt = {(0, 0, 0, 2, 0): 50, (0, 0, 1, 2, 1): 450}
    store_reports(store, "campus", blunt | {(0, 1, 2, 0, 0): 150, (0, 1, 2, 1, 1): 350})
    api.post("/releases/joint", {"share": 1, "by": ["arm"]}).raise_for_status()


def read(organiser, path, selector):
    return [" ".join(own.text.split()) for own in organiser.visit(path).page.select(selector)]


@pytest.mark.parametrize("path", ["/s/campus/report", "/admin/s/campus/report"])
def test_an_arm_is_never_called_an_answer(published, organiser, path):
    (arm,) = read(organiser, path, "#question-arm .lead")
    assert "assigned to one of these groups at random" in arm and "answered" not in arm
    assert "assigned at random to: Bluntly." in read(organiser, path, "#question-direct")[0]
    assert "is an experiment" in read(organiser, path, ".appendix")[0]


def test_a_split_by_arm_shows_only_the_arms_that_were_asked(published, organiser):
    def split(question):
        return read(organiser, "/s/campus/report", f"#question-{question} h4 ~ table td strong")

    assert split("copied") == ["20%", "10%", "30%"]
    assert split("indirect") == ["30%", "30%"]
    assert "oo few" not in read(organiser, "/s/campus/report", "#question-indirect")[0]


def test_the_sizes_of_the_arms_are_not_proposed_for_publishing(api, store, organiser):
    api.open(*EXPERIMENT)
    store_reports(store, "campus", {(0, 0, 0, 2): 5})
    assert organiser.visit("/admin/s/campus/publish").value("questions") == ["direct", "indirect"]
