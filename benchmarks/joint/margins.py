"""The margins of joint releases: as forecast, as published, and as the real error."""

import json
from pathlib import Path

import numpy as np

from benchmarks.joint.simulation import MIX, Subgroup, priced, releases, survey_of, truth_of
from dpsurvey.analysis.planning import expected_margin
from dpsurvey.analysis.tally import Design
from dpsurvey.model.releases import JointRequest, ReleaseRequest
from dpsurvey.model.survey import Survey
from dpsurvey.service.publishing import mechanisms
from dpsurvey.service.publishing.joint.layout import plan_joint
from dpsurvey.service.publishing.pricing import ReleaseInputs

INTERVALS = 12_000
# Each row is people, subgroups, questions, options, true share, other settings, and the margin in
# points that the formulas give for normal errors.
ROWS = [
    (900, 1, 12, 2, 0.1, {}, 6.9),
    (900, 1, 30, 2, 0.1, {}, 9.3),
    (220, 1, 8, 2, 0.1, {}, 15.2),
    (900, 1, 12, 3, 0.1, {}, 9.7),
    (900, 1, 12, 5, 0.2, {}, 13.3),
    (944, 1, 3, 7, 1 / 7, {}, 11.4),
    (220, 1, 8, 2, 0.1, {"randomized": False}, 8.1),
    (300, 3, 12, 2, 0.1, {}, 28.3),
    (300, 3, 12, 2, 0.1, {"budget": 2.5}, 12.9),
]


def _sizes(people: int) -> list[int]:
    return [int(n) for n in np.diff(np.round(np.cumsum([0, *MIX]) * people))]


def _dashboard(survey: Survey, item: int, people: int, share: float) -> float:
    design = Design.of_epsilons(survey.epsilons(survey.items[item]), survey.items[item].outcomes)
    return expected_margin(design, people * MIX, share)


def table() -> None:
    print("Case | Dashboard | One by one | Calculated | Forecast | Published | Real error")
    for people, groups, questions, options, share, settings, calculated in ROWS:
        survey, split = survey_of(questions, options, max(groups, 2), **settings), groups > 1
        first, sizes = survey.questions[0], _sizes(people * groups)
        by = survey.questions[-1] if split else None
        forecast = priced(survey, sizes, split).layout.margin(first, share, by)
        alone = ReleaseRequest(
            question=first.id, mechanism="laplace", share=1 / questions, by=by.id if by else None
        )
        single = mechanisms.price(ReleaseInputs(survey, alone, sizes, share)).margin
        crowd = [Subgroup(people, truth_of(options, share), MIX, MIX)] * groups
        found = [
            fields["by"][0].shares[0] if split else fields["shares"][0]
            for fields in releases(survey, crowd, INTERVALS // questions)
        ]
        published = np.mean([(own.high - own.low) / 2 for own in found])
        error = np.quantile([abs(own.estimate - share) for own in found], 0.95)
        figures = _dashboard(survey, 0, people, share), single, calculated / 100, forecast
        print(
            f"{people} people in {groups}, {questions} x {options}, {share:.2f} {settings}",
            *(f"{100 * figure:.1f}" for figure in (*figures, published, error)),
            sep=" | ",
        )


def whole_survey(definition: Path) -> None:
    """Compare every question's margin with the dashboard's, for the definition's planned people."""
    given = Survey.parse(json.loads(definition.read_text()))
    people = given.plan.people if given.plan else 1000
    print(f"{definition.name}, {people} people\nBudget | Greatest ratio to the dashboard's margin")
    for budget in (1, 2, 3, 4, 5):
        survey = given.changed(
            levels=[own.model_dump() | {"budget": budget} for own in given.levels]
        )
        layout = plan_joint(survey, JointRequest(share=1), _sizes(people))
        ratios = [
            layout.margin(q, share)
            / _dashboard(survey, survey.item_numbers[q.id][0], people, share)
            for q in layout.contents.questions
            for share in (0.1, 0.5, 0.9)
        ]
        print(budget, f"{max(ratios):.3f}", sep=" | ")
