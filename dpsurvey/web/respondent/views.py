"""The views of the respondent's form, and their routes."""

from typing import Any, NoReturn

from flask import Blueprint, Response, redirect, request
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Conflict, Forbidden, Unavailable
from dpsurvey.service.surveys import collect, invitations, life_cycle
from dpsurvey.web.context import store
from dpsurvey.web.http import rate_limits
from dpsurvey.web.respondent import completion, sizes
from dpsurvey.web.respondent.pages import Pages
from dpsurvey.web.respondent.steps import take_step


def _limit_size() -> None:
    sizes.limit_body((request.view_args or {})["slug"], is_form=True)


def _pages(slug: str) -> Pages:
    return Pages.public(life_cycle.get_public(store(), slug))


def _turned_away(pages: Pages) -> ResponseReturnValue | None:
    if pages.stored.state != "open":
        return pages.render("closed"), 409 if request.method == "POST" else 200
    if not invitations.admits(store(), pages.stored, pages.invitation):
        return pages.render("uninvited"), 403
    return None


def start(slug: str) -> ResponseReturnValue:
    pages = _pages(slug)
    return _turned_away(pages) or pages.start()


def step(slug: str) -> ResponseReturnValue:
    pages = Pages.public(life_cycle.last_known(store(), slug))

    def last_page(ending: int, is_link_used: bool = False) -> str:
        return pages.link(completion.last_page_url(pages.stored, ending, is_link_used))

    def send(submission: dict[str, Any]) -> ResponseReturnValue:
        rate_limits.count("responses")
        try:
            counted = collect.submit(store(), pages.stored, submission)
        except Forbidden:  # The link was admitted, so it exists and must have been used.
            ending = collect.ending_sent(pages.stored.survey, submission)
            location = last_page(ending, is_link_used=True)
            return _thanks(pages, ending, used=True), 403, {"Location": location}
        except Conflict:
            return pages.render("closed"), 409
        return redirect(last_page(counted.ending), 303)

    try:
        # Going back and sending an earlier step again must not bring the answers back on screen.
        earlier = collect.ending_counted(store(), pages.stored, request.form.get("submission_id"))
        turned_away = earlier is None and _turned_away(pages)
    except Unavailable:
        if "send" not in request.form:
            raise
        return take_step(pages, _refuse_for_now)  # which shows the form with its answers
    if earlier is not None:
        # Somebody who is only starting may be the next person at the same device.
        return redirect(
            last_page(earlier) + ("" if "send" in request.form else "&earlier=yes"), 303
        )
    return turned_away or take_step(pages, send)


def _refuse_for_now(_: dict[str, Any]) -> NoReturn:
    raise Unavailable


def _thanks(pages: Pages, ending: int, used: bool) -> Response:
    """Show the last page, at a length that does not tell which completion code is on it."""
    endings = range(len(pages.stored.survey.endings))
    each = [pages.render("thanks", completed=True, ending=own, used=used) for own in endings]
    if len(each) == 1:
        return Response(each[0], mimetype="text/html")
    return sizes.of_one_length(each[ending], max(len(own.encode()) for own in each))


def thanks(slug: str) -> ResponseReturnValue:
    pages = _pages(slug)
    ending = completion.ending_proved(pages.stored, request.args.get("proof", ""))
    if ending is None:
        return pages.render("thanks", completed=False)
    return _thanks(pages, ending, used="used" in request.args)


def declined(slug: str) -> str:
    return _pages(slug).render("declined")


blueprint = Blueprint("respondent", __name__, url_prefix="/s/<slug>")
blueprint.before_request(_limit_size)
blueprint.add_url_rule("", view_func=start)
blueprint.add_url_rule("", view_func=step, methods=["POST"])
blueprint.add_url_rule("/thanks", view_func=thanks)
blueprint.add_url_rule("/declined", view_func=declined)
