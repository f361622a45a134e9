"""Comparisons with the R packages RRreg and GLMMRR, on data of rr, RRTCS and GLMMRR."""

import json

import pytest
from click.testing import CliRunner

import dpsurvey
from dpsurvey.cli import main
from tests.support.needs import ROOT

DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the GPL-licensed data sets are absent")
FORCED = "--answer rr.q1 --p-yes-if-yes 5/6 --p-yes-if-no 1/6"


def run(file, flags):
    result = CliRunner().invoke(main, ["analyse", str(DATA / file), "--json", *flags.split()])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def matches(found, estimate, se):
    return abs(found["estimate"] - estimate) < 1e-4 and abs(found["se"] / se - 1) < 0.01


@pytest.mark.parametrize(
    ("people", "yes", "a", "b", "estimate", "se"),
    [
        (2435, 831, 5 / 6, 1 / 6, 0.261910, 0.014416),
        (710, 328, 13 / 24, 1 / 24, 0.840610, 0.037447),
        (710, 280, 5 / 6, 1 / 3, 0.122066, 0.036708),
        (710, 53, 13 / 24, 1 / 24, 0.065962, 0.019741),
    ],
)
def test_published_counts_give_rrunis_estimates(people, yes, a, b, estimate, se):
    design = dpsurvey.design(p_yes_if_yes=a, p_yes_if_no=b)
    found = dpsurvey.estimate([1, 0], design, counts=[yes, people - yes]).shares[1]
    assert (found.estimate, found.se) == pytest.approx((estimate, se), abs=1e-6)


@needs_data
@pytest.mark.parametrize(
    ("column", "prevalence", "estimate", "se"),
    [
        ("copied", "1/12", 0.840610, 0.037447),
        ("bullied", "2/3", 0.122066, 0.036708),
        ("sex", "1/12", 0.065962, 0.019741),
    ],
)
def test_unrelated_question_matches_rruni(column, prevalence, estimate, se):
    flags = f"--answer {column} --design unrelated-question --p 1/2 --prevalence {prevalence}"
    assert matches(run("rrtcs_university.csv", flags)["shares"][0], estimate, se)


@needs_data
def test_a_design_for_each_row_matches_rrglm():
    flags = "--answer RR_response --p-yes-if-yes p_yes_if_1 --p-yes-if-no p_yes_if_0"
    found = run("ethbe_copied.csv", flags)
    assert (found["responses"], found["epsilon"]) == (2864, None)
    assert matches(found["pooled"][0], 0.225000, 0.011076)
    assert found["shares"][0]["estimate"] == pytest.approx(0.2411, abs=1e-4)


@needs_data
def test_nigeria_matches_rruni_and_rrlog():
    expected = {
        "intercept": (-0.34017, 0.49354),
        "cov.asset.index": (0.07896, 0.04042),
        "cov.married": (-0.26742, 0.24138),
        "cov.age/10": (-0.35283, 0.26423),
        "(cov.age/10)^2": (0.04099, 0.02721),
        "cov.education": (-0.00691, 0.04466),
        "cov.female": (-0.55440, 0.16268),
    }
    found = run("nigeria.csv", f"{FORCED} --regress {','.join(list(expected)[1:])}")
    assert (found["responses"], found["missing"]) == (2435, 22)
    assert matches(found["shares"][0], 0.261910, 0.014416)
    fit = found["regression"]
    assert fit["responses"] == 2423
    assert fit["log_likelihood"] == pytest.approx(-1540.118, abs=1e-3)
    assert [term["name"] for term in fit["terms"]] == list(expected)
    for term in fit["terms"]:
        assert matches(term, *expected[term["name"]]), term
