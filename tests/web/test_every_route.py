"""These walk the URL map, so a new route is tested as soon as it exists."""

from urllib.parse import urlsplit

import pytest

from dpsurvey.errors import Unavailable
from dpsurvey.service.access import tokens
from dpsurvey.web.admin.routes import ACCESS
from tests.support import site

# Adding to this list opens a route to the whole internet.
PUBLIC = {
    "static",
    "public.home",
    "public.health",
    "public.results",
    "public.report",
    "public.results_json",
    "look.logo",
    "look.stylesheet",
    "respondent.start",
    "respondent.step",
    "respondent.thanks",
    "respondent.declined",
    "api.submit_response",
    "api.get_openapi",
    "admin.sign_in",
    "admin.set_up",
    "admin.use_password_link",
}
OWNERS_ONLY = {endpoint for endpoint, who in ACCESS.items() if who in ("owners", "administrators")}
VIEWERS_TOO = {endpoint for endpoint, who in ACCESS.items() if who == "any account"}
RELEASE = {"question": "copied", "mechanism": "laplace", "share": "1", "confirm": "key"}


def let_in(app, client, **options):
    """The routes, other than public ones, that do not turn this client away."""
    found = set()
    for endpoint, method, path in site.routes(app):
        if endpoint not in PUBLIC:
            for verb in (method, "HEAD") if method == "GET" else (method,):
                response = client.open(path, method=verb, **options)
                led_to = urlsplit(response.location or "").path
                if response.status_code != 401 and led_to != "/admin/login":
                    found.add(endpoint)
    return found


def stranger_with_csrf_token(app):
    client = app.test_client()
    token = site.soup(client.get("/admin/login")).select_one("[name=csrf_token]")["value"]
    return client, {"data": {"csrf_token": token}}


@pytest.mark.slow
def test_every_route_not_listed_as_public_refuses_a_stranger(app, surveys, organiser, data):
    client, options = stranger_with_csrf_token(app)
    before = site.contents(data)
    assert let_in(app, client, **options) == set()
    assert site.contents(data) == before
    assert app.view_functions.keys() >= PUBLIC


def test_the_walk_notices_a_route_with_no_guard(app):
    app.add_url_rule("/s/<slug>/leak", "leak", lambda slug: "secret")
    app.config["WTF_CSRF_ENABLED"] = False
    assert let_in(app, app.test_client()) == {"leak"}


@pytest.mark.slow
def test_a_revoked_token_opens_nothing(app, store, organiser):
    headers = {"Authorization": f"Bearer {tokens.create(store, 'old')}"}
    client, options = stranger_with_csrf_token(app)
    opened = let_in(app, client, headers=headers, **options)
    assert opened == {name for name in app.view_functions if name.startswith("api.")} - PUBLIC
    tokens.revoke(store, "1")
    assert let_in(app, client, headers=headers, **options) == set()


@pytest.mark.slow
def test_a_session_does_not_open_the_api(app, organiser):
    """The API checks no CSRF token, so it must not act on a cookie."""
    client = app.test_client()
    client.set_cookie("dpsurvey", organiser.client.get_cookie("dpsurvey", path="/admin").value)
    opened = let_in(app, client)
    assert "admin.home" in opened
    assert [name for name in opened if not name.startswith("admin.")] == []


@pytest.mark.parametrize("whose", ["nobody's", "another session's"])
@pytest.mark.slow
def test_every_organisers_form_needs_its_csrf_token(app, surveys, organiser, viewer, data, whose):
    values = RELEASE | ({} if whose == "nobody's" else {"csrf_token": site.csrf_token(viewer)})
    before = site.contents(data)
    posts = [r for r in site.routes(app) if r[1] != "GET" and r[2].startswith("/admin")]
    assert len(posts) > 50
    for _, method, path in posts:
        response = organiser.client.open(path, method=method, data=values)
        assert (response.status_code, "earlier sign-in" in response.text) == (400, True), path
    assert site.contents(data) == before


@pytest.mark.slow
def test_reading_changes_nothing_even_with_a_form_attached(app, surveys, organiser, data):
    before = site.contents(data, without=["actions"])
    for _, method, path in site.routes(app, ["draft", "open"]):
        for verb in ("GET", "HEAD", "OPTIONS") if method == "GET" else ("OPTIONS",):
            response = organiser.client.open(path, method=verb, data=RELEASE, buffered=True)
            assert response.status_code < 500, (verb, path)
    assert site.contents(data, without=["actions"]) == before


@pytest.mark.slow
def test_a_viewer_changes_nothing_and_exports_no_reports(app, surveys, viewer, data):
    values = RELEASE | {"csrf_token": site.csrf_token(viewer), "count": "1", "name": "x"}
    their_own = ["actions", "sessions", "tokens", "sent_forms", "sign_in_failures"]
    before = site.contents(data, without=their_own)
    for endpoint, method, path in site.routes(app):
        if endpoint.startswith("admin.") and endpoint not in PUBLIC:
            if method == "GET":
                is_barred = endpoint in OWNERS_ONLY or "reports" in path
            else:
                is_barred = endpoint not in VIEWERS_TOO
            response = viewer.client.open(path, method=method, data=values, buffered=True)
            assert (response.status_code == 403) == is_barred, (method, path)
    assert site.contents(data, without=their_own) == before


@pytest.mark.slow
def test_a_viewer_is_shown_no_tab_or_button_that_they_cannot_use(app, surveys, viewer):
    pages = {path: page for path, page in site.crawl(app, viewer.client) if "/admin" in path}
    assert "Have you copied?" in pages["/admin/s/open"].text
    for path in ("/admin/accounts", "/admin/s/open/people", "/admin/log", "/admin/s/draft/plan"):
        assert pages[path].status_code == 403
    links = set()
    for path, page in pages.items():
        for method, action, _ in site.forms(path, page):
            endpoint = site.endpoint_of(app, action, method)
            if method == "GET":
                assert endpoint not in OWNERS_ONLY, path
            else:
                assert endpoint in VIEWERS_TOO | PUBLIC, path
        links |= {own["href"] for own in site.soup(page).select("header a, nav a, a.button, th a")}
    for link in (own for own in links if own.startswith("/")):
        assert viewer.client.get(link, follow_redirects=True, buffered=True).status_code != 403, (
            link
        )


@pytest.mark.slow
def test_every_response_has_a_strict_policy_and_is_not_stored(app, store, surveys, organiser):
    token = {"Authorization": f"Bearer {tokens.create(store, 'walk')}"}
    odd = [("", "GET", "/missing"), ("", "PUT", "/healthz"), ("", "GET", "/api/v1/missing")]
    walk = sorted(site.routes(app, ["draft", "open"]) + odd, key=lambda r: r[1] == "DELETE")
    for client, headers in ((app.test_client(), {}), (organiser.client, token)):
        for endpoint, method, path in walk:
            response = client.open(path, method=method, headers=headers, buffered=True)
            assert response.status_code < 500, path
            policy = dict(
                part.strip().split(" ", 1)
                for part in response.headers["Content-Security-Policy"].split(";")
            )
            assert set(policy.values()) <= {"'none'", "'self'"}, path
            assert policy["default-src"] == policy["base-uri"] == "'none'"
            is_framed = endpoint == "admin.preview_survey"  # by the builder
            assert policy["frame-ancestors"] == ("'self'" if is_framed else "'none'")
            assert policy["form-action"] == "'self'"
            assert response.headers["X-Content-Type-Options"] == "nosniff"
            assert endpoint == "static" or response.headers["Cache-Control"] == "no-store", path
            assert path.startswith("/admin") or "Set-Cookie" not in response.headers, path
            page = site.soup(response)
            assert not page.select("style, [style], script:not([src], [type$=json])"), path


@pytest.mark.slow
def test_while_the_database_is_away_every_route_says_so(app, store, api, organiser, monkeypatch):
    def away(*_):
        raise Unavailable("the database cannot be used just now")

    api.open(slug="open")
    form, token = {"csrf_token": site.csrf_token(organiser)}, dict(api.http.headers)
    for name in ("read", "write", "submit"):
        monkeypatch.setattr(store, name, away)
    needless = {"static", "public.home", "api.get_openapi"}
    for endpoint, method, path in site.routes(app, ["open"]):
        sent = {"json": {}} if path.startswith("/api") else {"data": form}
        status = organiser.client.open(path, method=method, headers=token, **sent).status_code
        assert status == 503 or endpoint in needless, (method, path)
    assert organiser.client.get("/admin/missing").status_code == 404
    assert organiser.client.post("/admin/login", data={"name": "x"}).status_code == 503
