"""What the reports add up to, and the reports themselves."""

from flask.typing import ResponseReturnValue

from dpsurvey.web import downloads
from dpsurvey.web.context import survey_at

FORMAT = {"format": "`json` (the default), `csv` or `xlsx`."}
BY = FORMAT | {"by": "A plain question to split by."}
SPLIT = FORMAT | {"question": "Required: any question.", "by": "Required: a plain question."}
PAIR = FORMAT | {"first": "Required: a randomized question.", "second": "Required: another one."}
FIT = FORMAT | {
    "question": "Required: any question but a number.",
    "predictors": "Required: plain questions, with commas between them.",
    "value": "The option whose odds are modelled; `yes` for a yes/no question.",
    "reference": "QUESTION=OPTION: a predictor's baseline. It may be repeated.",
}


def get_estimates(slug: str) -> ResponseReturnValue:
    """Estimates with 95% intervals. They are private and cost no budget."""
    return downloads.analysis_file(survey_at(slug), "estimates")


def get_breakdown(slug: str) -> ResponseReturnValue:
    """One question by the subgroups of a plain one, with their differences."""
    return downloads.analysis_file(survey_at(slug), "breakdown")


def get_association(slug: str) -> ResponseReturnValue:
    """How two randomized answers go together, corrected for the noise in both."""
    return downloads.analysis_file(survey_at(slug), "association")


def get_regression(slug: str) -> ResponseReturnValue:
    """Logistic regression of one answer on plain questions; 422 if there is no sound fit."""
    return downloads.analysis_file(survey_at(slug), "regression")


def get_reports(slug: str) -> ResponseReturnValue:
    """Each distinct stored report with its count; as a table, one row for each person."""
    return downloads.reports_file(survey_at(slug))


def get_codebook(slug: str) -> ResponseReturnValue:
    """What each column of the table of reports means."""
    return downloads.codebook_file(survey_at(slug))
