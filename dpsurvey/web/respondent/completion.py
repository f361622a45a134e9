"""The address of the last page, which shows a completion code only to those who answered."""

import hmac

from flask import current_app, url_for

from dpsurvey.model.survey import StoredSurvey


def _proof(stored: StoredSurvey) -> str:
    """Return the proof of having answered. All respondents get the same, so it marks nobody."""
    key = str(current_app.secret_key).encode()
    return hmac.new(key, f"completed {stored.key}".encode(), "sha256").hexdigest()[:24]


def last_page_url(stored: StoredSurvey) -> str:
    proof = _proof(stored) if stored.survey.completion else None
    return url_for("respondent.thanks", slug=stored.survey.slug, proof=proof)


def is_proof(stored: StoredSurvey, given: str) -> bool:
    return hmac.compare_digest(given.encode(), _proof(stored).encode())
