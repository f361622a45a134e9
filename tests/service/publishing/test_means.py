"""The published mean of a plain number is for the real mean."""

import json
import math

import pytest

from dpsurvey.privacy import noise
from tests.support.api import HOURS, store_reports
from tests.support.stored import query

NUMBER = HOURS | {"randomized": False}
SKEWED = {(0, 200): 999, (0, 500): 1000, (0, 90_000): 1}


@pytest.fixture
def scales(monkeypatch):
    """Switch the noise off, and list the scales that were asked for."""
    asked = []
    monkeypatch.setattr(noise, "laplace", lambda values, scale: asked.append(scale) or list(values))
    return asked


def open_with(api, store, counts, budget, **number):
    api.open(NUMBER | number, levels=[{"id": "a", "epsilon": 1, "budget": budget}])
    store_reports(store, "campus", counts)


def test_with_few_people_nothing_is_clipped_and_the_sums_get_all_of_epsilon(api, store, scales):
    open_with(api, store, {(0, 0): 980, (0, 1000): 20}, 0.5, max=30)
    release = api.release("hours", "mean", 1).json()
    (group,) = release["groups"]
    assert (group["clipped_at"], group["most_clipped"], release["charged"]) == (30, 0, {"a": 0.5})
    assert scales == [2 * 3000 / 0.5]
    assert release["mean"]["estimate"] == pytest.approx(0.2)
    assert 0.4 < release["mean"]["high"] < 0.8


def test_a_clipped_mean_reaches_up_to_what_may_have_been_cut_off(api, store, scales):
    open_with(api, store, SKEWED, 10, min=10, max=1000)
    release = api.release("hours", "mean", 1).json()
    (group,), mean = release["groups"], release["mean"]
    assert (group["clipped_at"], release["charged"]) == (15.12, {"a": 10})
    assert scales == [0.4, 0.4, pytest.approx(2 * 512 / 5)]
    assert mean["estimate"] == pytest.approx((999 * 12 + 1000 * 15 + 15.12) / 2000)
    assert mean["high"] > mean["estimate"] + (1000 - 15.12) * group["most_clipped"] / 2000
    assert mean["low"] < (999 * 12 + 1000 * 15 + 910) / 2000 < mean["high"] < 25
    text = api.public.get("/s/campus/results").text
    assert "counts answers above 15.12 as that much" in text and "earlier version" not in text


def test_the_preview_calls_a_mean_useless_where_a_bound_could_clip_everybody(api, store):
    open_with(api, store, {(0, 5_400_000): 600}, math.log(2), max=1_000_000, optional=True)
    body = {"question": "hours", "mechanism": "mean", "share": 0.0769}
    found = api.post("/releases/preview", body).json()
    assert found["useless"] and found["groups"][0]["most_clipped"] == 0


def test_an_earlier_versions_clipped_mean_is_not_called_the_mean(api, store, scales, data):
    open_with(api, store, SKEWED, 10, min=10, max=1000)
    release = api.release("hours", "mean", 1).json()
    assert release.pop("allows_for_clipping")
    query(data, "UPDATE releases SET body = ?", json.dumps(release))
    text = api.public.get("/s/campus/results").text
    assert "does not tell the real mean" in text and "The mean answer is" not in text
