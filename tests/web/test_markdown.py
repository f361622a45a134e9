import pytest
from bs4 import BeautifulSoup

from dpsurvey.web.markdown import markdown


def shown(text):
    return BeautifulSoup(markdown(text), "html.parser")


def test_emphasis_lists_and_line_breaks_are_shown():
    page = shown("# Help\nCall **now**\nor *later*\n\n- one\n- two")
    assert [own.text for own in page.select("strong")] == ["Help", "now"]
    assert (page.em.text, len(page.select("br")), len(page.select("li"))) == ("later", 1, 2)


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("[us](https://example.org/a)", "https://example.org/a"),
        ("See www.example.org.", "http://www.example.org"),
        ("Write to help@example.org", "mailto:help@example.org"),
        ("[Call](tel:+15550100)", "tel:+15550100"),
    ],
)
def test_a_link_tells_its_site_nothing(typed, address):
    assert (shown(typed).a["href"], shown(typed).a["rel"]) == (address, ["noreferrer"])


@pytest.mark.parametrize(
    "typed",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "[x](javascript:alert(1))",
        "[x](JaVaScRiPt:alert(1))",
        "<javascript:alert(1)>",
        "[x](data:text/html,x)",
        "[x](/admin/logout)",
    ],
)
def test_html_and_other_kinds_of_link_stay_text(typed):
    assert {own.name for own in shown(typed).find_all()} == {"p"}
    assert shown(typed).text.strip() == typed


def test_a_picture_is_not_fetched():
    assert not shown("![logo](https://example.org/pixel.png)").select("img, [src]")
