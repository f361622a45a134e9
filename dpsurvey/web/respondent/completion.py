"""The address of the last page, which thanks and gives a completion code only after a response."""

import hmac

from flask import current_app, url_for

from dpsurvey.model.survey import StoredSurvey


def _proof(stored: StoredSurvey) -> str:
    """Return the proof of having answered. All respondents get the same, so it marks nobody."""
    key = str(current_app.secret_key).encode()
    return hmac.new(key, f"completed {stored.key}".encode(), "sha256").hexdigest()[:24]


def last_page_url(stored: StoredSurvey, is_link_used: bool = False) -> str:
    """Whoever is refused for a used link gets the code too, as their first reply may be lost."""
    used = "yes" if is_link_used else None
    return url_for("respondent.thanks", slug=stored.survey.slug, proof=_proof(stored), used=used)


def is_proof(stored: StoredSurvey, given: str) -> bool:
    return hmac.compare_digest(given.encode(), _proof(stored).encode())
