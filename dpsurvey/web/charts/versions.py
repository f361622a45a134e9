"""The charts of two versions of a question, which the pages call A and B."""

from dataclasses import replace

from dpsurvey.model import headlines
from dpsurvey.model.survey import Survey
from dpsurvey.model.trends import Versions
from dpsurvey.web.charts import comparisons, labels, questions, trends
from dpsurvey.web.charts.layout import Chart


def side_by_side(survey: Survey, found: Versions) -> Chart:
    """Chart the first version's headline in both."""
    question, sides = survey.question(found.first.question), (found.first, found.second)
    top = headlines.headline(survey, question, found.first)
    figures = [headlines.figure_like(top, survey.question(own.question), own) for own in sides]
    rows, axis = questions.laid_out(list(zip("AB", figures, strict=True)), question.bounds)
    for place, own in enumerate(sides):
        how = "randomized" if survey.question(own.question).randomized else "asked directly"
        label = f"{rows[place].label}, {how}"
        rows[place] = replace(rows[place], label=label, hint=f"{own.responses or 0:,} people")
    return Chart(question.text, trends.caption(survey, question, top), "Version", rows, axis)


def gaps(survey: Survey, found: Versions) -> list[comparisons.Gap]:
    question = survey.question(found.first.question)
    return [
        comparisons.Gap(
            "A",
            "B",
            own,
            own.p,
            own.label or (labels.answer(question, own.value) if own.value else ""),
        )
        for own in found.differences
    ]
