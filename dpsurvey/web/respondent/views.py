"""The views of the respondent's form, and their routes."""

from typing import Any

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Conflict, Forbidden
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
    pages = _pages(slug)
    last_page = pages.link(completion.last_page_url(pages.stored))
    done = redirect(last_page, 303)

    def send(submission: dict[str, Any]) -> ResponseReturnValue:
        rate_limits.count("responses")
        try:
            collect.submit(store(), pages.stored, submission)
        except Forbidden:  # The link was admitted, so it exists and must have been used.
            location = pages.link(completion.last_page_url(pages.stored, is_link_used=True))
            return pages.render("thanks", completed=True, used=True), 403, {"Location": location}
        except Conflict:
            return pages.render("closed"), 409
        return done

    # Going back and sending an earlier step again must not bring the answers back on screen.
    if collect.has_counted(store(), pages.stored, request.form.get("submission_id")):
        # Somebody who is only starting may be the next person at the same device.
        return done if "send" in request.form else redirect(f"{last_page}&earlier=yes", 303)
    return _turned_away(pages) or take_step(pages, send)


def thanks(slug: str) -> str:
    pages = _pages(slug)
    completed = completion.is_proof(pages.stored, request.args.get("proof", ""))
    return pages.render("thanks", completed=completed, used="used" in request.args)


def declined(slug: str) -> str:
    return _pages(slug).render("declined")


blueprint = Blueprint("respondent", __name__, url_prefix="/s/<slug>")
blueprint.before_request(_limit_size)
blueprint.add_url_rule("", view_func=start)
blueprint.add_url_rule("", view_func=step, methods=["POST"])
blueprint.add_url_rule("/thanks", view_func=thanks)
blueprint.add_url_rule("/declined", view_func=declined)
