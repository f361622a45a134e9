"""The stored reports themselves."""

from typing import Any

from dpsurvey.errors import Conflict
from dpsurvey.model.base import Frozen
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.store import Store


class CountedReport(Frozen):
    level: str
    values: dict[str, Any]
    count: int


class Reports(Frozen):
    reports: list[CountedReport]


def reports(store: Store, stored: StoredSurvey) -> Reports:
    survey = stored.survey
    if survey.sealed:
        raise Conflict("sealed: the reports of a sealed survey cannot be exported")
    with store.read() as transaction:
        return Reports(
            reports=[
                CountedReport(
                    level=survey.levels[report.level].id, values=report.values(survey), count=count
                )
                for report, count in transaction.responses.reports(stored.key)
            ]
        )
