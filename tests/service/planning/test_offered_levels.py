from dpsurvey.model.survey import Survey
from dpsurvey.service.planning.forecasts import forecast
from tests.support.api import SCHOOL, definition

LEVELS = [{"id": "wide", "epsilon": 1, "budget": 3}, {"id": "tight", "epsilon": 2, "budget": 0.2}]


def test_with_nothing_randomized_the_plan_expects_everybody_at_the_smallest_budget():
    both, alone = (
        forecast(
            survey := Survey.parse(definition(SCHOOL, levels=own, plan={"people": 200})),
            survey.plan,
        )
        for own in (LEVELS, LEVELS[1:])
    )
    assert both.level_mix == {"wide": 0, "tight": 1}
    assert both.questions[0].released == alone.questions[0].released
    assert both.joint.questions[0].released == alone.joint.questions[0].released
