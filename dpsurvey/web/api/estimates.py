"""What the reports add up to, and the reports themselves."""

from flask import request
from flask.typing import ResponseReturnValue

from dpsurvey.model.estimates import Estimates
from dpsurvey.service import estimate, reports, surveys
from dpsurvey.web.api import shapes
from dpsurvey.web.api.operations import Operation
from dpsurvey.web.context import store


@Operation(
    "GET", "/surveys/<slug>/estimates", Estimates, query={"by": "A plain question to split by."}
)
def get_estimates(slug: str) -> ResponseReturnValue:
    """Estimates with 95% intervals. They are private and cost no budget."""
    stored = surveys.get(store(), slug)
    return shapes.dump(estimate.estimates(store(), stored, request.args.get("by")))


@Operation("GET", "/surveys/<slug>/reports", reports.Reports)
def get_reports(slug: str) -> ResponseReturnValue:
    """Each distinct stored report with its count."""
    return shapes.dump(reports.reports(store(), surveys.get(store(), slug)))
