"""Driving the pages in Chromium."""

import os
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.organiser import NAME, PASSWORD

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1200, "height": 800}
_WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    page.wait_for_load_state()
    expect(page.locator("[data-outcome=waiting]:visible")).to_have_count(0, timeout=30_000)


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()
    page.wait_for_load_state()


def sign_in(page, server):
    """As the server's first account, which is made if it is not there yet."""
    is_new = page.goto(server.setup_link).ok
    if not is_new:
        page.goto(f"{server.url}/admin")
    page.get_by_label("Name").fill(NAME)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Create account" if is_new else "Sign in")
    return page


def violations(page):
    options = {"runOnly": _WCAG_22_AA, "resultTypes": ["violations"]}
    found = Axe().run(page, options=options).response["violations"]
    return [(rule["id"], node["html"][:200]) for rule in found for node in rule["nodes"]]


def check_page(page, name):
    """Meets WCAG 2.2 AA and fits the screen: light on a phone, and dark on a desktop.

    With SCREENSHOTS set to a folder, a picture of each is saved there.
    """
    before = page.viewport_size
    page.evaluate(
        "document.querySelectorAll('details:not([open])').forEach(d => d.classList.add('shut'))"
    )
    for device, size, scheme in (("phone", PHONE, "light"), ("desktop", DESKTOP, "dark")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        page.evaluate("document.querySelectorAll('.shut').forEach(d => d.open = true)")
        assert violations(page) == [], f"{name} on a {device}"
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], name
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name}-{device}.png", full_page=True)
    page.evaluate("document.querySelectorAll('.shut').forEach(d => d.open = false)")
    page.set_viewport_size(before)
    page.emulate_media(color_scheme="light")
