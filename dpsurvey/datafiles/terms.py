"""The terms of a regression on a file: a column, perhaps divided and raised to a power."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.predictors import Categorical, Numeric, Predictor
from dpsurvey.analysis.rows import Mask
from dpsurvey.datafiles.column import Column
from dpsurvey.datafiles.groups import read_groups, reference_group
from dpsurvey.datafiles.names import Header
from dpsurvey.datafiles.text import quoted
from dpsurvey.errors import InvalidInput

_POWER = re.compile(r"(.+?)\s*\^\s*([1-9])")
_DIVIDED = re.compile(r"(.+?)\s*/\s*(\d+(?:\.\d+)?)")


def _arithmetic(term: str, is_column: Callable[[str], bool]) -> tuple[str, float, int]:
    """Split a term into a column's name, a divisor and a power."""
    rest, divisor, power, bare_power = term, 1.0, 1, False
    if not is_column(rest) and (match := _POWER.fullmatch(rest)):
        rest, power, bare_power = match[1], int(match[2]), True
        if not is_column(rest) and rest.startswith("(") and rest.endswith(")"):
            rest, bare_power = rest[1:-1].strip(), False
    if not is_column(rest) and (match := _DIVIDED.fullmatch(rest)):
        if bare_power:
            raise InvalidInput.at("regress", f"write {quoted(term)} as ({rest})^{power}")
        rest, divisor = match[1], float(match[2])
        if not divisor:
            raise InvalidInput.at("regress", f"{quoted(term)} divides by zero")
    return rest, divisor, power


@dataclass(frozen=True)
class FileTerm:
    """A term whose value is (the column at `place` in the header / `divisor`) ** `power`."""

    name: str
    place: int
    divisor: float = 1
    power: int = 1
    bare: bool = True  # No arithmetic was asked for, so the column may hold groups.

    @classmethod
    def parse(cls, text: str, header: Header) -> "FileTerm":
        """Parse `age`, `age/10`, `age^2` or `(age/10)^2`, unless that is a column's name."""
        name = text.strip()
        # A column's very name, with arithmetic, outranks a part of some other column's name.
        rest, divisor, power = _arithmetic(name, lambda own: header.find(own) is not None)
        if header.find(rest) is None:
            rest, divisor, power = _arithmetic(name, lambda own: bool(header.candidates(own)))
        return cls(name, header.require(rest, "regress"), divisor, power, rest == name)

    def predictor(self, column: Column, used: Mask, references: dict[int, str | None]) -> Predictor:
        """Read the term's values. `references` has the columns that were said to hold groups."""
        categorical, reference = self.place in references, references.get(self.place)
        if categorical and (self.divisor, self.power) != (1, 1):
            raise InvalidInput.at("regress", f"{quoted(self.name)} does arithmetic on groups")
        values = None if categorical else column.numbers(or_groups=self.bare)
        if values is not None:
            # An overflow gives infinity, and the fit then refuses this term.
            with np.errstate(over="ignore"):
                values = values if used.all() else values[used]
                values /= self.divisor
                values **= self.power
            return Numeric(self.name, values)
        labels, codes = read_groups(column)
        first = None if reference is None else reference_group(column, labels, reference)
        return Categorical(self.name, codes[used], labels, first)
