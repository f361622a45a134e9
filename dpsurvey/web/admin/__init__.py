"""The organiser's pages. Each module here adds its routes to `frame.blueprint`."""

from flask import Flask

from dpsurvey.web.admin import guard
from dpsurvey.web.admin.frame import blueprint
from dpsurvey.web.context import import_views


def install(app: Flask) -> None:
    import_views(__name__)
    guard.install(app)
    app.register_blueprint(blueprint, url_prefix="/admin")
