"""Analysing a file of reports that were collected elsewhere. The file is not kept."""

import hashlib
from typing import Any, BinaryIO, cast

from flask import render_template, request
from flask.typing import ResponseReturnValue
from flask_login import current_user
from werkzeug.datastructures import ImmutableMultiDict

from dpsurvey.analysis.designs import CLASSICS
from dpsurvey.datafiles import analyse
from dpsurvey.datafiles.formats import MAX_BYTES, ReadOptions
from dpsurvey.datafiles.reader import outline
from dpsurvey.datafiles.text import shortened
from dpsurvey.errors import InvalidInput
from dpsurvey.web.admin import fields, upload_charts, upload_words

_FORM_BYTES = 512 << 10
_TITLE_LENGTH = 100
# What the form's list of designs offers, with the parameters of each.
DESIGNS = {
    "": (),
    **{name: classic.required + classic.optional for name, classic in CLASSICS.items()},
    "epsilon": ("epsilon",),
    "a-and-b": ("p_yes_if_yes", "p_yes_if_no"),
}
_PARAMETERS = [name for own in DESIGNS.values() for name in own]
_DESIGN_FIELDS = ["design", *_PARAMETERS]


def allow_large_file(endpoint: str | None, _: Any) -> None:
    """Allow a signed-in user a large upload, before the CSRF check reads the form."""
    if endpoint == "admin.analyse_file" and current_user.is_authenticated:
        request.max_content_length = MAX_BYTES + _FORM_BYTES


def _text(name: str) -> str | None:
    return request.form.get(name, "").strip() or None


def _lines(name: str) -> tuple[str, ...]:
    lines = (line.strip() for text in request.form.getlist(name) for line in text.splitlines())
    return tuple(dict.fromkeys(filter(None, lines)))


def _row(name: str) -> int | None:
    if (typed := _text(name)) is None:
        return None
    number = fields.whole_number(typed)
    if isinstance(number, str) or not 0 < number <= 2**31:
        raise InvalidInput.at(name, "must be the number of a row")
    return number


def _reading() -> ReadOptions:
    if (decimal := _text("decimal")) not in (None, "point", "comma"):
        raise InvalidInput.at("decimal", "must be point or comma")
    return ReadOptions(
        encoding=_text("encoding"),
        delimiter=_text("delimiter"),
        decimal=cast(Any, decimal),
        sheet=_text("sheet"),
        header_row=_row("header_row"),
        first_row=_row("first_row"),
        last_row=_row("last_row"),
        missing=_lines("missing"),
        not_missing=_lines("not_missing"),
        where=_lines("where"),
    )


def _request(reading: ReadOptions) -> analyse.AnalysisRequest:
    answer, design = _text("answer"), _text("design") or ""
    if answer is None:
        raise InvalidInput.at("answer", "choose the column of yes/no reports")
    if design not in DESIGNS:
        raise InvalidInput.at("design", "must be one of those in the list")
    for name in () if design in CLASSICS else DESIGNS[design]:
        if not _text(name):
            raise InvalidInput.at(name, "is required")
    # With no design chosen, pass on every parameter typed, so that none is silently ignored.
    names = DESIGNS[design] or _PARAMETERS
    return analyse.AnalysisRequest(
        answer=answer,
        design=design if design in CLASSICS else None,
        parameters={name: value for name in names if (value := _text(name))},
        by=_text("by"),
        regress=_lines("regress") + _lines("terms"),
        categorical=_lines("categorical"),
        reference=_lines("reference"),
        yes=_lines("yes"),
        no=_lines("no"),
        reading=reading,
        # A note's button sends its column after the one that is chosen in the list.
        weight=next(reversed(_lines("weight")), None),
    )


def _fingerprint(stream: BinaryIO) -> str:
    stream.seek(0)
    return hashlib.file_digest(cast(Any, stream), "sha256").hexdigest()[:16]


def _read_upload(shown: dict[str, Any]) -> None:
    """Add to `shown` whatever can be learned from the file, as far as the first refusal."""
    if not (file := request.files.get("file")):
        raise InvalidInput("Please choose a file again: it is not kept between two tries")
    stream = cast(BinaryIO, file.stream)
    shown["fingerprint"] = _fingerprint(stream)
    if _text("fingerprint") not in (None, shown["fingerprint"]):
        # What was chosen for one file, such as the code for yes, could misread another.
        request.form = ImmutableMultiDict({"action": "columns"})
        shown |= {"is_new_file": True, "columns": {}, "sheets": ()}
    elif _text("sheet_read") not in (None, _text("sheet")):
        # Another sheet has its own rows and codes, but is likely to be of the same study.
        kept = {name: request.form.get(name, "") for name in ("sheet", *_DESIGN_FIELDS)}
        request.form = ImmutableMultiDict(kept | {"action": "columns"})
    reading = _reading()
    found = outline(stream, reading, _text("answer"), _TITLE_LENGTH)
    shown |= {"columns": found.titles, "sheets": found.sheets, "sheet": found.sheet}
    if found.problems:
        raise InvalidInput(*found.problems)
    if request.form.get("action") != "columns":
        shown["asked"] = _request(reading)
        result = analyse.analyse(stream, shown["asked"])
        shown |= {"result": result, "found": result.as_json(), "file_name": file.filename}


def analyse_file() -> ResponseReturnValue:
    # Without JavaScript a form may come back with no file, and must not lose its choices.
    shown: dict[str, Any] = {
        "columns": {name: shortened(name, _TITLE_LENGTH) for name in _lines("columns")},
        "fingerprint": _text("fingerprint"),
        "sheets": _lines("sheet_read"),
        "sheet": _text("sheet_read"),
        "problems": (),
    }
    if request.method == "POST":
        try:
            _read_upload(shown)
        except InvalidInput as refusal:
            shown["problems"] = refusal.problems
    shown["beside_unweighted"] = upload_charts.beside_unweighted
    words = {"labels": upload_words.LABELS, "worded": upload_words.sentences, "typed": _lines}
    page = render_template(
        "admin/analyse.html", limit=MAX_BYTES >> 20, designs=DESIGNS, **words, **shown
    )
    return page, 422 if shown["problems"] else 200
