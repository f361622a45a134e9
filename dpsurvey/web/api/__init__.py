"""The JSON API. Each module here adds its routes with `operations.Operation`."""

from flask import Flask

from dpsurvey.web.api.operations import blueprint
from dpsurvey.web.context import import_views
from dpsurvey.web.http import rate_limits

__all__ = ["blueprint", "install"]


def install(app: Flask) -> None:
    import_views(__name__)
    rate_limits.install(app)  # the pages count against the same ones
    app.register_blueprint(blueprint, url_prefix="/api/v1")
