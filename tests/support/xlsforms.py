"""Small XLSForms, written as tables with a bar between the cells."""

import io

from openpyxl import Workbook

from dpsurvey.service.surveys import xlsform
from dpsurvey.service.surveys.xlsform.changes import Kind

CHOICES = """
    list_name | name | label
    yn | yes | Yes
    yn | no | No
    abc | a | Apple
    abc | b | Bread
    abc | c | Cheese
"""
CAMPUS = """
    type | name | label | hint | required | relevant | constraint | appearance
    note | welcome | Thank you for **taking part**.
    select_one yn | consent | Do you agree to take part? | | yes
    begin group | main | Your year | Think of the last 12 months. | | ${consent} = 'yes'
    integer | age | How old are you? | | yes | | . >= 16 and . < 100
    select_multiple abc | food | What did you take? | Tick all that apply.
    select_one yn | caught | Were you caught? | | yes | selected(${food}, 'a')
    select_one yn | drove | Did you drive? | | | ${age} >= 18
    text | story | What happened?
    begin group | often | Did you | | | | | table-list
    select_one yn | copied | copy an essay? | | yes
    select_one yn | lied | lie to a tutor? | | yes
    end group
    end group
"""


def table(text):
    rows = text.strip("\n").splitlines()
    return [[cell.strip() or None for cell in row.split("|")] for row in rows]


def workbook(survey, choices=CHOICES, **sheets):
    """Return an xlsx file. Each sheet is a table's text, a list of rows, or None for no sheet."""
    book, saved = Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in {"survey": survey, "choices": choices, **sheets}.items():
        if rows is not None:
            sheet = book.create_sheet(title)
            for row in table(rows) if isinstance(rows, str) else rows:
                sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def read(raw):
    return xlsform.read(io.BytesIO(raw), "form.xlsx")


def imported(*sheets, **more):
    return read(workbook(*sheets, **more))


def told(form):
    """Map the name of each kind of change to what it is about, and that to the detail."""
    return {
        Kind((change.heading, change.sentence)).name: {
            name: detail for detail, names in change.cases for name in names
        }
        for change in form.changes
    }
