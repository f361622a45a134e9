"""What the page for analysing a file calls its fields, and how it words a refusal or a note."""

from dataclasses import replace

from dpsurvey.datafiles.formats import Choice
from dpsurvey.errors import Problem

LABELS = {
    "file": "File",
    "sheet": "Sheet",
    "answer": "Column of yes/no reports",
    "design": "How the answers were randomized",
    "p": "Main chance",
    "second_coin": "Second coin",
    "prevalence": "Harmless question’s share of yes",
    "forced_yes": "Chance of a forced yes",
    "forced_no": "Chance of a forced no",
    "epsilon": "Epsilon",
    "p_yes_if_yes": "Chance of a yes if the truth is yes",
    "p_yes_if_no": "Chance of a yes if the truth is no",
    "by": "Compare the subgroups of",
    "weight": "Column of survey weights",
    "regression": "Regression",
    "regress": "Predictors",
    "terms": "More terms",
    "categorical": "Numbers that are groups",
    "reference": "Baselines",
    "yes": "Means yes",
    "no": "Means no",
    "missing": "Means no value",
    "not_missing": "Is a real value",
    "where": "Only rows where",
    "decimal": "Decimal mark",
    "delimiter": "Between columns",
    "encoding": "Encoding",
    "header_row": "Row of names",
    "first_row": "First row",
    "last_row": "Last row",
}
# These remedies suit a form better than the ones that were written for any reader.
_REMEDIES = {
    "no_design": "Choose the one that was used from the list",
    "needs_extra": "Save the file as CSV, or ask whoever runs this server to install pyreadstat",
    "decimal": "Under {decimal}, choose Point for the first or Comma for the second",
    "not_yes_no": "Type each answer into {yes}, {no} or {missing}. If the row "
    "is not a person’s, leave it out with {first_row} or {last_row}",
    "labelled": "For one slope on its codes, type its name and /1 into {terms} instead",
}


def sentences(problem: Problem) -> str:
    """Word a problem with the form's labels. Buttons take the place of a choice's remedy."""
    remedy = "" if isinstance(problem, Choice) else _REMEDIES.get(problem.code, problem.remedy)
    problem = replace(problem, remedy=remedy)
    if problem.field == "file":
        first, _, rest = problem.message.partition(" ")
        message = f"this file {rest}" if first == "it" else f"in this file, {problem.message}"
        problem = replace(problem, where=(), message=message)
    text = problem.worded(lambda field: f"“{LABELS[field]}”")
    return text[:1].upper() + text[1:] + "." * (text[-1] not in ".?")
