"""Downloading a chart as an SVG file.

A chart's address is that of its page, with `chart` naming it. The page is made as usual, and so
under its usual rules of access, and the chart is then sent in its place.
"""

import base64
import hashlib
import textwrap
import unicodedata
from urllib.parse import urlencode

from flask import Response, g, render_template, request
from werkzeug.exceptions import NotFound
from werkzeug.utils import secure_filename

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


def _drawn(chart: Chart) -> str:
    slug = (request.view_args or {}).get("slug")
    stored = survey_at(slug) if slug else None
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


def address(chart: Chart) -> str:
    """Return the address from which this chart of the page being made can be downloaded."""
    if request.method != "GET":
        # What a form sent is not kept, so its page cannot be made again.
        return "data:image/svg+xml;base64," + base64.b64encode(_drawn(chart).encode()).decode()
    named = repr((chart.title, chart.caption)).encode()
    seen = g.setdefault("charts", {})
    seen[named] = seen.get(named, 0) + 1
    name = f"{hashlib.sha256(named).hexdigest()[:8]}-{seen[named]}"
    if request.args.get("chart") == name:
        g.wanted_chart = chart, _drawn(chart)  # It is drawn now, in the language of its page.
    return "?" + urlencode([*request.args.items(multi=True), ("chart", name)])


def send_if_asked(response: Response) -> Response:
    if "chart" not in request.args or "charts" not in g or response.status_code != 200:
        return response
    if "wanted_chart" not in g:
        return Response("This page no longer has that chart.", NotFound.code, mimetype="text/plain")
    chart, drawing = g.wanted_chart
    name = secure_filename(f"{chart.title[:60]} {chart.caption[:30]}") or "chart"
    response.set_data(drawing)
    response.mimetype = "image/svg+xml"
    response.headers.set("Content-Disposition", "attachment", filename=f"{name}.svg")
    return response
