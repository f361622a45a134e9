"""The address of the last page, which thanks and gives a completion code only after a response."""

import hmac

from flask import current_app, url_for

from dpsurvey.model.survey import StoredSurvey

# HTTP/2 packs each of these into six bits, so the length of an address does not show its ending.
_EVEN_LETTERS = str.maketrans("012ace", "ghlmnp")


def _proof(stored: StoredSurvey, ending: int) -> str:
    """Return the proof of having answered. All with one code get the same, so it marks nobody."""
    key, message = str(current_app.secret_key), f"completed {stored.key} {ending or ''}".strip()
    return (
        hmac.new(key.encode(), message.encode(), "sha256").hexdigest()[:24].translate(_EVEN_LETTERS)
    )


def last_page_url(stored: StoredSurvey, ending: int, is_link_used: bool = False) -> str:
    """Whoever is refused for a used link gets a code too, as their first reply may be lost."""
    used, proof = "yes" if is_link_used else None, _proof(stored, ending)
    return url_for("respondent.thanks", slug=stored.survey.slug, proof=proof, used=used)


def ending_proved(stored: StoredSurvey, given: str) -> int | None:
    """Return the ending that this is the proof of, if it is a proof."""
    for ending in range(len(stored.survey.endings)):
        if hmac.compare_digest(given.encode(), _proof(stored, ending).encode()):
            return ending
    return None
