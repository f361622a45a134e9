"""A survey's logo and colour, as they are served."""

import itertools
import re

import pytest
from flask import render_template_string
from PIL import ImageColor

from dpsurvey.service.surveys import life_cycle
from dpsurvey.web import assets, palette
from tests.support.pictures import upload


def tokens(stylesheet):
    """The light tokens and the dark ones."""
    rules = re.findall(r":root \{(.*?)\}", stylesheet, re.DOTALL)[:2]
    return [dict(re.findall(r"--([a-z-]+): (#\w+)", rule)) for rule in rules]


def contrast(*colours):
    def linear(byte):
        return byte / 3294.6 if byte <= 10 else ((byte + 14.025) / 269.025) ** 2.4

    channels = (map(linear, ImageColor.getrgb(colour)) for colour in colours)
    low, high = sorted(0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05 for r, g, b in channels)
    return high / low


def test_every_colour_is_legible_with_the_real_stylesheet_in_light_and_dark():
    assert contrast("#767676", "#fff") == pytest.approx(4.54, abs=0.005)  # as WebAIM gives it
    standard = tokens((assets.STATIC / "style.css").read_text())
    assert standard[0]["accent"] == palette.STANDARD_COLOUR
    for channels in itertools.product(("00", "40", "80", "c0", "ff"), repeat=3):
        own = tokens(palette.stylesheet(f"#{''.join(channels)}"))
        for scheme in map(dict.__or__, standard, own):
            for ground in ("page", "card", "tint", "on-accent"):
                assert contrast(scheme["accent"], scheme[ground]) >= 4.5, (channels, ground)
            for ink in ("ink", "soft"):
                assert contrast(scheme[ink], scheme["tint"]) >= 4.5, (channels, ink)


def test_a_legible_colour_is_kept_and_another_keeps_its_hue():
    assert palette.LIGHT.accent("#7a0019") == "#7a0019"
    red, green, blue = ImageColor.getrgb(palette.LIGHT.accent("#ffff00"))
    assert 90 < red == green < 130 and blue == 0


def macros(app, store):
    source = '{% import "parts/look.html" as l %}{{ l.stylesheet(s) }}{{ l.logo(s) }}'
    with app.test_request_context():
        return render_template_string(source, s=life_cycle.get(store, "campus"))


def test_a_survey_with_no_look_adds_nothing_to_a_page(app, store, api):
    api.open()
    assert macros(app, store) == ""


def test_the_look_of_a_draft_is_for_organisers_and_then_for_everybody(
    app, store, api, organiser, viewer, stranger
):
    api.draft()
    organiser.visit("/admin/s/campus/look").press("Save", {"logo": upload(), "colour": "#7a0019"})
    preview = organiser.visit("/admin/s/campus/preview").response.text
    addresses = re.findall(r'(?:href|src)="(.*?)"', macros(app, store))
    assert len(addresses) == 2
    for address in addresses:
        assert address in preview
        assert viewer.client.get(address).status_code == 200
        assert stranger.get(address).location.startswith("/admin/login?")
        assert stranger.get(address.removeprefix("/admin")).status_code == 404
    api.post("/open")
    sheet, logo = map(stranger.get, re.findall(r'(?:href|src)="(.*?)"', macros(app, store)))
    assert (sheet.mimetype, logo.mimetype) == ("text/css", "image/webp")
    assert tokens(sheet.text)[0]["accent"] == "#7a0019"
    for response in (sheet, logo):
        assert response.headers["Cache-Control"] == "no-store"
        assert "Set-Cookie" not in response.headers
