"""Taking a response. True answers come this far and no further."""

from dpsurvey.errors import Conflict, Forbidden, InvalidInput, Problem
from dpsurvey.model.responses import Answers, Report, Submission
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Arrival, Receipt, Store

_CLOSED = Problem("state", "this survey is closed")
_NOT_INVITED = Problem("invitation", "is missing, unknown or already used")


def has_counted(store: Store, stored: StoredSurvey, submission_id: object) -> bool:
    if not isinstance(submission_id, str):
        return False
    with store.read() as transaction:
        return transaction.responses.has_counted(stored.key, submission_id)


def _report(survey: Survey, submission: Submission) -> Report:
    on_device = survey.randomize_on == "device"
    wanted, unwanted = ("reports", "answers") if on_device else ("answers", "reports")
    if getattr(submission, unwanted) is not None:
        raise InvalidInput.at(
            unwanted, f"this survey randomizes on the {survey.randomize_on}, and takes {wanted}"
        )
    if (given := getattr(submission, wanted)) is None:
        raise InvalidInput.at(wanted, "is required")
    level = survey.level_number(submission.level)
    return Answers(survey, given, on_device).randomize(level)


def submit(store: Store, stored: StoredSurvey, body: object) -> bool:
    """Randomize and count a submission. Return False if it had been counted before."""
    return not has_counted(store, stored, _id_in(body)) and _count(store, stored, body)


def submit_to(store: Store, slug: str, body: object) -> tuple[StoredSurvey, bool]:
    """Find the survey and submit to it, with one read for both, which the busy API needs."""
    with store.read() as transaction:
        stored, given = life_cycle.find(transaction, slug), _id_in(body)
        is_repeat = isinstance(given, str) and transaction.responses.has_counted(stored.key, given)
    stored = life_cycle.as_public(store, stored)
    return stored, not is_repeat and _count(store, stored, body)


def _id_in(body: object) -> object:
    return body.get("submission_id") if isinstance(body, dict) else None


def _count(store: Store, stored: StoredSurvey, body: object) -> bool:
    if stored.state != "open":
        raise Conflict(_CLOSED)
    submission = Submission.parse(body)
    if stored.survey.access == "link" and submission.invitation is not None:
        raise InvalidInput.at("invitation", "this survey is open to anyone with its link")
    # An invitation is looked at last, so that nobody can learn whether it is spent without
    # spending it.
    report = _report(stored.survey, submission)
    if stored.survey.access == "invitation" and submission.invitation is None:
        raise Forbidden(_NOT_INVITED)
    arrival = Arrival(stored.key, submission.submission_id, submission.invitation, report)
    (receipt,) = store.submit([arrival])
    if receipt is Receipt.NOT_OPEN:
        raise Conflict(_CLOSED)
    if receipt is Receipt.NOT_INVITED:
        raise Forbidden(_NOT_INVITED)
    return receipt is Receipt.COUNTED
