"""Charts of results. They are laid out here, and drawn by the templates in charts/."""

from flask import Flask

from dpsurvey.analysis.breakdown import ALL_PAIRS_UP_TO
from dpsurvey.analysis.p_values import format_p
from dpsurvey.model import headlines, wording
from dpsurvey.web.charts import comparisons, files, numbers, questions


def install(app: Flask) -> None:
    app.jinja_env.globals.update(
        headline=headlines.headline,
        written=numbers.written,
        draw=questions,
        draw_comparison=comparisons,
        chart_address=files.address,
        ALL_PAIRS_UP_TO=ALL_PAIRS_UP_TO,
        FIRM_WITHIN=wording.FIRM_WITHIN,
    )
    app.jinja_env.filters["p_value"] = format_p
    app.after_request(files.send_if_asked)
