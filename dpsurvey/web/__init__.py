"""The Flask app. A view parses, calls one service and renders."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from flask import Flask
from flask_babel import Babel
from flask_wtf import CSRFProtect

from dpsurvey.service.access import accounts
from dpsurvey.service.health import Health
from dpsurvey.store import DEFAULT_FOLDER, DatabaseUrl, open_store
from dpsurvey.web import assets, charts, first_try, formatting, markdown
from dpsurvey.web.admin import routes as admin
from dpsurvey.web.api import routes as api
from dpsurvey.web.http import headers, problems, rate_limits
from dpsurvey.web.http.bodies import WholeBodyRequest
from dpsurvey.web.http.proxy import Proxy
from dpsurvey.web.public import look
from dpsurvey.web.public import views as public
from dpsurvey.web.respondent import language
from dpsurvey.web.respondent import views as respondent


def create_app(config: Mapping[str, Any] | None = None) -> Flask:
    """Make the app. Beside Flask's settings, `config` takes four of ours.

    `DATA`, `DATABASE`, `PUBLIC_URL` and `PROXY_ADDRESS` mean what the options of `dpsurvey serve`
    do. Their defaults come from the same environment variables.
    """
    app = problems.DiscreetFlask(
        "dpsurvey", template_folder=assets.TEMPLATES, static_folder=assets.STATIC
    )
    app.config.update(
        DATA=os.environ.get("DPSURVEY_DATA") or DEFAULT_FOLDER,
        DATABASE=None if "DATA" in (config or {}) else os.environ.get("DPSURVEY_DATABASE"),
        PUBLIC_URL=os.environ.get("DPSURVEY_PUBLIC_URL"),
        PROXY_ADDRESS=os.environ.get("DPSURVEY_PROXY_ADDRESS"),
        # A builder's form is larger than the survey in it. Routes for respondents lower this.
        MAX_CONTENT_LENGTH=8 << 20,
        MAX_FORM_MEMORY_SIZE=8 << 20,
        SEND_FILE_MAX_AGE_DEFAULT=86400,
        SESSION_COOKIE_NAME="dpsurvey",
        SESSION_COOKIE_SAMESITE="Lax",
        # The CSRF token lasts as long as the session, so a long edit is not lost.
        WTF_CSRF_TIME_LIMIT=None,
        WTF_I18N_ENABLED=False,
    )
    app.config.update(config or {})
    app.request_class = WholeBodyRequest
    app.wsgi_app = first_try.FirstTries(app)  # type: ignore[method-assign]
    if proxy := Proxy.parse(app.config["PUBLIC_URL"], app.config["PROXY_ADDRESS"]):
        app.wsgi_app = proxy.in_front_of(app.wsgi_app)  # type: ignore[method-assign,assignment]
    url = app.config["DATABASE"]
    store = open_store(DatabaseUrl(url) if url else Path(app.config["DATA"]))
    app.extensions.update(store=store, health=Health(store))
    app.secret_key = accounts.secret_key(store)
    store.close()  # A WSGI server may fork next, and a connection must not cross a fork.
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.jinja_env.globals["keeps_history"] = store.keeps_history
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.policies["ext.i18n.trimmed"] = True

    Babel(app, default_translation_directories=str(assets.TRANSLATIONS))
    csrf = CSRFProtect(app)
    # These routes use no cookie, so another site has no session to misuse.
    csrf.exempt(respondent.blueprint)
    csrf.exempt(api.blueprint)
    for part in (
        assets,
        formatting,
        markdown,
        language,
        headers,
        charts,
        problems,
        rate_limits,
        admin,
    ):
        part.install(app)
    look.install(app)
    for blueprint in (public.blueprint, respondent.blueprint, api.blueprint):
        app.register_blueprint(blueprint)
    return app
