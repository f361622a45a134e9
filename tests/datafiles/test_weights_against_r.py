"""The command and the Python API beside R's survey package, which is run once for all of them."""

import csv
import io

import numpy as np
import pytest

import dpsurvey
from dpsurvey.datafiles.analyse import AnalysisRequest, analyse
from dpsurvey.datafiles.formats import ReadOptions
from tests.support.needs import reference_file
from tests.support.r_survey import as_csv, assert_matches, results_of

TOTALS = {"school": {"arts": 500, "law": 300, "science": 200}, "old": {0: 450, 1: 550}}
SCRIPT = """
d$z <- (d$report - d$b) / (d$a - d$b)
given <- svydesign(ids = ~1, weights = ~w, data = d)
raked <- rake(
  svydesign(ids = ~1, weights = ~rep(1, nrow(d)), data = d), list(~school, ~old),
  list(data.frame(school = c("arts", "law", "science"), Freq = c(500, 300, 200)),
       data.frame(old = 0:1, Freq = c(450, 550))),
  control = list(maxit = 200, epsilon = 1e-10))
cut <- weights(trimWeights(raked, upper = 1.6 * mean(weights(raked)), strict = TRUE))
designs <- list(given = given, raked = raked, trimmed = svydesign(~1, weights = cut, data = d))
for (name in names(designs)) for (y in c("truth", "z")) {
  design <- designs[[name]]
  own <- function(part) paste(name, y, part, sep = ".")
  say(own("all"), svymean(reformulate(y), design))
  say(own("site"), svymean(reformulate(y), subset(design, site == "north")))
  say(own("by"), svyby(reformulate(y), ~site, design, svymean))
  say(own("gap"), svycontrast(svyglm(reformulate("site", y), design), c(0, 1)))
}
say("few", svymean(~truth, subset(given, id < 15)))
say("plain", svyglm(truth ~ school + age, given, family = quasibinomial()))
link <- structure(class = "link-glm", list(
  linkfun = function(m) qlogis(pmin(pmax((m - 0.1) / 0.8, 0.01), 0.99)),
  linkinv = function(e) 0.1 + 0.8 * plogis(e), mu.eta = function(e) 0.8 * dlogis(e),
  valideta = function(e) TRUE, name = "warner"))
say("warner", svyglm(warner ~ school + age, given, family = quasibinomial(link), epsilon = 1e-12))
"""


@pytest.fixture(scope="module")
def sample():
    """Make people whose weight, and whose choice of design, depend on their answer."""
    random, size = np.random.default_rng(14), 1500
    school = random.choice(["arts", "law", "science"], size, p=[0.25, 0.3, 0.45])
    age = random.integers(18, 70, size)
    truth = random.random(size) < 1 / (1 + np.exp(2.5 - 2 * (school == "arts") - age / 30))
    a = np.where(random.random(size) < 0.3 + 0.4 * truth, 0.75, 0.9)
    return {
        "id": np.arange(size),
        "school": school,
        "age": age,
        "old": (age > 50).astype(int),
        "site": np.where(random.random(size) < 0.3 + 0.3 * (school == "arts"), "north", "south"),
        "w": np.round(random.lognormal(0.3 * truth, 0.5), 4),
        "truth": truth.astype(int),
        "a": a,
        "b": np.round(1 - a, 2),
        "report": (truth == (random.random(size) < a)).astype(int),
        "warner": (truth == (random.random(size) < 0.9)).astype(int),
    }


@pytest.fixture(scope="module")
def r(sample, tmp_path_factory):
    return results_of(SCRIPT, sample, tmp_path_factory.mktemp("r"))


def from_file(sample, answer, design, parameters, where=(), **options):
    reading = ReadOptions(where=where)
    request = AnalysisRequest(answer, design, parameters, reading=reading, weight="w", **options)
    return analyse(io.BytesIO(as_csv(sample).encode()), request).as_json()


@pytest.mark.parametrize("y", ["truth", "z"])
@pytest.mark.parametrize("kind", ["given", "raked", "trimmed"])
def test_python_api_matches_r(sample, r, kind, y):
    weights = sample["w"]
    if kind != "given":
        weights = dpsurvey.rake(sample, TOTALS, trim=1.6 if kind == "trimmed" else None)
    asked = sample["truth"], dpsurvey.design("direct")
    if y == "z":
        asked = sample["report"], dpsurvey.design(p_yes_if_yes=sample["a"], p_yes_if_no=sample["b"])
    whole = dpsurvey.estimate(*asked, weights=weights)
    north = dpsurvey.estimate(*asked, weights=weights, where=sample["site"] == "north")
    split = dpsurvey.compare(*asked, sample["site"], weights=weights)
    assert_matches([whole.shares[1]], r[f"{kind}.{y}.all"])
    assert_matches([north.shares[1]], r[f"{kind}.{y}.site"])
    assert_matches([shares[1] for shares in split.shares], r[f"{kind}.{y}.by"])
    assert_matches([split.differences[0].difference], r[f"{kind}.{y}.gap"])


@pytest.mark.parametrize(
    ("y", "asked"),
    [
        ("truth", ("truth", "direct", {})),
        ("z", ("report", None, {"p_yes_if_yes": "a", "p_yes_if_no": "b"})),
    ],
)
def test_file_matches_r(sample, r, y, asked):
    found = from_file(sample, *asked, by="site")
    assert_matches(found["shares"][:1], r[f"given.{y}.all"])
    assert_matches([own["shares"][0] for own in found["by"]], r[f"given.{y}.by"])
    assert_matches(found["differences"], r[f"given.{y}.gap"])
    assert_matches(from_file(sample, *asked, ("site=North",))["shares"][:1], r[f"given.{y}.site"])


def test_a_few_chosen_rows_are_a_subset_of_the_whole_sample(sample, r):
    where = tuple(f"id={n}" for n in range(15))
    assert_matches(from_file(sample, "truth", "direct", {}, where)["shares"][:1], r["few"])
    asked = sample["truth"], dpsurvey.design("direct")
    found = dpsurvey.estimate(*asked, weights=sample["w"], where=sample["id"] < 15)
    assert_matches([found.shares[1]], r["few"])


@pytest.mark.parametrize(
    ("answer", "p", "name"), [("truth", 1, "plain"), ("warner", 0.9, "warner")]
)
def test_weighted_regression_matches_svyglm(sample, r, answer, p, name):
    found = from_file(sample, answer, "warner", {"p": str(p)}, regress=("school", "age"))
    assert_matches(found["regression"]["terms"], r[name])
    predictors = {own: sample[own] for own in ("school", "age")}
    design = dpsurvey.design("warner", p=p)
    fit = dpsurvey.regress(sample[answer], design, predictors, weights=sample["w"])
    assert_matches(fit.terms, r[name])
    assert (fit.responses, fit.log_likelihood) == (1500, None)


def test_election_study_raked_to_age_and_degree_gives_the_figures_of_r():
    with reference_file("data/anes96.csv").open() as file:
        rows = list(csv.DictReader(file))
    columns = {
        "young": [int(row["age"]) < 50 for row in rows],
        "degree": [
            row["education"] in ("College degree", "Master's degree", "PhD") for row in rows
        ],
    }
    totals = {"young": {True: 620, False: 380}, "degree": {True: 250, False: 750}}
    dole, weights = [row["dole"] == "yes" for row in rows], dpsurvey.rake(columns, totals)
    found = dpsurvey.estimate(dole, dpsurvey.design("direct"), weights=weights)
    assert found.shares[1].estimate == pytest.approx(0.401064, abs=1e-6)
    assert found.shares[1].se == pytest.approx(0.017475, rel=0.02)
    assert found.design_effect == weights.design_effect == pytest.approx(1.2013, abs=1e-4)
