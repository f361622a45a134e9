"""The terms of a regression on a file: a column, perhaps divided by a number and raised."""

import re
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.predictors import Categorical, Numeric, Predictor
from dpsurvey.analysis.rows import Mask
from dpsurvey.analysis.tally import Floats
from dpsurvey.datafiles.cells import Cells, group_named
from dpsurvey.datafiles.source import quoted
from dpsurvey.datafiles.table import TableReader
from dpsurvey.errors import InvalidInput

_POWER = re.compile(r"(.+?)\s*\^\s*([1-9])")
_DIVIDED = re.compile(r"(.+?)\s*/\s*(\d+(?:\.\d+)?)")


@dataclass(frozen=True)
class FileTerm:
    """(the column at `place` / `divisor`) ** `power`."""

    name: str
    place: int
    divisor: float = 1
    power: int = 1

    @classmethod
    def parse(cls, text: str, reader: TableReader) -> "FileTerm":
        """`age`, `age/10`, `age^2` or `(age/10)^2`. A column's own name always comes first."""
        name = rest = text.strip()
        divisor, power, bare_power = 1.0, 1, False
        if reader.find(rest) is None and (match := _POWER.fullmatch(rest)):
            rest, power, bare_power = match[1], int(match[2]), True
            if reader.find(rest) is None and rest.startswith("(") and rest.endswith(")"):
                rest, bare_power = rest[1:-1].strip(), False
        if reader.find(rest) is None and (match := _DIVIDED.fullmatch(rest)):
            if bare_power:
                raise InvalidInput.at("regress", f"write {quoted(name)} as ({rest})^{power}")
            rest, divisor = match[1], float(match[2])
            if not divisor:
                raise InvalidInput.at("regress", f"{quoted(name)} divides by zero")
        return cls(name, reader.require(rest, "regress"), divisor, power)

    def predictor(
        self, cells: Cells, count: Floats, used: Mask, categorical: bool, reference: str | None
    ) -> Predictor:
        plain = (self.divisor, self.power) == (1, 1)
        if categorical and not plain:
            raise InvalidInput.at("regress", f"{quoted(self.name)} does arithmetic on groups")
        values = None if categorical else cells.numbers(count, or_groups=plain)
        if values is not None:
            # An overflow gives infinity, which the fit refuses by name.
            with np.errstate(over="ignore"):
                return Numeric(self.name, (values[used] / self.divisor) ** self.power)
        labels, codes = cells.groups(count)
        first = None if reference is None else group_named(labels, reference, "reference")
        return Categorical(self.name, codes[used], labels, first)
