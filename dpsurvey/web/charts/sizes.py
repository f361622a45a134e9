"""How many bytes of HTML results will take, so that a page can be cut before it is written.

Each figure is a little more than the templates need.
"""

from collections.abc import Iterable, Sequence

from markupsafe import escape

from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey
from dpsurvey.web.charts import labels

ROW, CHART, PHRASE = 800, 1200, 100


def of_text(texts: Iterable[str]) -> int:
    return sum(len(escape(own).encode()) for own in texts)


def of_chart(names: Sequence[str]) -> int:
    return CHART + ROW * len(names) + of_text(names)


def of_phrases(names: Sequence[str]) -> int:
    return PHRASE * len(names) + of_text(names)


def answer_names(survey: Survey, question: Question) -> list[str]:
    """List the labels of a question's answers and merges. A merge also names its members."""
    merges = (labels.members(question, own.answers) for own in survey.merges_of(question.id))
    return [*(labels.answer(question, own.id) for own in question.choices), *merges]


def of_everybody(survey: Survey, question: Question) -> int:
    """Measure the line with the shares of everybody, which a question has if not all answer it."""
    has_line = question.silences and not question.bounds
    return of_phrases(["", "", *answer_names(survey, question)]) if has_line else 0


def of_summary(survey: Survey, question: Question) -> int:
    """Measure a question's heading, sentence and chart."""
    names = answer_names(survey, question)
    rows = [""] if question.main_answer or question.bounds else names
    words = of_text([labels.text(question), max(names, key=len, default="")])
    return ROW + words + of_chart(rows) + of_everybody(survey, question)


def of_split(
    survey: Survey, question: Question, captions: Sequence[str], subgroups: Sequence[str]
) -> list[int]:
    """Measure the pieces of a split: a chart for each caption, then any line for each subgroup."""
    chart, line = of_chart(["", *subgroups]), of_everybody(survey, question)
    charts = [chart + 2 * of_text([own]) for own in captions]
    return charts + [line + of_text([own]) for own in subgroups if line]
