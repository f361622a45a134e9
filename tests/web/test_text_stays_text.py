import xml.etree.ElementTree as ET
from contextlib import closing

import pytest
from flask import Response

from dpsurvey.service.access import tokens
from tests.support import site
from tests.support.api import EVERY_TYPE

# Breaks out of any quoted attribute or raw-text element, and upsets any second formatting.
EVIL = "é\" evil=\"1' evil='1></script></title></textarea><evil>]]>{{1233+4}}%(x)s{x}"
OPTIONS = [f"{EVIL}a", f"{EVIL}b"]
QUESTIONS = [
    question | {"text": EVIL} | ({"options": OPTIONS} if "options" in question else {})
    for question in EVERY_TYPE
]
QUESTIONS += [
    QUESTIONS[0] | {"id": "more", "show_if": {"question": "school", "answers": OPTIONS[1:]}}
]
ANSWERS = site.ANSWERS | {"drinks": OPTIONS[0], "used": OPTIONS, "school": OPTIONS[0]}
SETTINGS = dict.fromkeys(("title", "description", "closing_words", "support_contacts"), EVIL) | {
    "levels": [{"id": f"l{n}", "label": f"{EVIL}{n}", "epsilon": n} for n in (1, 2)],
    "completion": {"code": EVIL, "url": "https://example.org/\"evil=\"1'evil='1><evil>"},
}


def assert_is_text(path, response):
    assert response.status_code < 500, path
    for name, value in response.headers:
        assert value.isascii() and value.isprintable(), (path, name)
        assert "<evil" not in value and 'evil="' not in value, (path, name)
    if response.mimetype == "text/html":
        assert not site.soup(response).select("evil, [evil]"), path
        assert "]]&gt;1237" not in response.get_data(as_text=True), path
    elif response.mimetype == "image/svg+xml":
        for element in ET.fromstring(response.data).iter():
            assert not element.tag.endswith("evil") and "evil" not in element.attrib, path


@pytest.mark.slow
def test_organisers_text_stays_text_everywhere(app, api, store, organiser, data):
    site.add_surveys(api, QUESTIONS, ANSWERS, **SETTINGS)
    tokens.create(store, EVIL)
    client = site.signed_in(app, f"a{EVIL}", "owner").client
    pages = list(site.crawl(app, client))
    with closing(site.Checkpoint(data, client)) as checkpoint:
        sent = [(path, page) for _, path, _, page in site.submissions(client, checkpoint, pages)]
    for _, method, path in site.routes(app, ["closed"]):
        if method == "GET" and path.startswith("/api/"):
            found = api.http.get(path)
            pages += [(path, Response(found.content, found.status_code, dict(found.headers)))]
    for path, response in pages + sent:
        assert_is_text(path, response)
    showing = {path for path, page in pages + sent if EVIL in site.soup(page).get_text()}
    assert showing >= {
        *("/admin", "/admin/accounts", "/admin/accounts/remove", "/admin/tokens", "/admin/log"),
        *("/admin/s/open", "/admin/s/open/publish", "/admin/s/draft/ethics"),
        *("/s/open", "/s/device", "/s/closed/results"),
    }


def test_a_name_in_a_message_stays_text(organiser):
    organiser.visit("/admin/accounts")
    organiser.press("Add the account", {"name": EVIL})
    assert f"Give this link to {EVIL}" in organiser.text
    assert_is_text("accounts", organiser.response)
    assert f"The role of {EVIL} is now" in organiser.press(f"Make viewer: {EVIL}").text
    assert_is_text("accounts", organiser.response)


@pytest.mark.parametrize(
    "response",
    [
        Response(f"<p>{EVIL}</p>"),
        Response(f"<a title='{EVIL.replace('<', '&lt;')}'>"),
        Response("<svg><evil/></svg>", mimetype="image/svg+xml"),
        Response(headers={"Content-Disposition": f"attachment; filename={EVIL}"}),
    ],
)
def test_the_check_notices_text_that_is_not_escaped(response):
    with pytest.raises(AssertionError):
        assert_is_text("planted", response)
