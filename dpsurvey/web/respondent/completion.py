"""The way to the last page, which shows a panel's completion code only to those who answered."""

import hmac

from flask import current_app, url_for

from dpsurvey.model.survey import StoredSurvey


def _proof(stored: StoredSurvey) -> str:
    """The same for every respondent, so that it tells nobody apart."""
    key = str(current_app.secret_key).encode()
    return hmac.new(key, f"completed {stored.key}".encode(), "sha256").hexdigest()[:24]


def last_page_url(stored: StoredSurvey) -> str:
    proof = _proof(stored) if stored.survey.completion else None
    return url_for("respondent.thanks", slug=stored.survey.slug, proof=proof)


def is_proof(stored: StoredSurvey, given: str) -> bool:
    return hmac.compare_digest(given.encode(), _proof(stored).encode())
