"""Surveys at the limits of a definition can be answered, through the nginx that we ship."""

import html
import json
import re
import secrets
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.support.api import Api, assert_refused, definition
from tests.support.browsing import press
from tests.support.nginx import Nginx

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def boxes(questions, options, characters, letter="x", **rest):
    ids = [str(n).ljust(characters, letter) for n in range(options)]
    question = {"type": "multi_choice", "text": "Which?", "options": ids} | rest
    return [question | {"id": str(n).ljust(64, "q")} for n in range(questions)]


LARGEST = {
    "most boxes": boxes(100, 300, 30, randomized=False),
    "longest ids": boxes(29, 30, 300, "📚", optional=True),
}


@pytest.fixture(scope="module")
def nginx(shared_server, tmp_path_factory):
    with Nginx(tmp_path_factory.mktemp("largest") / "nginx", shared_server.port) as running:
        yield running


@pytest.fixture
def opened(shared_server, nginx):
    def open_survey(questions, mode):
        api = Api(nginx.url, shared_server.token, verify=nginx.trust)
        api.slug = f"s{secrets.token_hex(4)}"
        body = definition(*questions, slug=api.slug, randomize_on=mode)
        content = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()
        api.http.post("/api/v1/surveys", content=content).raise_for_status()
        api.post("/open").raise_for_status()
        return api, len(content)

    return open_survey


def envelope():
    return {"submission_id": secrets.token_hex(32), "level": "strongest"}


@pytest.mark.parametrize("shape", LARGEST)
@pytest.mark.parametrize("mode", ["server", "device"])
def test_the_fullest_response_is_counted_and_a_needless_size_is_refused(opened, shape, mode):
    api, size = opened(LARGEST[shape], mode)
    assert size > 0.95 * 2**20
    given = {q["id"]: q["options"] for q in LARGEST[shape]}
    if mode == "device" and shape == "longest ids":
        given = {name: dict.fromkeys(options) for name, options in given.items()}
    body = envelope() | {"answers" if mode == "server" else "reports": given}
    content = json.dumps(body, indent=4).encode()
    assert api.public.post(api.path("/responses"), content=iter([content])).status_code == 201
    assert_refused(api.public.post(api.path("/responses"), content=bytes(16 << 20)), 413, "limit")
    page = api.public.post(f"/s/{api.slug}", data=envelope()).text
    if mode == "device":
        length = json.loads(html.unescape(re.search("data-config='(.*?)'", page)[1]))["length"]
        compact = json.dumps(body | envelope(), ensure_ascii=False, separators=(",", ":")).encode()
        assert len(compact) <= length
        assert api.public.post(api.path("/responses"), content=compact.ljust(length)).is_success
        assert api.read("/count")["responses"] == 2
        return
    all_padding = "".join(
        re.search('name="padding" value="(.*?)" data-rest="(.*?)"', page).groups()
    )
    by_code = [*re.findall(r'name="(\d+)" value="(.*?)"', page), ("padding", all_padding)]
    by_id = [(f"q.{name}", option) for name, options in given.items() for option in options]
    assert len(by_code) == len(by_id) + 1
    for fields in (by_code, by_id):
        form = urlencode([*envelope().items(), ("send", "1"), *fields])
        assert api.public.post(f"/s/{api.slug}", content=form, headers=FORM).status_code == 303
    assert api.read("/count")["responses"] == 3


@pytest.mark.parametrize(
    ("mode", "script"), [("device", True), ("server", True), ("server", False)]
)
def test_a_browser_can_send_1200_boxes(opened, nginx, new_page, mode, script):
    api, _ = opened(boxes(40, 30, 48), mode)
    page = new_page(ignore_https_errors=True, java_script_enabled=script)
    page.goto(f"{nginx.url}/s/{api.slug}")
    page.get_by_role("radio", name="Light").check()
    press(page, "I agree, show the questions")
    options = page.locator("[type=checkbox]:not([value=none])")
    options.evaluate_all("(inputs) => inputs.forEach((input) => (input.checked = true))")
    page.locator("#send").click()
    expect(page.get_by_text("Your response has been counted")).to_be_visible()
    assert api.read("/count")["responses"] == 1
