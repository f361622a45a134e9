"""A survey with known reports, whose scale has options to merge."""

from tests.support.api import NEARLY_PLAIN, SCHOOL, store_reports

FAIR = {
    "id": "fair",
    "type": "scale",
    "text": "I am treated fairly",
    "options": ["Disagree", "Neutral", "Agree", "Strongly agree"],
    "optional": True,
}
AGREE = {"question": "fair", "answers": ["Agree", "Strongly agree"]}
# For each school, the people who reported each option and then those who skipped.
PEOPLE = [[20, 20, 80, 40, 40], [100, 40, 10, 10, 40]]


def open_with_reports(api, store, people=PEOPLE, **settings):
    """Open a survey that is randomized so little that its reports can stand for the answers."""
    schools = SCHOOL | {"options": [*SCHOOL["options"], "Law", "Music"][: len(people)]}
    api.open(FAIR, schools, **{"levels": NEARLY_PLAIN} | settings)
    cells = {(0, n, school): own for school, row in enumerate(people) for n, own in enumerate(row)}
    store_reports(store, api.slug, cells)


def set_merges(api, *merges):
    return api.http.put(api.path("/merges"), json={"merges": merges})
