"""What the public sees of a survey's waves. Only those that have published something are in it."""

from datetime import date

from pydantic import Field

from dpsurvey.model.base import Frozen
from dpsurvey.model.trends import Change, Wave, WaveLeftOut


class PublishedWave(Frozen):
    slug: str
    wave: int = Field(description="Its place among the waves that have published, from 1.")
    published_on: date = Field(description="The day of its first release.")
    budget: float = Field(description="The largest of its levels' budgets, or more if overspent.")


class ReleasedTrend(Frozen):
    question: str
    weighted_by: str | None = Field(description="The question by which every wave is weighted.")
    waves: list[Wave] = Field(description="Oldest first, each from one release.")
    changes: list[Change] = Field(description="From each wave that has the figure to the next.")
    not_compared: list[WaveLeftOut]


class PublicTrend(Frozen):
    waves: list[PublishedWave]
    budget: float = Field(description="The epsilon of all these waves, for somebody in them all.")
    delta: float = Field(description="The delta that goes with `budget`.")
    questions: list[ReleasedTrend] = Field(description="Those of which this wave has figures.")
