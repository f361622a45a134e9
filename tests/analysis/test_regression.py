import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit, logit

import dpsurvey
from dpsurvey.analysis.predictors import NoFit, Numeric
from dpsurvey.analysis.regression import fit_logistic
from dpsurvey.analysis.rows import Rows
from dpsurvey.analysis.tally import Design

WARNER, DIRECT = dpsurvey.design("warner", p=0.75), dpsurvey.design("direct")


def numbers(fit, name="estimate"):
    return np.array([getattr(term, name) for term in fit.terms])


def simulate(a, b, people=1500):
    rng = np.random.default_rng(0)
    x = np.column_stack([np.ones(people), rng.normal(size=people), rng.random(people) < 0.4])
    y = rng.random(people) < b + (a - b) * expit(x @ [-0.5, 0.8, 0.5])
    design = dpsurvey.design(p_yes_if_yes=a, p_yes_if_no=b)
    return x, y, dpsurvey.regress(y, design, {"x": x[:, 1], "d": x[:, 2]})


@pytest.mark.parametrize(("a", "b"), [(0.9, 0.3), (0.2, 0.8), (1, 0.4), (0.6, 0), (1, 0)])
def test_one_design_gives_the_mle_with_observed_information(a, b):
    x, y, fit = simulate(a, b)

    def loss(beta):
        chance = b + (a - b) * expit(x @ beta)
        return -np.log(np.where(y, chance, 1 - chance)).sum()

    best = optimize.minimize(loss, np.zeros(3)).x
    steps = 1e-3 * np.eye(3)
    hessian = [
        [sum(s * t * loss(best + s * i + t * j) for s in (1, -1) for t in (1, -1)) for i in steps]
        for j in steps
    ]
    assert numbers(fit) == pytest.approx(best, abs=1e-4)
    assert numbers(fit, "se") ** 2 == pytest.approx(
        4e-6 * np.diag(np.linalg.inv(hessian)), rel=1e-3
    )
    assert fit.log_likelihood == pytest.approx(-loss(best))


def test_mixed_designs_solve_the_estimating_equation_with_sandwich_errors():
    a, b = np.tile([[0.7, 0.1], [0.95, 0.3], [1, 0]], (500, 1)).T
    x, y, fit = simulate(a, b)
    z = (y - b) / (a - b)
    big_a, big_b = np.mean(b * (1 - b) / (a - b) ** 2), np.mean((1 - a - b) / (a - b))

    def scores(beta):
        m = expit(x @ beta)
        return x * (m * (1 - m) / (m * (1 - m) + big_a + big_b * m) * (z - m))[:, None]

    found = numbers(fit)
    assert scores(found).sum(axis=0) == pytest.approx(0, abs=1e-6)
    bread = np.linalg.inv(optimize.approx_fprime(found, lambda beta: scores(beta).sum(axis=0)))
    sandwich = bread @ scores(found).T @ scores(found) @ bread.T
    assert numbers(fit, "se") ** 2 == pytest.approx(np.diag(sandwich), rel=1e-4)


def test_counts_stand_for_repeated_rows():
    y, x, epsilon = np.indices((2, 3, 2)).reshape(3, -1)
    counts = np.random.default_rng(0).integers(30, 60, 12)
    short = dpsurvey.regress(y, dpsurvey.design(epsilon=1 + epsilon), {"x": x}, counts=counts)
    y, x, epsilon = np.repeat([y, x, epsilon], counts, axis=1)
    long = dpsurvey.regress(y, dpsurvey.design(epsilon=1 + epsilon), {"x": x})
    assert short.responses == long.responses
    assert numbers(short, "high") == pytest.approx(numbers(long, "high"))


def test_skips_are_left_out_of_the_odds_though_they_are_randomized():
    design = Design.of_epsilons([np.log(3)], 3)
    truth = np.array([[0.2, 0.7, 0.1], [0.3, 0.2, 0.5]])
    group, outcome = np.indices(truth.shape).reshape(2, -1)
    rows = Rows(design, 0 * group, outcome, 5000 * (0.2 + 0.4 * truth).ravel())
    fit = fit_logistic(rows, [Numeric("group", group.astype(float))], yes=0, no=1)
    assert [t.odds_ratio.estimate for t in fit.terms] == pytest.approx([2 / 7, 1.5 / (2 / 7)])


def test_units_and_an_outlier_do_not_upset_the_fit():
    x, y, fit = simulate(1, 0)
    moved = {"x": np.r_[1e9 + 1e6 * x[:, 1], 1e12], "d": np.r_[1e-6 * x[:, 2], 0]}
    found = dpsurvey.regress(np.r_[y, 1], DIRECT, moved)
    assert numbers(found)[1:] * [1e6, 1e-6] == pytest.approx(numbers(fit)[1:], rel=1e-5)
    assert found.terms[2].odds_ratio is None


def by_group(yes, design=WARNER, people=1000):
    counts = [yes, people - yes, 400, 600, 500, 500]
    return dpsurvey.regress([1, 0] * 3, design, {"g": list("ccaabb")}, counts=counts)


def test_share_just_inside_the_range_is_fitted():
    assert by_group(251).terms[2].estimate == pytest.approx(logit(0.002) - logit(0.3))


@pytest.mark.parametrize(
    ("yes", "design"), [(0, WARNER), (240, WARNER), (250, WARNER), (800, WARNER), (0, DIRECT)]
)
def test_group_at_or_past_an_end_gets_a_message_that_names_it(yes, design):
    with pytest.raises(NoFit, match=r"separation.* by g=c,"):
        by_group(yes, design)


@pytest.mark.parametrize(
    ("predictors", "code"),
    [
        ({"x": np.arange(100)}, "separation"),
        ({"x": np.arange(100) % 7, "twice": 1 + 2 * (np.arange(100) % 7)}, "collinear"),
        ({"x": np.ones(100)}, "collinear"),
        ({"x": ["same"] * 100}, "collinear"),
        ({"x": [None] * 100}, "too_few"),
        ({"id": list(map(str, range(100)))}, "too_few"),
        ({"x": [np.inf] + [0] * 99}, "too_large"),
    ],
)
def test_model_that_the_data_cannot_settle_gets_a_message(predictors, code):
    with pytest.raises(NoFit) as caught:
        dpsurvey.regress(np.arange(100) >= 50, DIRECT, predictors)
    assert caught.value.problems[0].code == code


def test_fit_that_runs_out_of_steps_gets_a_message(monkeypatch):
    monkeypatch.setattr("dpsurvey.analysis.regression._MAX_STEPS", 2)
    with pytest.raises(NoFit, match="did not converge"):
        by_group(251)


@pytest.mark.filterwarnings("error")
@pytest.mark.slow
def test_small_noisy_samples_give_numbers_or_a_message():
    rng, fitted = np.random.default_rng(0), 0
    for _ in range(200):
        people = rng.integers(4, 120)
        design = dpsurvey.design(epsilon=rng.choice([0.3, 1, 3], people))
        predictors = {"x": rng.normal(size=people), "g": rng.choice(list("abc"), people)}
        try:
            fit = dpsurvey.regress(rng.random(people) < 0.45, design, predictors)
        except NoFit:
            continue
        fitted += 1
        assert np.isfinite(numbers(fit, "estimate")).all() and (numbers(fit, "se") > 0).all()
        assert all(term.low < term.estimate < term.high and 0 <= term.p <= 1 for term in fit.terms)
    assert 0 < fitted < 200


def test_profile_intervals_end_where_the_likelihood_has_fallen_by_1_92():
    x, counts = np.array([0, 0, 1, 1]), np.array([170, 330, 210, 290])
    design = dpsurvey.design("warner", p=0.75)
    fit = dpsurvey.regress([1, 0, 1, 0], design, {"x": x}, counts=counts)
    slope, intercepts = fit.terms[1], np.linspace(-6, 2, 20_001)[:, None]

    def fall(held):
        yes = 0.25 + 0.5 * expit(intercepts + held * x)
        return fit.log_likelihood - (np.log(np.where([1, 0, 1, 0], yes, 1 - yes)) @ counts).max()

    assert fit.intervals == "profile"
    assert [fall(slope.low), fall(slope.high)] == pytest.approx([3.8415 / 2] * 2, abs=1e-3)
    assert slope.p == pytest.approx(stats.chi2.sf(2 * fall(0), 1), rel=1e-3)


def test_fit_in_blocks_is_the_fit_in_one(monkeypatch):
    rng = np.random.default_rng(1)
    design = dpsurvey.design(epsilon=rng.choice([2, 3], 3000))
    given = {"x": np.r_[[np.nan] * 300, rng.normal(size=2700)], "g": rng.choice(list("abc"), 3000)}
    reports = rng.random(3000) < 0.4
    whole = dpsurvey.regress(reports, design, given)
    monkeypatch.setattr("dpsurvey.analysis.predictors._BLOCK_CELLS", 500)
    monkeypatch.setattr("dpsurvey.analysis.objective._MAX_KEPT_CELLS", 0)
    parts = dpsurvey.regress(reports, design, given)
    assert whole.intervals == "wald"
    assert numbers(parts, "high") == pytest.approx(numbers(whole, "high"))
