"""Charts fit their data, show their uncertainty, and download as SVG."""

from xml.etree import ElementTree

import pytest

from tests.support.api import COPIED, HOURS, NEARLY_PLAIN, SCHOOL, store_reports
from tests.support.merging import FAIR

PLAIN = {"randomized": False, "optional": False}
HOSTILE = "</text><script>&amp; 100%s"


def chart(organiser, path):
    return organiser.visit(f"/admin/s/campus/{path}").page.select_one("table.chart")


def place(mark, name):
    return float(mark[name].rstrip("%"))


def bars(table):
    rows = table.select("tbody tr")
    return {r.th.bdi.text: (place(r.rect, "x"), place(r.rect, "width")) for r in rows if r.rect}


def ticks(table):
    return [own.text for own in table.select("tfoot text")]


def test_two_in_a_hundred_fills_half_of_its_axis(api, store, organiser):
    api.open(COPIED | PLAIN)
    store_reports(store, "campus", {(1, 0): 20, (1, 1): 980})
    table = chart(organiser, "questions/copied")
    assert (ticks(table), bars(table)) == (["0%", "2%", "4%"], {"Yes": (0, 50)})
    # Agresti and Coull's interval for 20 of 1,000 is from 1.28% to 3.09%.
    whisker = table.select_one(".whisker")
    assert (place(whisker, "x1"), place(whisker, "x2")) == pytest.approx((32, 77.3), abs=0.2)
    assert table.select_one("tbody td").text == "2% (1% to 4%)"


def test_choices_are_sorted(api, store, organiser):
    api.open(SCHOOL | {"options": list("ABC")})
    store_reports(store, "campus", {(1, 0): 100, (1, 1): 300, (1, 2): 200})
    assert list(bars(chart(organiser, "questions/school"))) == list("BCA")


@pytest.mark.parametrize(
    ("options", "headline", "sides"),
    [
        (["Bad", "Poor", "Fair", "Good", "Fine"], [], "LLMRR"),
        (["Never", "Once", "Twice", "Often"], [], "LRRR"),
        (["Bad", "Poor", "Fair", "Good"], ["Good"], "LLLR"),
    ],
)
def test_a_scale_keeps_its_order_and_diverges(api, store, organiser, options, headline, sides):
    merges = [{"question": "fair", "answers": headline, "headline": True}] * len(headline)
    api.open(FAIR | PLAIN | {"options": options}, merges=merges)
    store_reports(store, "campus", {(1, n): 100 + 20 * n for n in range(len(options))})
    table = chart(organiser, "questions/fair")
    zero, drawn = place(table.select_one(".reference"), "x1"), bars(table)
    assert list(drawn) == options
    found = ("R" if x >= zero else "L" if x + w < zero + 0.1 else "M" for x, w in drawn.values())
    assert "".join(found) == sides


def test_subgroups_stand_against_the_whole_and_only_a_real_gap_is_called_one(api, store, organiser):
    api.open(COPIED | PLAIN, SCHOOL | {"options": list("ABCD")})
    yes = [100, 200, 204, 1]
    cells = {(1, 0, n): own for n, own in enumerate(yes)} | {(1, 1, 3): 2}
    store_reports(store, "campus", cells | {(1, 1, n): 400 - yes[n] for n in range(3)})
    table = chart(organiser, "compare?question=copied&by=school")
    drawn = bars(table)
    assert list(drawn) == ["Everybody", "A", "B", "C"]
    assert {place(own, "x1") for own in table.select(".reference")} == {drawn["Everybody"][1]}
    assert "D 3 people too few to tell" in organiser.text and "33%" not in organiser.text
    assert [own.text for own in organiser.page.select("#result li")] == [
        f"“Yes” is more common in {name} than in A." for name in "BC"
    ]
    assert "C minus B “Yes”, p = 0.778 no clear difference" in organiser.text
    found = api.read("/breakdown", question="copied", by="school")["differences"]
    assert [own["wording"] for own in found if own["first"] == "C"] == ["firm", "unclear"]


def test_a_mean_is_drawn_on_a_part_of_its_range(api, store, organiser):
    api.open(HOURS | PLAIN | {"max": 1000})
    store_reports(store, "campus", {(1, 3000): 400, (1, 5000): 400})
    low, high = map(int, ticks(chart(organiser, "questions/hours")))
    assert 30 <= low < 40 < high <= 50


@pytest.mark.parametrize(
    "path", ["/admin/s/campus", "/admin/s/campus/questions/school", "/s/campus/results"]
)
def test_every_chart_downloads_as_svg_with_its_numbers_and_its_labels_as_text(
    api, store, organiser, stranger, path
):
    api.open(SCHOOL | {"options": [HOSTILE, "other"]}, levels=NEARLY_PLAIN)
    store_reports(store, "campus", {(0, 0): 300, (0, 1): 100})
    api.release("school", share=1).raise_for_status()
    tables = organiser.visit(path).page.select("table.chart")
    assert tables
    for table in tables:
        address = path + table.select_one("a[download]")["href"]
        reply = organiser.client.get(address)
        assert (
            reply.mimetype == "image/svg+xml"
            and "attachment" in reply.headers["Content-Disposition"]
        )
        drawing = ElementTree.fromstring(reply.data)
        words = " ".join("".join(drawing.itertext()).split())
        assert HOSTILE in words and "75%" in words
        assert not [own for own in drawing.iter() if own.tag.endswith("script")]
        assert ("Internal" in words) == path.startswith("/admin")
        assert stranger.get(address).status_code == (303 if path.startswith("/admin") else 200)
    assert organiser.client.get(f"{path}?chart=gone").status_code == 404
