"""The API's weighted estimates beside those of R's survey package."""

import csv
from collections import Counter

import numpy as np
import pytest

from tests.support.api import COPIED, DRINKS, SCHOOL, store_reports
from tests.support.needs import reference_file
from tests.support.r_survey import assert_matches, results_of
from tests.support.studies import AGE

PLAIN = {"type": "yes_no", "text": "Is it so?", "randomized": False}
QUESTIONS = [COPIED, DRINKS, AGE, SCHOOL, PLAIN | {"id": "old"}, PLAIN | {"id": "north"}]
TOTALS = {"school": {"arts": 550, "science": 450}, "old": {"yes": 500, "no": 500}}
TRIM = 1.6
SCRIPT = f"""
debiased <- function(hit, k) (hit * (d$odds + k - 1) - 1) / (d$odds - 1)
d$z <- debiased(d$copied == 0, 2)
d$never <- debiased(d$drinks == 0, 4)
d$answered <- 1 - debiased(d$drinks == 3, 4)
d$years <- ifelse(d$age > 4400, NA, 16 + d$age / 100)
raked <- rake(
  svydesign(ids = ~1, weights = ~rep(1, nrow(d)), data = d), list(~school, ~old),
  list(data.frame(school = 0:1, Freq = c(550, 450)), data.frame(old = 0:1, Freq = c(500, 500))),
  control = list(maxit = 200, epsilon = 1e-10))
cut <- weights(trimWeights(raked, upper = {TRIM} * mean(weights(raked)), strict = TRUE))
designs <- list(raked = raked, trimmed = svydesign(~1, weights = cut, data = d))
for (name in names(designs)) {{
  design <- designs[[name]]
  own <- function(part) paste(name, part, sep = ".")
  say(own("share"), svymean(~z, design))
  say(own("plain"), svymean(~as.numeric(north == 0), design))
  say(own("answered"), svyratio(~never, ~answered, design))
  say(own("mean"), svymean(~years, design, na.rm = TRUE))
  say(own("by"), svyby(~z, ~north, design, svymean))
  say(own("means.by"), svyby(~years, ~north, design, svymean, na.rm = TRUE))
  say(own("crossed"), svyby(~z, ~school + north, design, svymean))
  say(own("filtered"), svymean(~z, subset(design, north == 0 & old == 1)))
  say(own("gap"), svycontrast(svyglm(z ~ north, design), c(0, 1)))
}}
"""


@pytest.fixture(scope="module")
def sample():
    """Make reports whose weight, and whose level, depend on the true answer. Outcome 0 is yes."""
    random, size = np.random.default_rng(41), 1200
    school, age = (random.random(size) < 0.65).astype(int), random.integers(18, 60, size)
    copied = random.random(size) < 0.55 - 0.3 * school - age / 300
    level = np.where(random.random(size) < 0.2 + 0.4 * copied, 1, random.integers(2, 4, size))
    odds = np.array([2, 3, 9, 19])[level]

    def randomized(truth, k):
        kept = random.random(size) < odds / (odds + k - 1)
        return np.where(kept, truth, (truth + random.integers(1, k, size)) % k)

    return {
        "odds": odds,
        "level": level,
        "copied": randomized(1 - copied, 2),
        "drinks": randomized(random.choice(4, size, p=[0.35, 0.3, 0.2, 0.15]), 4),
        "age": np.where(random.random(size) < 0.05, 4401, 100 * (age - 16)),
        "school": school,
        "old": (age < 46).astype(int),
        "north": (random.random(size) < 0.4 + 0.3 * school).astype(int),
    }


@pytest.fixture(scope="module")
def r(sample, tmp_path_factory):
    return results_of(SCRIPT, sample, tmp_path_factory.mktemp("r"))


@pytest.mark.parametrize("kind", ["raked", "trimmed"])
def test_weighted_estimates_match_r(api, store, sample, r, kind):
    api.open(*QUESTIONS)
    columns = (own.tolist() for name, own in sample.items() if name != "odds")
    store_reports(store, api.slug, Counter(zip(*columns, strict=True)))
    body = {"totals": TOTALS, "trim": TRIM if kind == "trimmed" else None}
    api.http.put(api.path("/weights"), json=body).raise_for_status()

    def read(**query):
        return api.read("/estimates", weighted="true", **query)["questions"]

    split, crossed = read(by="north"), read(by="north", then_by="school")
    found = {
        "share": split["copied"]["shares"][:1],
        "plain": split["north"]["shares"][:1],
        "answered": split["drinks"]["answered"][:1],
        "mean": [split["age"]["mean"]],
        "by": [own["shares"][0] for own in split["copied"]["by"]],
        "means.by": [own["mean"] for own in split["age"]["by"]],
        "crossed": [own["shares"][0] for own in crossed["copied"]["by"]],
        "filtered": read(where=["north=yes", "old=no"])["copied"]["shares"][:1],
        "gap": api.read("/breakdown", question="copied", by="north", weighted="true")[
            "differences"
        ],
    }
    for name, figures in found.items():
        assert_matches(figures, r[f"{kind}.{name}"])
    assert abs(r["raked.share"][0, 0] - r["trimmed.share"][0, 0]) > 0.002


def test_election_study_raked_to_age_and_degree_gives_the_figures_of_r(api, store):
    with reference_file("data/anes96.csv").open() as file:
        rows = list(csv.DictReader(file))
    api.open(*(PLAIN | {"id": name} for name in ("dole", "young", "degree")))
    degrees = ("College degree", "Master's degree", "PhD")
    noes = (
        (row["dole"] != "yes", int(row["age"]) >= 50, row["education"] not in degrees)
        for row in rows
    )
    store_reports(store, api.slug, Counter((0, *map(int, own)) for own in noes))
    totals = {"young": {"yes": 620, "no": 380}, "degree": {"yes": 250, "no": 750}}
    api.http.put(api.path("/weights"), json={"totals": totals}).raise_for_status()
    found = api.read("/estimates", weighted="true")
    dole = found["questions"]["dole"]["shares"][0]
    assert dole["estimate"] == pytest.approx(0.401064, abs=1e-6)
    assert dole["se"] == pytest.approx(0.017475, abs=1e-6)
    assert found["design_effect"] == pytest.approx(1.2013, abs=1e-4)
