"""Downloading a chart as an SVG file.

A chart's address is that of its page, with `chart` naming it. The page is made as usual, and so
under its usual rules of access, and the chart is then sent in its place.
"""

import base64
import hashlib
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlencode

from flask import Response, abort, g, render_template, request
from werkzeug.exceptions import NotFound
from werkzeug.utils import secure_filename

from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.results import notices
from dpsurvey.web import queries
from dpsurvey.web.charts import labels
from dpsurvey.web.charts.layout import Chart
from dpsurvey.web.context import survey_at
from dpsurvey.web.typography import embedded


def _wrapped(text: str, width: int) -> list[str]:
    """Break text into lines. A Chinese character takes the room of two letters."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return textwrap.wrap(text, width * len(text) // (len(text) + wide) if wide else width)


def _drawn(chart: Chart, stored: StoredSurvey | None) -> str:
    if not stored and (slug := (request.view_args or {}).get("slug")):
        stored = survey_at(slug)
    is_private, notes = request.blueprint == "admin", []
    if stored and is_private:
        whom = notices.of_counting(stored) + notices.of_filter(queries.where(stored.survey))
        notes = [own.message for own in whom]
    drawing = render_template(
        "charts/file.svg",
        chart=chart,
        wrap=_wrapped,
        source=embedded(labels.title(stored.survey)) if stored else "",
        simulated=bool(stored and stored.simulated),
        internal=bool(stored) and is_private,
        notes=notes,
    )
    # XML has no way to write these two characters.
    return drawing.replace("\ufffe", "").replace("\uffff", "")


@dataclass
class PageCharts:
    """The charts of the page that is being made. `wanted` names one that is to be sent instead."""

    query: Sequence[tuple[str, str]]
    wanted: str | None
    stored: StoredSurvey | None = None  # By default, it is the survey in the page's address.
    _seen: Counter[bytes] = field(default_factory=Counter)
    _found: tuple[Chart, str] | None = None

    def address(self, chart: Chart) -> str:
        named = repr((chart.title, chart.caption)).encode()
        self._seen[named] += 1
        name = f"{hashlib.sha256(named).hexdigest()[:8]}-{self._seen[named]}"
        if name == self.wanted:
            # It is drawn now, in the language of its page.
            self._found = chart, _drawn(chart, self.stored)
        return "?" + urlencode([*self.query, ("chart", name)])

    def file(self) -> Response:
        """Return the wanted chart, once the page has been made."""
        if not self._found:
            abort(no_such_chart())
        chart, drawing = self._found
        name = secure_filename(f"{chart.title[:60]} {chart.caption[:30]}") or "chart"
        response = Response(drawing, mimetype="image/svg+xml")
        response.headers.set("Content-Disposition", "attachment", filename=f"{name}.svg")
        return response

    @property
    def has_wanted(self) -> bool:
        return self._found is not None


def no_such_chart() -> Response:
    return Response("This page no longer has that chart.", NotFound.code, mimetype="text/plain")


def is_offered(name: str, page: bytes) -> bool:
    """Return whether a page has a link to the chart of this name."""
    return f'{urlencode({"chart": name})}" download>'.encode() in page


@contextmanager
def of_public_page(
    stored: StoredSurvey, query: Sequence[tuple[str, str]], wanted: str | None
) -> Iterator[PageCharts]:
    """Take nothing from the request's address, since other readers will get the same page."""
    g.charts = PageCharts(query, wanted, stored)
    try:
        yield g.charts
    finally:
        del g.charts


def address(chart: Chart) -> str:
    """Return the address from which this chart of the page being made can be downloaded."""
    if "charts" not in g:
        if request.method != "GET":
            # What a form sent is not kept, so its page cannot be made again.
            drawing = base64.b64encode(_drawn(chart, None).encode()).decode()
            return f"data:image/svg+xml;base64,{drawing}"
        g.charts = PageCharts(list(request.args.items(multi=True)), request.args.get("chart"))
    charts: PageCharts = g.charts
    return charts.address(chart)


def send_if_asked(response: Response) -> Response:
    charts: PageCharts | None = g.get("charts")
    if not charts or charts.wanted is None or response.status_code != 200:
        return response
    if not charts.has_wanted:
        return no_such_chart()
    file = charts.file()
    response.set_data(file.get_data())
    response.headers.update(file.headers)
    return response
