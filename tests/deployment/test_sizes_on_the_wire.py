"""What the owner of a network sees of Chromium's submissions, through nginx with compression on."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.support.api import CAUGHT, COPIED, DRINKS, HOURS, SCHOOL, USED
from tests.support.browsing import press
from tests.support.nginx import Nginx
from tests.support.relay import Relay

AGREE, SEND = "I agree, show the questions", "Send my answers"
PLACES = ["Hall", 'The "old" library', "图书馆的自习室 📚"]
QUESTIONS = [
    *(COPIED, CAUGHT, DRINKS, USED | {"optional": True}, HOURS | {"optional": True}, SCHOOL),
    USED | {"id": "places", "options": PLACES, "randomized": False},
    HOURS | {"id": "debt", "min": -5000, "max": 5000, "randomized": False},
]
TERSE = {"copied": ["No"], "school": ["Arts and Letters"], "places": ["None of these"], "debt": "0"}
WORDY = {"copied": ["Yes"], "caught": ["Yes"], "drinks": ["Monthly"], "used": ["Notes", "Phone"]}
WORDY |= {"hours": "３１,３７", "school": ["Science"], "places": PLACES, "debt": "-4999.99"}
SILENT = TERSE | {"drinks": ["Prefer not to say"], "used": ["Prefer not to say"]}
PEOPLE = [("Light", TERSE), ("Strongest", WORDY), ("Strong", SILENT)]


@pytest.fixture(scope="module")
def nginx(shared_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wire") / "nginx"
    with Nginx(folder, shared_server.port, gzip="on") as running:
        yield running


@pytest.fixture
def send(shared_server, nginx, new_page, request):
    """Opens a survey, and gives a function that answers it and returns the bytes that were seen."""
    api = shared_server.api()
    mode = getattr(request, "param", "server")
    slug = f"wire-{mode}-{request.node.originalname[-30:]}"
    api.open(*QUESTIONS, slug=slug, randomize_on=mode, completion={"code": "C0DE"})

    def answer(level, answers, ending="C0DE", script=True):
        with Relay(nginx.port) as relay:
            page = new_page(ignore_https_errors=True, java_script_enabled=script)
            page.goto(f"{relay.url}/s/{slug}")
            page.get_by_role("radio", name=f"{level} Keeps").check()
            press(page, AGREE)
            for name, given in answers.items():
                box = page.locator(f"#question-{name}")
                if isinstance(given, str):
                    box.locator("input").fill(given)
                for label in given if isinstance(given, list) else ():
                    box.get_by_label(label, exact=True).check()
            padding = "" if script else page.locator("[name=padding]").input_value()
            if script:  # Its request takes a connection of its own, so open that first.
                page.evaluate("fetch('/healthz', {credentials: 'omit'}).then(r => r.text())")
            page.wait_for_load_state("networkidle")
            seen = relay.watch()
            press(page, SEND)
            expect(page.get_by_text(ending).first).to_be_visible()
            page.context.close()
            return seen(), len(quote(padding))

    return answer


@pytest.mark.parametrize("send", ["server", "device"], indirect=True)
def test_with_scripts_the_submission_its_reply_and_the_last_page_have_one_size(send):
    (sizes,) = {send(*person)[0][:4] for person in PEOPLE}
    submission, _, plain_request, _ = sizes
    assert submission > plain_request  # So the request with the body was the one measured.


@pytest.mark.parametrize("send", ["server", "device"], indirect=True)
def test_with_scripts_a_form_with_a_mistake_is_not_sent(send):
    assert send("Light", TERSE | {"copied": ["Yes"]}, "Please answer this question")[0] == ()


def test_without_scripts_the_padding_is_sent_and_replies_have_one_size(send):
    seen = [send(*person, script=False) for person in PEOPLE[:2]]
    assert len({sizes[1:4] for sizes, _ in seen}) == 1
    terse, wordy = (sizes[0] - padding for sizes, padding in seen)
    assert 0 < wordy - terse < 350

    mistakes = [("Light", {}), ("Strongest", WORDY | {"debt": "<<<<<<<<<"})]
    refused = {send(*person, "Please check", script=False)[0][1] for person in mistakes}
    assert len(refused) == 1
