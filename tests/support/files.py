"""Analysing small files of direct answers, whose right result is a plain count."""

import io
import re
from contextlib import contextmanager
from dataclasses import fields

import openpyxl
import pytest

from dpsurvey.datafiles.analyse import AnalysisRequest, analyse
from dpsurvey.datafiles.formats import ReadOptions
from dpsurvey.errors import InvalidInput


def flagged(problem):
    return problem.worded(lambda field: "--" + field.replace("_", "-"))


class Counted:
    """A file's result: `counts` is (yes, responses, missing), and a group is (yes, responses)."""

    def __init__(self, content, answer="q", **options):
        options = {name: tuple(v) if isinstance(v, list) else v for name, v in options.items()}
        reading = {f.name: options.pop(f.name) for f in fields(ReadOptions) if f.name in options}
        request = AnalysisRequest(answer, "direct", reading=ReadOptions(**reading), **options)
        stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
        result = analyse(stream, request)
        found = result.as_json()
        self.counts = (*_yes_of(found), found["missing"])
        self.groups = {group["value"]: _yes_of(group) for group in found.get("by", [])}
        terms = found.get("regression", {}).get("terms", [])
        self.slopes = {term["name"]: term["estimate"] for term in terms[1:]}
        self.notes = "\n".join(map(flagged, result.notes))


def _yes_of(found):
    return round(found["shares"][0]["estimate"] * found["responses"]), found["responses"]


@contextmanager
def refused(pattern):
    """Expect a refusal that matches when each field that it names is written as a flag."""
    with pytest.raises(InvalidInput) as caught:
        yield
    (problem,) = caught.value.problems
    assert "--" not in problem.message + problem.remedy
    assert re.search(pattern, flagged(problem))


def workbook(*sheets, **titled):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in [*((None, rows) for rows in sheets), *titled.items()]:
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()
