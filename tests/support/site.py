"""Walking the whole app, so that a new route or form is tested without being named."""

import re
import sqlite3
from functools import lru_cache
from urllib.parse import urljoin, urlsplit

from bs4 import BeautifulSoup
from werkzeug.routing import AnyConverter, IntegerConverter

from dpsurvey.model.accounts import Credentials
from dpsurvey.service.access import accounts
from tests.support import places
from tests.support.api import EVERY_TYPE, Api
from tests.support.organiser import NAME, PASSWORD, Organiser, Visitor, _filled_in
from tests.support.stored import query

SLUGS = ("draft", "open", "closed", "sealed", "device")
ANSWERS = {"copied": "no", "drinks": "Never", "used": ["Notes"], "hours": 3, "school": "arts"}


def add_surveys(api, questions=EVERY_TYPE, answers=ANSWERS, **settings):
    """One in each state, named as in SLUGS, with responses and releases where it can have them."""
    api.draft(*questions, slug="draft", plan={"people": 500}, **settings)
    api.open(*questions, slug="device", randomize_on="device", **settings)
    api.open(*questions, slug="sealed", access="invitation", **settings)
    for slug in ("closed", "open"):
        levels = api.open(*questions, slug=slug, **settings)["levels"]
        for number in range(8):
            api.respond(answers, levels[number % len(levels)]["id"]).raise_for_status()
        api.release().raise_for_status()
        api.release("drinks", "exponential").raise_for_status()
        if slug == "closed":
            api.post("/close").raise_for_status()


def sign_in(app, name=NAME, password=PASSWORD, visitor=None):
    visitor = (visitor or Organiser(app, cookies=True)).visit("/admin/login")
    return visitor.press("Sign in", {"name": name, "password": password})


def signed_in(app, name, role):
    accounts.add(app.extensions["store"], Credentials(name=name, password=PASSWORD), role)
    return sign_in(app, name)


def use_link(app, link, password=PASSWORD, **fields):
    """Set a password by a one-time link, in a browser of its own."""
    visitor = Visitor(app, cookies=True).visit(link)
    return visitor.press("Set the password", {"password": password, "again": password} | fields)


def token_of(app, visitor, name="script"):
    """Make a token on the page, and return a script that has it."""
    visitor.visit("/admin/tokens").press("Make the token", {"name": name})
    return Api.in_process(app, visitor.page.select_one("#secret").text)


def add_person(owner, slug, name, role):
    owner.visit(f"/admin/s/{slug}/people")
    return owner.press("Add to the survey", {"name": name, "role": role})


def is_in(visitor):
    return visitor.client.get("/admin").status_code == 200


def csrf_token(visitor):
    return visitor.visit("/admin").value("csrf_token")[0]


def _sample(name, converter, slug):
    if isinstance(converter, AnyConverter):
        return min(converter.items)
    if isinstance(converter, IntegerConverter):
        return 1
    return {"slug": slug, "filename": "style.css"}.get(name, "copied")


def routes(app, slugs=SLUGS):
    """(endpoint, method, path) for every route, and for every survey if it takes one."""
    found = {}
    for rule in app.url_map.iter_rules():
        for slug in slugs:
            values = {name: _sample(name, kind, slug) for name, kind in rule._converters.items()}
            for method in sorted(rule.methods - {"HEAD", "OPTIONS"}):
                found[rule.endpoint, method, rule.build(values)[1]] = None
    # Signing out would end the walk.
    return sorted(found, key=lambda route: route[0] == "admin.sign_out")


def endpoint_of(app, path, method="GET"):
    return app.url_map.bind("").match(urlsplit(path).path, method)[0]


@lru_cache(maxsize=64)
def _parsed(text):
    return BeautifulSoup(text, "html.parser")


def soup(response):
    is_page = response.mimetype == "text/html"
    return _parsed(response.get_data(as_text=True) if is_page else "")


def crawl(app, client):
    """(path, response) for every GET route, and for every link and picture on those pages."""
    waiting = [path for _, method, path in routes(app) if method == "GET"]
    seen = set(waiting)
    for path in waiting:
        response = client.get(path, buffered=True)
        yield path, response
        for link in soup(response).select("a[href^='/'], img[src^='/']"):
            target = (link.get("href") or link["src"]).partition("#")[0]
            if target not in seen:
                seen.add(target)
                waiting.append(target)


def forms(path, response):
    """(method, path, values) for each button of each form, and again with its boxes ticked."""
    for form in soup(response).select("form"):
        values, ticks = _filled_in(form), {}
        for control in form.select("input[name]"):
            name = control["name"]
            if control.get("type") == "radio" or control.has_attr("required"):
                likely = control.get("value") or ("100" if control.get("type") == "number" else "x")
                values[name] = values.get(name) or likely
            if name not in values:
                ticks[name] = control.get("value", "")
        method, action = form.get("method", "get").upper(), urljoin(path, form.get("action", ""))
        for button in form.select("button"):
            pressed = values.copy()
            if button.has_attr("name"):
                pressed[button["name"]] = button.get("value", "")
            target = urljoin(path, button.get("formaction", action))
            verb = button.get("formmethod", method).upper()
            yield verb, target, pressed
            if ticks:
                ticked = pressed.copy()
                ticked.update(ticks)
                yield verb, target, ticked


def send(client, method, path, values):
    if method == "GET":
        return client.get(urlsplit(path).path, query_string=values, buffered=True)
    return client.open(path, method=method, data=values, buffered=True)


def kind_of(name):
    """questions.0.text and questions.1.text are one kind of field."""
    return re.sub(r"\d+", "0", name)


def contents(data, without=()):
    if places.is_postgres():
        names = query(data, "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
        selects = (f"SELECT '{name}' || own::text FROM ONLY {name} own" for (name,) in names)
        rows = [row for (row,) in query(data, " UNION ALL ".join(selects))]
    else:
        with places.connect(data) as db:
            rows = list(db.iterdump())
    return {row for row in rows if not any(name in row[:60] for name in without)}


class Checkpoint:
    """Puts the database back, so that a form which deletes or signs out does not end a walk."""

    def __init__(self, data, client):
        self._live = sqlite3.connect(data / "dpsurvey.db")
        self._copy = sqlite3.connect(":memory:")
        self._live.backup(self._copy)
        self._version = self._live_version()
        self._client, self._cookie = client, client.get_cookie("dpsurvey", path="/admin").value

    def _live_version(self):
        return self._live.execute("PRAGMA data_version").fetchall()

    def go_back(self):
        if self._live_version() != self._version:
            self._copy.backup(self._live)
            self._version = self._live_version()
        self._client.set_cookie("dpsurvey", self._cookie, path="/admin")

    def close(self):
        self._live.close()
        self._copy.close()


def submissions(client, checkpoint, pages):
    """Send each kind of form on these pages, and on the pages that come back.

    Gives (method, path, values, response), and undoes whatever each did.
    """
    waiting = [form for page in pages for form in forms(*page)]
    seen = set()
    for method, path, values in waiting:
        action = values.get("action", "").partition(":")[0]
        kind = (method, urlsplit(path).path, frozenset(map(kind_of, values)), action)
        if kind not in seen:
            seen.add(kind)
            response = send(client, method, path, values)
            waiting += forms(path, response)
            # A confirmation page is reached only by the query in such a redirect.
            if response.status_code == 303 and "preview" in urlsplit(response.location).query:
                waiting += forms(response.location, client.get(response.location))
            checkpoint.go_back()
            yield method, path, values, response
