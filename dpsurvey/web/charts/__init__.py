"""Charts of results. They are laid out here, and drawn by the templates in charts/."""

from flask import Flask

from dpsurvey.analysis.breakdown import ALL_PAIRS_UP_TO
from dpsurvey.analysis.p_values import format_p
from dpsurvey.model import headlines, wording
from dpsurvey.web.charts import (
    comparisons,
    files,
    labels,
    numbers,
    questions,
    trends,
    versions,
    waves,
)
from dpsurvey.web.results_language import reading, say


def install(app: Flask) -> None:
    app.jinja_env.globals.update(
        headline=headlines.headline,
        written=numbers.written,
        Written=numbers.Written,
        naming=labels,
        reading=reading,
        say=say,
        draw=questions,
        draw_comparison=comparisons,
        draw_trend=trends,
        draw_waves=waves,
        draw_versions=versions,
        chart_address=files.address,
        ALL_PAIRS_UP_TO=ALL_PAIRS_UP_TO,
        FIRM_WITHIN=wording.FIRM_WITHIN,
    )
    app.jinja_env.filters.update(p_value=format_p, bdi=labels.bdi)
    app.after_request(files.send_if_asked)
