"""Checking the app's privacy claims by running its own mechanisms. No survey is read."""

from dataclasses import dataclass

from dpsurvey.audit.cases import cases
from dpsurvey.audit.from_answers import published_twice
from dpsurvey.audit.loss import FALSE_ALARM, Loss, measure
from dpsurvey.audit.sensitivities import Sensitivity, sensitivities

__all__ = ["FALSE_ALARM", "Audit", "Loss", "Sensitivity", "audit"]

RUNS = 3000


@dataclass(frozen=True)
class Audit:
    losses: list[Loss]
    sensitivities: list[Sensitivity]

    @property
    def passed(self) -> bool:
        return all(row.passed for row in self.losses + self.sensitivities)


def audit() -> Audit:
    """Test every claim. If all are true, the audit fails with chance below FALSE_ALARM."""
    everything = cases()
    losses = [measure(case, RUNS, FALSE_ALARM / len(everything)) for case in everything]
    return Audit([*losses, published_twice()], sensitivities())
