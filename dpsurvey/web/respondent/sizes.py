"""The sizes of submissions and of their replies, which whoever watches the network can see.

A script pads every submission to one length. A form that is sent without scripts carries padding
of a random length, which the server has put in the page.
"""

import gzip
import json
import math
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import parse_qsl

from flask import Response, request
from werkzeug.datastructures import ImmutableMultiDict

from dpsurvey.errors import InvalidInput, NotFound
from dpsurvey.model.conditions import MAX_OPTIONS
from dpsurvey.model.questions import MAX_QUESTIONS, Question
from dpsurvey.model.responses import MAX_RESPONSE_BYTES
from dpsurvey.model.survey import Survey
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web.context import store
from dpsurvey.web.respondent.fields import fields_of, most_bytes

# With padding that ranges over 50 times what the answers can change, at least 49 in 50 submissions
# have a length that is equally likely whatever the answers.
PADDING_RATIO = 50
# This is for the submission's id, the edition, the level, the invitation, the draw and their names.
_ENVELOPE_BYTES = 256
_MOST_FIELDS = MAX_QUESTIONS * (MAX_OPTIONS + 3)  # Reading millions of tiny ones would be slow.
_LONGEST_NUMBER = -999_999_999.99
_SPARE_BYTES = 48  # for each value that a program sends: its punctuation, indentation and report
# One of these letters takes two bytes in the page and six in a request, which keeps the page light.
_WIDE_LETTERS = dict(enumerate("бгджзлфя" * 32))
_WIDE_BYTES = len("%D0%B1")


def _json_bytes(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode())


def _longest_report(question: Question) -> int:
    ids = [option.id for option in question.choices]
    if not question.multiple:
        reports: list[object] = [*ids, _LONGEST_NUMBER]
    elif question.randomized:
        reports = [dict.fromkeys(ids, value) for value in question.item_values]
    else:
        reports = [ids]
    return max(map(_json_bytes, [*reports, *question.silences]))


def padded_length(survey: Survey) -> int:
    """Return the length to which the scripts pad the body of every submission to this survey."""
    if survey.randomize_on == "server":
        return _ENVELOPE_BYTES + most_bytes(fields_of(survey))
    reports = (len(f'"{q.id}":,') + _longest_report(q) for q in survey.stored_questions)
    return _ENVELOPE_BYTES + sum(reports)


def padding_range(survey: Survey) -> int:
    """Return the most bytes of random padding that the form can send without scripts."""
    levels = [len(level.id) for level in survey.levels]
    return PADDING_RATIO * (most_bytes(fields_of(survey)) + max(levels) - min(levels))


@dataclass(frozen=True)
class Padding:
    """Random letters, cut in two. The page holds both parts, and the form sends only the first.

    So the page has one size wherever the cut is, and compresses equally well.
    """

    sent: str
    kept: str

    @classmethod
    def draw(cls, most: int) -> "Padding":
        """Make padding whose length in a request is drawn evenly from 0 to `most` bytes."""
        wide = secrets.token_bytes(most // _WIDE_BYTES).decode("latin-1").translate(_WIDE_LETTERS)
        narrow = secrets.token_hex(_WIDE_BYTES // 2)
        wides, narrows = divmod(secrets.randbelow(most + 1), _WIDE_BYTES)
        return cls(wide[:wides] + narrow[:narrows], narrow[narrows:] + wide[wides:])


def of_one_length(page: str, length: int) -> Response:
    """Pad a page that shows somebody's answers, and keep proxies from compressing it."""
    response = Response(page.encode().ljust(length), mimetype="text/html")
    response.cache_control.no_transform = True
    # A proxy that ignores no-transform still leaves alone what is gzipped. Level 0 only wraps it.
    if request.accept_encodings["gzip"]:
        response.set_data(gzip.compress(response.get_data(), compresslevel=0))
        response.content_encoding = "gzip"
    return response


def _sent_by_a_program(question: Question) -> int:
    """Return the most bytes that an answer takes by its ids. Escaping at most triples them."""
    each = [3 * len(option.id.encode()) for option in question.choices] or [0]
    values = each if question.multiple else [max(each)]
    return sum(len(question.id) + value + _SPARE_BYTES for value in values)


def _body_limit(survey: Survey, is_form: bool) -> int:
    """Return the most that a submission to this survey can need, in whole steps of 64 KiB."""
    from_page = padded_length(survey)
    if is_form and survey.randomize_on == "server":
        from_page += padding_range(survey)
    from_program = 4 * _ENVELOPE_BYTES + sum(map(_sent_by_a_program, survey.questions))
    return math.ceil(max(from_page, from_program) / MAX_RESPONSE_BYTES) * MAX_RESPONSE_BYTES


def _large_form() -> ImmutableMultiDict[str, str]:
    """Read a large form without its padding, whose decoding would take 30 times its size."""
    text = re.sub("&padding=[^&]*", "", request.get_data().decode())
    if text.count("&") > _MOST_FIELDS:
        raise InvalidInput.at("body", "has more fields than any form")
    return ImmutableMultiDict(parse_qsl(text, keep_blank_values=True))


def limit_body(slug: str, is_form: bool) -> None:
    """Let this request's body be as large as its survey can need, and no larger."""
    request.max_content_length = MAX_RESPONSE_BYTES
    length = math.inf if "Transfer-Encoding" in request.headers else request.content_length or 0
    # Our form is never sent in parts, of which Werkzeug would put a large one in a temporary file.
    if length <= MAX_RESPONSE_BYTES or request.mimetype == "multipart/form-data":
        return
    with suppress(NotFound):
        survey = life_cycle.last_known(store(), slug).survey
        request.max_content_length = _body_limit(survey, is_form)
        if is_form:
            request.form = _large_form()
