"""Working out whether Laplace or Gaussian noise gives a plan the narrower margins."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal

from pydantic import Field

from dpsurvey.analysis.planning import least_enough
from dpsurvey.model.base import Frozen
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import MIN_SHARE
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning.margins import kind_of

SUGGESTED_DELTA = 1e-6


class NoiseAdvice(Frozen):
    """The plan's margins under pure DP with Laplace noise, and with a delta and Gaussian noise."""

    more_accurate: Literal["laplace", "gaussian"]
    delta: float = Field(description="The survey's, or else the one that is suggested.")
    laplace: float = Field(description="The mean margin of the planned releases, at delta 0.")
    gaussian: float = Field(description="The same at `delta`.")
    releases: int
    gaussian_from: int | None = Field(description="From this many such releases, Gaussian wins.")


def compare(
    survey: Survey,
    questions: Sequence[Question],
    releases: int,
    margin: Callable[[Survey, Question, int], float],
) -> NoiseAdvice | None:
    """Compare the noises. `margin` gives a question's when so many releases share the budget."""
    if not any(question.rows for question in questions):
        return None
    delta = survey.delta or SUGGESTED_DELTA
    pure, concentrated = survey.changed(delta=0), survey.changed(delta=delta)
    one_of, times = {kind_of(q): q for q in questions}, Counter(map(kind_of, questions))

    def mean(variant: Survey, among: int) -> float:
        total = sum(n * margin(variant, one_of[kind], among) for kind, n in times.items())
        return total / len(questions)

    laplace, gaussian = mean(pure, releases), mean(concentrated, releases)
    return NoiseAdvice(
        more_accurate="gaussian" if gaussian < laplace else "laplace",
        delta=delta,
        laplace=laplace,
        gaussian=gaussian,
        releases=releases,
        gaussian_from=least_enough(
            lambda n: mean(concentrated, n) < mean(pure, n), round(1 / MIN_SHARE)
        ),
    )
