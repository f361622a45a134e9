"""The bodies of requests and replies that only the API has."""

from typing import Any

from flask import request
from pydantic import BaseModel, Field

from dpsurvey.model.base import Frozen, parse_json
from dpsurvey.model.merges import Merges
from dpsurvey.model.public_trend import PublicTrend
from dpsurvey.model.releases import Balances, Release
from dpsurvey.model.survey import Moment, Slug, State, StoredSurvey, Survey


class SurveyWithState(Survey):
    state: State
    simulated: bool = Field(description="True for the demo, whose respondents are not real.")
    wave: int = Field(default=1, description="Left out for a first wave.")


class SurveyList(Frozen):
    surveys: list[SurveyWithState]


class ClosingDate(Frozen):
    closes_at: Moment | None


class NewWave(Frozen):
    slug: Slug


class MergeList(Frozen):
    merges: Merges


class ResponseCount(Frozen):
    responses: int
    invitations: int
    invitations_spent: int


class Counted(Frozen):
    next: str = Field(description="The address of the survey's last page.")


class Invitation(Frozen):
    code: str
    url: str


class Invitations(Frozen):
    invitations: list[Invitation]


class Results(Frozen):
    survey: SurveyWithState
    releases: list[Release]
    budget: Balances
    trend: PublicTrend | None = Field(
        default=None, description="Given if this wave and another have both published."
    )


class Health(Frozen):
    status: str


class ProblemDetails(Frozen):
    type: str
    title: str
    status: int
    detail: str


def json_body() -> Any:
    return parse_json(request.get_data())


def dump(model: BaseModel) -> dict[str, Any]:
    """Return JSON values without the fields that do not apply. Unknown ones stay, as null."""
    return model.model_dump(mode="json", exclude_unset=True)


def survey_json(stored: StoredSurvey) -> dict[str, Any]:
    state = {"state": stored.state, "simulated": stored.simulated}
    return stored.survey.definition() | state | ({"wave": stored.wave} if stored.wave > 1 else {})
