"""The API's estimates and exports."""

from flask.typing import ResponseReturnValue

from dpsurvey.web import downloads
from dpsurvey.web.context import survey_at

FORMAT = {"format": "`json` (the default), `csv` or `xlsx`."}
BY = {"by": "A plain question to split by."} | FORMAT
SPLIT = {"question": "Required: any stored question.", "by": "Required: a plain question."} | FORMAT
PAIR = {"first": "Required: a randomized question.", "second": "Required: another one."} | FORMAT
FIT = {
    "question": "Required: any stored question but a number.",
    "predictors": "Required: plain questions, with commas between them.",
    "value": "The option whose odds are modelled; `yes` for a yes/no question.",
    "reference": "QUESTION=OPTION: a predictor's baseline. It may be repeated.",
} | FORMAT


def get_estimates(slug: str) -> ResponseReturnValue:
    """Get estimates with 95% intervals. They are private and cost no budget."""
    return downloads.analysis_file(survey_at(slug), "estimates")


def get_breakdown(slug: str) -> ResponseReturnValue:
    """Split one question by the subgroups of a plain one, and compare them."""
    return downloads.analysis_file(survey_at(slug), "breakdown")


def get_association(slug: str) -> ResponseReturnValue:
    """Estimate how two randomized answers go together, corrected for the noise in both."""
    return downloads.analysis_file(survey_at(slug), "association")


def get_regression(slug: str) -> ResponseReturnValue:
    """Fit a logistic regression of one answer on plain questions. No sound fit gives 422."""
    return downloads.analysis_file(survey_at(slug), "regression")


def get_reports(slug: str) -> ResponseReturnValue:
    """Get each distinct stored report with its count. A table has one row for each person."""
    return downloads.reports_file(survey_at(slug))


def get_codebook(slug: str) -> ResponseReturnValue:
    """Get the meaning of each column in the table of reports."""
    return downloads.codebook_file(survey_at(slug))
