"""Taking a response. True answers come this far and no further."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from dpsurvey.errors import Conflict, Forbidden, InvalidInput, Problem
from dpsurvey.model.responses import MAX_ID_LENGTH, Answers, Report, Submission, ending_of
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.store import Arrival, Receipt, Store

_CLOSED = Problem("state", "this survey is closed")
_NOT_INVITED = Problem("invitation", "is missing, unknown or already used")


class Counted(NamedTuple):
    is_new: bool
    ending: int  # the place of its completion code among the survey's `endings`


def _marked(submission_id: str, ending: int) -> str:
    """Return what is hashed and stored for a submission: its id, with the ending that it got.

    So a repeat gets the code of the response that was counted, whatever it says itself. Without the
    id, the hash shows nothing of the ending. No id is long enough to imitate the mark.
    """
    return f"{ending:0{MAX_ID_LENGTH}}{submission_id}" if ending else submission_id


def ending_counted(store: Store, stored: StoredSurvey, submission_id: object) -> int | None:
    """Return the ending of the response that has this id, or None if none has been counted."""
    if isinstance(submission_id, str) and len(submission_id) <= MAX_ID_LENGTH:
        with store.read() as transaction:
            for ending in range(len(stored.survey.endings)):
                if transaction.responses.has_counted(stored.key, _marked(submission_id, ending)):
                    return ending
    return None


def ending_sent(survey: Survey, body: Mapping[str, Any]) -> int:
    """Return the ending for the answers in a submission that has been found valid."""
    return ending_of(survey, body.get("answers") or body.get("reports") or {})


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


def prepare(stored: StoredSurvey, body: object, revision: int | None = None) -> tuple[Arrival, int]:
    """Check and randomize a submission, and return what is to be stored and its ending.

    With a `revision`, the store takes it only if the survey has not changed since.
    """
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
    ending = ending_of(stored.survey, submission.answers or submission.reports or {})
    marked = [_marked(submission.submission_id, own) for own in range(len(stored.survey.endings))]
    own_id = marked.pop(ending)
    return Arrival(stored.key, own_id, submission.invitation, report, marked, revision), ending


def submit(store: Store, stored: StoredSurvey, body: object) -> Counted:
    """Randomize and count a submission, unless it has been counted before."""
    submission_id = body.get("submission_id") if isinstance(body, dict) else None
    if (earlier := ending_counted(store, stored, submission_id)) is not None:
        return Counted(False, earlier)
    arrival, ending = prepare(stored, body)
    (receipt,) = store.submit([arrival])
    if receipt is Receipt.NOT_OPEN:
        raise Conflict(_CLOSED)
    if receipt is Receipt.NOT_INVITED:
        raise Forbidden(_NOT_INVITED)
    if receipt is Receipt.COUNTED_BEFORE:
        return Counted(False, ending_counted(store, stored, submission_id) or 0)
    return Counted(True, ending)
