"""An experiment that asks one question directly in one arm, and randomized in the other."""

from tests.support.combined import when

ARM = {
    "id": "arm",
    "type": "assigned",
    "text": "Way of asking",
    "options": [{"id": "open", "label": "Bluntly"}, {"id": "veiled", "label": "Gently"}],
}
DIRECT = {
    "id": "direct",
    "type": "yes_no",
    "text": "Did you ever cheat?",
    "randomized": False,
    "show_if": when("arm", "open"),
}
VEILED = {
    "id": "indirect",
    "type": "yes_no",
    "text": "Have you bent the rules?",
    "show_if": when("arm", "veiled"),
}
CHECK = {
    "id": "check",
    "type": "choice",
    "text": "Please pick blue",
    "randomized": False,
    "options": ["Red", "Blue"],
}
EXPERIMENT = [ARM, DIRECT, VEILED]
CODES = {"code": "PAID", "by_answer": [when("check", "Red") | {"code": "INATTENTIVE-1"}]}


def open_next_wave(api):
    """Run the API's survey again, and return the new wave's slug. The API then acts on that."""
    slug = f"{api.slug}-2"
    api.post("/waves", {"slug": slug}).raise_for_status()
    api.slug = slug
    api.post("/open").raise_for_status()
    return slug
