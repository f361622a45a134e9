"""People who use the pages with no JavaScript: they fill in the forms that they are given."""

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
        self._sent = (form.get("action") or self.response.request.path, values)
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
