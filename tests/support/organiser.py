"""People who use the pages with no JavaScript: they fill in the forms that they are given."""

import copy
import json
import secrets

from bs4 import BeautifulSoup
from werkzeug.datastructures import MultiDict

NAME, PASSWORD = "organiser", "a long test password"


def _filled_in(form):
    values = MultiDict()
    for control in form.select("input[name], textarea[name], select[name]"):
        if control.name == "textarea":
            values.add(control["name"], control.text)
        elif control.name == "select":
            if option := control.select_one("option[selected]") or control.option:
                values.add(control["name"], option["value"])
        elif control.get("type") not in ("radio", "checkbox") or control.has_attr("checked"):
            values.add(control["name"], control.get("value", ""))
    return values


class Visitor:
    def __init__(self, app, cookies=False):
        self.client = app.test_client(use_cookies=cookies)

    def _arrive(self, response):
        self.response, self.status = response, response.status_code
        is_page = response.mimetype == "text/html"
        self.page = BeautifulSoup(response.text if is_page else "", "html.parser")
        self.text = " ".join(self.page.get_text().split())
        return self

    def visit(self, path):
        return self._arrive(self.client.get(path, follow_redirects=True))

    def press(self, label, fields=None):
        """Change `fields` in the form that has this button, and press it."""
        (button,) = (
            button
            for button in self.page.select("button")
            if button.get("aria-label", button.text.strip()) == label
        )
        form = button.find_parent("form")
        values = _filled_in(form)
        for name, value in (fields or {}).items():
            assert form.find(attrs={"name": name}), f"the form has no field {name}"
            values.setlist(name, value if isinstance(value, list) else [value])
        if button.has_attr("name"):
            values[button["name"]] = button.get("value", "")
        action = button.get("formaction") or form.get("action")
        self._sent = (action or self.response.request.path, values)
        return self.resend()

    def resend(self):
        """As on a reload or a second click."""
        path, values = self._sent
        return self._arrive(self.client.post(path, data=values, follow_redirects=True))

    def value(self, name):
        return _filled_in(self.page).getlist(name)

    def ticked(self, name):
        """The labels of the ticked options."""
        return [own.parent.text for own in self.page.select(f"[name='{name}'][checked]")]


class Organiser(Visitor):
    @classmethod
    def first(cls, app, setup_code):
        organiser = cls(app, cookies=True).visit(f"/admin/setup/{setup_code}")
        return organiser.press("Create account", {"name": NAME, "password": PASSWORD})

    def builder(self, slug="campus"):
        return Builder(self.visit(f"/admin/s/{slug}/edit"))

    def start_building(self, title=None):
        """Press the button on the page of a new survey."""
        return Builder(self.press("Start building", {"title": title} if title else None))


class Builder:
    """One tab of the builder. It edits the working copy and sends it, as the page's scripts do."""

    def __init__(self, organiser):
        self._client = organiser.client
        self.start = json.loads(organiser.page.select_one("#start").string)
        self.work, self.reply = self.start["work"], self.start["state"]
        self._base, self._state = copy.deepcopy(self.work), self.reply

    def __getitem__(self, name):
        """Find an entry or a row by its id."""
        parts = (own for entry in self.work["entries"] for own in (entry, *entry["rows"]))
        return next(part for part in parts if part["id"] == name)

    def new(self, name, text, kind="question", options=(), **fields):
        options = [{"key": secrets.token_hex(4), "label": label} for label in options]
        given = {"key": secrets.token_hex(4), "id": name, "kind": kind, "text": text}
        given |= {"type": "yes_no", "options": options}
        return copy.deepcopy(self.start["blank"]) | given | fields

    def add(self, *arguments, **fields):
        self.work["entries"].append(self.new(*arguments, **fields))
        return self

    def change(self, name, **fields):
        self[name].update(fields)
        return self

    def save(self, prefer=None, **fields):
        self.work |= fields
        sent = {"survey": self.start["survey"], "version": self._state["version"]}
        sent |= {"base": self._base, "work": self.work, "prefer": prefer}
        self._sent = (self._state["address"], json.dumps(sent))
        return self.resend()

    def resend(self):
        """As when the reply was lost."""
        address, body = self._sent
        response = self._client.post(
            address, data=body, headers={"X-CSRFToken": self.start["token"]}
        )
        self.status, self.reply = response.status_code, response.json
        if self.status == 200:
            self.work |= self.reply["changes"]
            self._base, self._state = copy.deepcopy(self.work), self.reply
        return self

    @property
    def notes(self):
        return " ".join(self.reply["notes"])

    @property
    def faults(self):
        """Map the id of each entry with a problem, and its field, to the message."""
        ids = {p["key"]: p["id"] for entry in self.work["entries"] for p in (entry, *entry["rows"])}
        return {
            (ids.get(own["entry"], own["entry"]), own["field"]): own["message"]
            for own in self.reply["faults"]
        }
