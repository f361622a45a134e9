"""Organisers."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, StringConstraints

from dpsurvey.model.base import Frozen, Line, explained

MIN_PASSWORD = 12

Password = Annotated[
    str,
    StringConstraints(strict=True, min_length=MIN_PASSWORD, max_length=1024),
    explained(f"must have {MIN_PASSWORD} to 1,024 characters"),
]


class Credentials(Frozen):
    name: Line
    password: Password = Field(repr=False)


@dataclass(frozen=True)
class Account:
    key: int
    name: str
