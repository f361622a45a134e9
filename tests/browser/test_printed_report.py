"""The reports on paper, as Chromium prints them and Poppler reads them."""

import bisect
import re
import secrets
import shutil
import subprocess

from dpsurvey.model.outline import LONGEST_COMMENT, LONGEST_OPENING, MAX_FINDINGS
from dpsurvey.store import open_store
from tests.support.api import DRINKS, SCHOOL
from tests.support.browsing import check_page, follow, press, sign_in
from tests.support.crowds import answer_with_crowd, long_survey
from tests.support.needs import skip_unless
from tests.support.waves import next_wave

TERMS_OF_ART = re.compile(
    r"epsilon|ε|δ|laplace|gaussian|mechanism|release|ledger|budget|randomi[sz]|interval"
    r"|differential|confidence|margin|significan|estimate",
    re.IGNORECASE,
)
GENEROUS = [{"id": "only", "epsilon": 2, "budget": 5}]


def printed(page, paper):
    """List the text of each printed page."""
    skip_unless(shutil.which("pdftotext"), "there is no pdftotext on PATH")
    text = subprocess.check_output(["pdftotext", "-", "-"], input=page.pdf(format=paper))
    return [" ".join(own.split()) for own in text.decode().split("\f")[:-1]]


def assert_stands_alone(first):
    assert "responses by" in first and "chose to take part" in first
    assert len(first.split()) < 300
    assert TERMS_OF_ART.findall(first) == []


def answered(server, people, *questions, **settings):
    api = server.api()
    api.open(*questions, slug=f"s{secrets.token_hex(4)}", **settings)
    store = open_store(server.data)
    answer_with_crowd(store, api.slug, people)
    store.close()
    return api


def test_thirty_questions_print_to_twelve_pages_of_which_the_first_stands_alone(
    shared_server, new_page
):
    api, page = answered(shared_server, 1500, *long_survey()), new_page()
    api.post("/releases/joint", {"share": 1}).raise_for_status()
    page.goto(f"{shared_server.url}/s/{api.slug}/report")
    for paper in ("A4", "Letter"):
        pages = printed(page, paper)
        assert len(pages) <= 12
        assert_stands_alone(pages[0])
        text = " ".join(pages)
        assert all(question["text"] in text for question in long_survey())
        assert text.count("Charged, in ε") == 1 and "Download" not in text

    next_wave(api, f"{api.slug}-2")
    store = open_store(shared_server.data)
    answer_with_crowd(store, api.slug, 1500, seed=1)
    store.close()
    api.post("/releases/joint", {"share": 1}).raise_for_status()
    page.goto(f"{shared_server.url}/s/{api.slug}/report")
    pages = printed(page, "Letter")
    assert len(pages) <= 12 and " ".join(pages).count("Wave 1") > len(long_survey())
    assert_stands_alone(pages[0])


def test_the_first_page_is_one_page_with_the_most_that_it_can_hold(shared_server, new_page):
    def words(length):
        """Make text that reaches the limits on words and on characters together."""
        return ("summer " * length)[:length].strip()

    options = [f"{words(290)} {n}" for n in range(3)]
    asked = [DRINKS | {"id": f"q{n}", "text": words(2000), "options": options} for n in range(5)]
    api = answered(shared_server, 600, *asked, SCHOOL, title=words(300), levels=GENEROUS)
    api.post("/releases/joint", {"share": 1}).raise_for_status()
    page = sign_in(new_page(), shared_server)

    def save(count, opening, comment):
        findings = [{"question": f"q{n}", "comment": words(comment)} for n in range(count)]
        outline = {"opening": words(opening), "findings": findings}
        api.http.put(api.path("/outline"), json=outline).raise_for_status()

    def check(next_heading):
        for path in (f"/s/{api.slug}/report", f"/admin/s/{api.slug}/report"):
            page.goto(shared_server.url + path)
            first, second, *_ = printed(page, "Letter")
            assert_stands_alone(first)
            assert second.startswith(next_heading)

    def is_moved(opening):
        save(1, opening, 100)
        return "commentary follows" in api.public.get(f"/s/{api.slug}/report").text

    save(MAX_FINDINGS, LONGEST_OPENING, LONGEST_COMMENT)
    check("The organiser’s commentary")
    longest_that_stays = bisect.bisect(range(LONGEST_OPENING), False, key=is_moved) - 1
    save(1, longest_that_stays, 100)
    assert longest_that_stays > 0
    check(("All results", "The organiser’s commentary"))


def test_a_weighted_first_page_is_still_one_page(shared_server, new_page):
    def words(length):
        return ("summer " * length)[:length].strip()

    options = [f"{words(290)} {n}" for n in range(3)]
    asked = [DRINKS | {"id": f"q{n}", "text": words(2000), "options": options} for n in range(5)]
    school = SCHOOL | {"text": words(2000)}
    api = answered(shared_server, 300, *asked, school, title=words(300), levels=GENEROUS)
    api.post("/releases/joint", {"share": 1, "by": ["school"]}).raise_for_status()
    for path, body in {
        "/weights": {"totals": {"school": {"arts": 3, "science": 2}}},
        "/outline": {"findings": [{"question": own["id"]} for own in asked]},
    }.items():
        api.http.put(api.path(path), json=body).raise_for_status()
    page = new_page()
    page.goto(f"{shared_server.url}/s/{api.slug}/report")
    first, second, *_ = printed(page, "Letter")
    assert_stands_alone(first)
    assert first.count("unweighted") == 5 and second.startswith("All results")


def test_findings_are_chosen_without_scripts_on_an_accessible_page(shared_server, new_page):
    api = answered(shared_server, 300, DRINKS, SCHOOL, levels=GENEROUS)
    api.post("/releases/joint", {"share": 1}).raise_for_status()
    page = sign_in(new_page(java_script_enabled=False), shared_server)
    page.goto(f"{shared_server.url}/admin/s/{api.slug}")
    follow(page, "Report")
    page.get_by_label("Finding 1", exact=True).select_option("school")
    page.get_by_label("Finding 2", exact=True).select_option("drinks")
    page.get_by_label("Comment on finding 2").fill("We will act on this.")
    press(page, "Save")
    press(page, "Move up and save: finding 2")
    follow(page, "Open the public report")
    assert "We will act on this." in page.locator(".findings li").first.inner_text()
    page = sign_in(new_page(), shared_server)
    page.goto(f"{shared_server.url}/admin/s/{api.slug}/outline")
    check_page(page, "outline")
