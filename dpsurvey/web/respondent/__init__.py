"""The respondent's pages. They set no cookie, and a level or an answer is never in an address."""

from flask import Flask

from dpsurvey.web.respondent.views import blueprint

__all__ = ["blueprint", "install"]


def install(app: Flask) -> None:
    app.register_blueprint(blueprint, url_prefix="/s/<slug>")
