"""The warnings that go with an analysis when it leaves the app as a file."""

from pydantic import Field

from dpsurvey.model.base import Frozen
from dpsurvey.model.items import Value


class Caveat(Frozen):
    kind: str = Field(description="A short name, such as `simulated` or `levels_disagree`.")
    message: str
    question: str | None = Field(default=None, description="Left out if it is not about just one.")
    subgroups: list[Value] | None = Field(default=None, description="Those that are withheld.")


class WithWarnings(Frozen):
    warnings: list[Caveat] = Field(default=[], description="What the page says beside the numbers.")
