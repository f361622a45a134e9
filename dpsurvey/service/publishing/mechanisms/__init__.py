"""The ways to publish. Each turns an `Order` into a `Quote`.

A mechanism is its module here, and its words in templates/mechanisms/NAME.html.
"""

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
from dpsurvey.service.publishing.mechanisms.quote import Mechanism

MECHANISMS: dict[MechanismName, Mechanism] = {
    "laplace": shares.LAPLACE,
    "gaussian": shares.GAUSSIAN,
    "exponential": most_common.MECHANISM,
    "median": median.MECHANISM,
    "mean": mean.MECHANISM,
    "above_threshold": above_threshold.MECHANISM,
}


def offered(survey: Survey) -> list[MechanismName]:
    """Those that suit at least one of the survey's questions."""
    return [
        name
        for name, mechanism in MECHANISMS.items()
        if any(mechanism.objection(survey, question) is None for question in survey.questions)
    ]


def for_shares(survey: Survey) -> MechanismName:
    """Under a zCDP ledger, Gaussian noise has at most half the variance for the same charge."""
    return "gaussian" if survey.delta else "laplace"


def for_question(question: Question, wanted: MechanismName) -> MechanismName:
    """A plain number has no shares, so whoever asks for them is offered its mean."""
    return "mean" if wanted in ("laplace", "gaussian") and not question.rows else wanted
