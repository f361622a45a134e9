"""What the reports add up to, and the reports themselves."""

from flask.typing import ResponseReturnValue

from dpsurvey.model.comparisons import Association, Breakdown, Regression
from dpsurvey.model.estimates import Estimates
from dpsurvey.service.results.exports import reports
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web import downloads
from dpsurvey.web.api.operations import Operation
from dpsurvey.web.context import store

_FORMAT = {"format": "`json` (the default), `csv` or `xlsx`."}
_FILES = (downloads.MEDIA_TYPES["csv"], downloads.MEDIA_TYPES["xlsx"])
_BY = {"by": "A plain question to split by."}
_BREAKDOWN = {"question": "Required: any question.", "by": "Required: a plain question."}
_ASSOCIATION = {"first": "Required: a randomized question.", "second": "Required: another one."}
_REGRESSION = {
    "question": "Required: any question but a number.",
    "predictors": "Required: plain questions, with commas between them.",
    "value": "The option whose odds are modelled; `yes` for a yes/no question.",
    "reference": "QUESTION=OPTION: a predictor's baseline. It may be repeated.",
}


@Operation("GET", "/surveys/<slug>/estimates", Estimates, query=_BY | _FORMAT, media_types=_FILES)
def get_estimates(slug: str) -> ResponseReturnValue:
    """Estimates with 95% intervals. They are private and cost no budget."""
    return downloads.analysis_file(life_cycle.get(store(), slug), "estimates")


@Operation(
    "GET", "/surveys/<slug>/breakdown", Breakdown, query=_BREAKDOWN | _FORMAT, media_types=_FILES
)
def get_breakdown(slug: str) -> ResponseReturnValue:
    """One question by the subgroups of a plain one, with their differences."""
    return downloads.analysis_file(life_cycle.get(store(), slug), "breakdown")


@Operation(
    "GET",
    "/surveys/<slug>/association",
    Association,
    query=_ASSOCIATION | _FORMAT,
    media_types=_FILES,
)
def get_association(slug: str) -> ResponseReturnValue:
    """How two randomized answers go together, corrected for the noise in both."""
    return downloads.analysis_file(life_cycle.get(store(), slug), "association")


@Operation(
    "GET", "/surveys/<slug>/regression", Regression, query=_REGRESSION | _FORMAT, media_types=_FILES
)
def get_regression(slug: str) -> ResponseReturnValue:
    """Logistic regression of one answer on plain questions; 422 if there is no sound fit."""
    return downloads.analysis_file(life_cycle.get(store(), slug), "regression")


@Operation("GET", "/surveys/<slug>/reports", reports.Reports, query=_FORMAT, media_types=_FILES)
def get_reports(slug: str) -> ResponseReturnValue:
    """Each distinct stored report with its count; as a table, one row for each person."""
    return downloads.reports_file(life_cycle.get(store(), slug))


@Operation("GET", "/surveys/<slug>/codebook", reports.Codebook, query=_FORMAT, media_types=_FILES)
def get_codebook(slug: str) -> ResponseReturnValue:
    """What each column of the table of reports means."""
    return downloads.codebook_file(life_cycle.get(store(), slug))
