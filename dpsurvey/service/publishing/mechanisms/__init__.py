"""The ways to publish one question. Each prices a release from public facts, and can draw it.

A mechanism is its module here, its words in templates/mechanisms/NAME.html, and its name in
`MECHANISMS` and in the model's `MechanismName`.
"""

from dpsurvey.errors import InvalidInput
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import MechanismName
from dpsurvey.model.survey import Survey
from dpsurvey.service.publishing.mechanisms import (
    above_threshold,
    mean,
    median,
    most_common,
    shares,
)
from dpsurvey.service.publishing.pricing import Mechanism, PricedRelease, ReleaseInputs

MECHANISMS: dict[MechanismName, Mechanism] = {
    "laplace": shares.LAPLACE,
    "gaussian": shares.GAUSSIAN,
    "exponential": most_common.MECHANISM,
    "median": median.MECHANISM,
    "mean": mean.MECHANISM,
    "above_threshold": above_threshold.MECHANISM,
}
# These fields of a request are refused by every mechanism that does not list them as `options`.
OPTIONS = tuple(dict.fromkeys(name for own in MECHANISMS.values() for name in own.options))


def price(inputs: ReleaseInputs) -> PricedRelease:
    """Price a release by the mechanism that it asks for, or refuse a request that does not fit."""
    mechanism = MECHANISMS[inputs.request.mechanism]
    if problem := mechanism.objection(inputs.survey, inputs.question):
        raise InvalidInput(problem)
    for name in OPTIONS:
        if name not in mechanism.options and getattr(inputs.request, name) is not None:
            raise InvalidInput.at(name, "does not go with this kind of release")
    return mechanism.price(inputs)


def offered(survey: Survey) -> list[MechanismName]:
    """List the mechanisms that suit at least one of the survey's questions."""
    return [
        name
        for name, mechanism in MECHANISMS.items()
        if any(
            mechanism.objection(survey, question) is None for question in survey.stored_questions
        )
    ]


def for_shares(survey: Survey) -> MechanismName:
    """Choose the noise for shares. With a delta, Gaussian noise has at most half the variance."""
    return "gaussian" if survey.delta else "laplace"


def for_question(question: Question, wanted: MechanismName) -> MechanismName:
    """Return the mechanism wanted, or `mean` for the shares of a plain number, which has none."""
    return "mean" if wanted in ("laplace", "gaussian") and not question.rows else wanted
