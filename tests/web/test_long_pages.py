"""Results that are too long for one page come in parts, which together leave nothing out."""

import random
from collections import Counter

import pytest

from dpsurvey.web import paging
from tests.support import places, site
from tests.support.api import store_reports
from tests.support.organiser import Visitor
from tests.support.staff import plain

pytestmark = pytest.mark.slow
UNITS, OPTIONS = 12, 6
QUESTIONS = [
    *({**plain(f"q{n}", *"abcdef"), "text": f"Question {n}?"} for n in range(4)),
    plain("unit", *(f"Unit {n}" for n in range(UNITS))),
]


def answer(api, store):
    draws = random.Random(api.slug)
    people = ((1, *draws.choices(range(OPTIONS), k=4), n % UNITS) for n in range(600))
    store_reports(store, api.slug, Counter(people))


@pytest.fixture
def survey(api, store):
    api.open(*QUESTIONS)
    answer(api, store)
    for own in QUESTIONS[:-1]:
        for by in ({}, {}, {"by": "unit"}):
            api.release(own["id"], share=0.08, **by).raise_for_status()
    api.post("/waves", {"slug": "second"}).raise_for_status()
    api.slug = "second"
    api.post("/open").raise_for_status()
    answer(api, store)


def parts_from(visitor, path):
    """Follow each part's link to the next, and return their pages."""
    pages = [visitor.visit(path).page]
    while link := pages[-1].select_one("a[rel=next]"):
        pages.append(visitor.visit(path.partition("?")[0] + link["href"].partition("#")[0]).page)
        assert visitor.status == 200
    return pages


def charts(pages):
    """Collect the rows of all charts. A part may repeat a chart, or have some of its rows."""
    return {own.get_text(" ", True) for page in pages for own in page.select(".chart tbody tr")}


@pytest.mark.parametrize(
    ("path", "part_bytes"),
    [
        ("/s/campus/results", 30_000),
        ("/admin/s/campus/compare?question=q1&by=unit", 40_000),
        ("/admin/s/second/trend?question=q1&by=unit", 30_000),
        ("/admin/s/second/report", 30_000),
    ],
)
def test_the_parts_have_every_result_and_their_links_work(
    app, survey, organiser, data, monkeypatch, path, part_bytes
):
    (whole,) = parts_from(organiser, path)
    monkeypatch.setattr(paging, "PART_BYTES", part_bytes)
    reader, base = site.sign_in(places.app_at(data)), path.partition("?")[0]
    parts = parts_from(reader, path)
    assert len(parts) > 1 and charts(parts) == charts([whole]) != set()
    for part in parts:
        for link in part.select("a[href*='part='][href*='#']"):
            address, _, anchor = link["href"].partition("#")
            assert reader.visit(base + address).page.find(id=anchor), link
        for link in part.select(".chart a[download]")[:1]:
            assert reader.client.get(base + link["href"]).mimetype == "image/svg+xml"
    assert reader.visit(f"{path}{'&' if '?' in path else '?'}part=99").status == 404


def test_a_public_report_of_the_largest_split_has_no_part_over_two_megabytes(app, api, store):
    words = "a long label & more " * 4
    answers = plain("q", *({"id": f"a{n}", "label": f"{n} {words}"} for n in range(30)))
    units = plain("unit", *({"id": f"u{n}", "label": f"{n} {words}"} for n in range(300)))
    api.open(answers, units, levels=[{"id": "only", "epsilon": 1, "budget": 100}])
    store_reports(store, "campus", {(0, n % 30, n): 40 for n in range(300)})
    api.release("q", share=1, by="unit").raise_for_status()
    first = Visitor(app).visit("/s/campus/results")
    count = len(first.page.select("nav.parts li"))
    sizes = [len(first.client.get(f"/s/campus/results?part={n}").data) for n in (1, 2, count)]
    assert count > 3 and 1e6 < max(sizes) < 2e6
