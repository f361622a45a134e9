"""A report's outline: the key findings that the organiser chose, and the organiser's commentary.

It is stored apart from the definition, which is public, is downloaded and is copied.
"""

import hashlib
from collections.abc import Collection
from typing import Annotated, Self

from pydantic import Field, model_validator

from dpsurvey.model.base import Frozen, Identifier, Printable, at_most, fault, first_repeat, text

# More would not fit on the report's first page.
MAX_FINDINGS = 5
LONGEST_OPENING, LONGEST_COMMENT = 3000, 1000


class KeyFinding(Frozen):
    question: Identifier
    comment: Annotated[str, text(LONGEST_COMMENT, 0), Printable] = Field(
        default="", description="It is public once this question is published."
    )


class Outline(Frozen):
    """The key findings of a survey's reports, in their order, and the organiser's commentary."""

    opening: Annotated[str, text(LONGEST_OPENING, 0), Printable] = Field(
        default="", description="An opening comment. It is public once anything is published."
    )
    findings: Annotated[
        tuple[KeyFinding, ...], Field(max_length=MAX_FINDINGS), at_most(MAX_FINDINGS)
    ] = Field(default=(), description="With none, a report picks a few itself.")

    @model_validator(mode="after")
    def _check_repeats(self) -> Self:
        if (repeat := first_repeat(own.question for own in self.findings)) is not None:
            raise fault("is already an earlier finding", "findings", repeat, "question")
        return self

    @property
    def version(self) -> str:
        """Return a mark that changes whenever the outline does."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]

    def limited_to(self, questions: Collection[str]) -> "Outline":
        """Return what a reader may see who is shown the results of only these questions."""
        kept = tuple(own for own in self.findings if own.question in questions)
        return Outline(opening=self.opening if questions else "", findings=kept)
