"""What an organiser expects and intends. It guides the planner and promises nothing."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from dpsurvey.model.base import Frozen, Identifier, at_most, fault

Proportion = Annotated[float, Field(strict=True, ge=0, le=1)]
_People = Annotated[int, Field(strict=True, ge=1, le=100_000_000)]
_QuestionIds = Annotated[tuple[Identifier, ...], Field(max_length=100), at_most(100)]
# Protection from each of these includes protection from those before it.
Party = Literal["public", "organiser", "server"]
DesignName = Literal["choice", "fixed", "plain"]


class Plan(Frozen):
    people: _People
    rarest: Annotated[float, Field(strict=True, ge=0.001, le=0.5)] | None = Field(
        default=None, description="The rarest true share that matters. Designs are solved for it."
    )
    smallest_group: _People | None = Field(
        default=None, description="How many will answer in the smallest subgroup to report on."
    )
    protect_from: Party | None = Field(
        default=None, description="Whom respondents must be protected from; by default, organiser."
    )
    publish: _QuestionIds | None = Field(
        default=None, description="The questions to publish; by default, all."
    )
    rounds: Annotated[int, Field(strict=True, ge=1, le=50)] = Field(
        default=1, description="How many times each of them will be published."
    )
    expected_share: Proportion = 0.5
    subgroup: Annotated[float, Field(strict=True, ge=0.001, le=1)] = 0.25
    margin: Annotated[float, Field(strict=True, ge=0.001, le=0.5)] = 0.05
    detect: Proportion = Field(default=0.1, description="A true share to tell from `baseline`.")
    baseline: Proportion = 0
    power: Annotated[float, Field(strict=True, ge=0.5, le=0.999)] = 0.8
    alpha: Annotated[float, Field(strict=True, ge=0.0001, le=0.25)] = 0.05
    design: DesignName | None = Field(
        default=None, description="The design that was applied. The builder keeps it up to date."
    )
    made_plain: _QuestionIds | None = Field(
        default=None, description="The sensitive questions that the plain design has made plain."
    )
    made_stored: _QuestionIds | None = Field(
        default=None, description="Those of them that were not stored before."
    )

    @model_validator(mode="after")
    def _check_difference(self) -> Self:
        if abs(self.detect - self.baseline) < 0.000999:
            raise fault("must differ from the share that it is compared with", "detect")
        if self.smallest_group and self.smallest_group > self.people:
            raise fault("must not be more than the number who will answer", "smallest_group")
        return self
