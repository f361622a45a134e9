"""Somebody with an authenticator app."""

import pyotp

from tests.support.organiser import PASSWORD


def app_offered(visitor):
    """Open the page, and return the app as it is set up by the link that the QR code has too."""
    link = visitor.visit("/admin/second-factor").page.select_one("a[href^='otpauth:']")
    return pyotp.parse_uri(link["href"])


def turn_on(visitor, at=None):
    """Return the app and the recovery codes."""
    phone = app_offered(visitor)
    visitor.press("Turn it on", {"code": phone.at(at) if at else phone.now(), "current": PASSWORD})
    return phone, [own.text for own in visitor.page.select("#codes code")]
