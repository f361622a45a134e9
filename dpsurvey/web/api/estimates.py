"""The API's estimates and exports."""

from flask.typing import ResponseReturnValue

from dpsurvey.web import downloads
from dpsurvey.web.context import survey_at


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


def get_trend(slug: str) -> ResponseReturnValue:
    """Follow one question through the survey's waves, with its changes and the waves pooled."""
    return downloads.analysis_file(survey_at(slug), "trend")


def get_versions(slug: str) -> ResponseReturnValue:
    """Compare two versions of a question that were put to different people."""
    return downloads.analysis_file(survey_at(slug), "versions")


def get_reports(slug: str) -> ResponseReturnValue:
    """Get each distinct stored report with its count. A table has one row for each person."""
    return downloads.reports_file(survey_at(slug))


def get_codebook(slug: str) -> ResponseReturnValue:
    """Get the meaning of each column in the table of reports."""
    return downloads.codebook_file(survey_at(slug))
