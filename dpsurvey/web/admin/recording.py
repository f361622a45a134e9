"""Which requests for pages go in the log: every change and every download, unless excepted."""

from flask import Response, request
from flask_login import current_user

from dpsurvey.web import recording
from dpsurvey.web.admin.frame import LOGGED_BY_SERVICE, VIEWERS_TOO, blueprint

# These forms come back as a page at each step, and redirect once something is saved.
_IN_STEPS = {"admin.new_survey", "admin.edit_survey", "admin.publish_results"}
_SHOWN = ("text/html", "image/png", "image/svg+xml")


def _is_change(response: Response) -> bool:
    if request.method in recording.READING or request.endpoint in VIEWERS_TOO:
        return False
    return request.endpoint not in _IN_STEPS or response.status_code != 200


@blueprint.after_request
def _record(response: Response) -> Response:
    if response.status_code >= 400 or request.endpoint in LOGGED_BY_SERVICE:
        return response
    is_notable = _is_change(response) or recording.is_download(response, _SHOWN)
    if is_notable and current_user.is_authenticated:
        recording.record(current_user.account.actor, response)
    return response
