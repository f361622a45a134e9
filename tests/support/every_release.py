"""Surveys in five languages that between them have every kind of release.

The organiser's words are in Greek letters, so any Latin, Chinese or Arabic word on a page is ours.
"""

from dpsurvey.model.languages import OWN_LANGUAGES
from tests.support.combined import when
from tests.support.crowds import answer_with_crowd
from tests.support.waves import next_wave

_OFTEN = ["0", "Σπάνια", "Συχνά"]  # "0" makes it a scale of how often
_PLAIN, _OPTIONAL, _FOLLOWS = {"randomized": False}, {"optional": True}, {"show_if": when("did")}
QUESTIONS = [
    {"text": "Ερώτηση;"} | question
    for question in [
        {"id": "team", "type": "choice", "options": ["Άλφα", "Βήτα", "Γάμα", "Δέλτα"], **_PLAIN},
        {"id": "did", "type": "yes_no", **_PLAIN},
        {"id": "rare", "type": "yes_no"},
        {"id": "told", "type": "yes_no", **_FOLLOWS, **_OPTIONAL},
        {"id": "often", "type": "scale", "options": _OFTEN, **_OPTIONAL},
        {"id": "view", "type": "scale", "options": ["Κακό", "Μέτριο", "Καλό", "Άριστο"]},
        {"id": "used", "type": "multi_choice", "options": ["Χαρτί", "Κινητό"], **_FOLLOWS},
        {"id": "change", "type": "number", "min": -50, "max": 10},
        {"id": "pay", "type": "number", "min": 0, "max": 20000, **_PLAIN},
        {"id": "hidden", "type": "scale", "options": _OFTEN, "stored": False},
        {"id": "any", "type": "any_of", "of": [when("often", "Συχνά"), when("rare")]},
        {"id": "sum", "type": "score", "of": ["often", "hidden"]},
        {"id": "high", "type": "score", "of": ["often", "hidden"], "at_least": 2},
    ]
]
_MERGES = [
    {"question": "view", "answers": ["Καλό", "Άριστο"], "label": "Θετικό", "headline": True},
    {"question": "often", "answers": _OFTEN[1:]},
]
_GENEROUS = [
    {"id": "a", "label": "Strong", "epsilon": 2.001, "budget": 12.3456},
    {"id": "b", "label": "Χαλαρό", "epsilon": 3, "budget": 30},
]
KINDS = {
    "generous": (1200, {"levels": _GENEROUS}),
    "delta": (400, {"delta": 1e-6, "sealed": True, "smallest_group": 60, "randomize_on": "device"}),
    "tiny": (12, {"levels": [{"id": "a", "label": "Light", "epsilon": 0.5}]}),
    "empty": (0, {"access": "invitation"}),
}


def publish_everything(api, store, kind, slug=None):
    """Open one of the `KINDS` of survey, and publish from it by every mechanism."""
    people, settings = KINDS[kind]
    others = {tag: {} for tag in OWN_LANGUAGES[1:]}
    api.open(
        *QUESTIONS,
        slug=slug or kind,
        title="Έρευνα",
        translations=others,
        merges=_MERGES,
        **settings,
    )
    if not people:
        return
    answer_with_crowd(store, api.slug, people)
    api.post("/close").raise_for_status()
    api.post("/releases/joint", {"share": 0.4137}).raise_for_status()
    shares = "gaussian" if "delta" in settings else "laplace"
    for question, mechanism, options in [
        ("told", shares, {"by": "team"}),
        ("change", "laplace", {"by": "team"}),
        ("rare", "laplace", {}),
        ("often", "exponential", {}),
        ("view", "median", {}),
        ("pay", "mean", {}),
        ("did", "above_threshold", {"by": "team", "threshold": 0.125}),
    ]:
        api.release(question, mechanism, 0.0713, **options).raise_for_status()


def publish_study(api, store, slug="study"):
    """Publish three weighted waves of an experiment. The last has changed a question."""
    arm = {"id": "arm", "type": "assigned", "text": "Ομάδα", "options": ["Ένα", "Δύο"]}
    asked = [arm, *QUESTIONS[:2], QUESTIONS[2] | {"show_if": when("arm", "Ένα")}, QUESTIONS[5]]
    others = {tag: {} for tag in OWN_LANGUAGES[1:]}
    settings = {"title": "Έρευνα", "translations": others, "merges": _MERGES[:1]}
    api.open(*asked, slug=slug, levels=_GENEROUS, **settings)
    totals = {"team": {"Άλφα": 300, "Βήτα": 200, "Γάμα": 400, "Δέλτα": None}}
    api.http.put(api.path("/weights"), json={"totals": totals, "trim": 3}).raise_for_status()
    for wave in (1, 2, 3):
        if wave == 3:
            asked[2] = asked[2] | {"text": "Άλλη;"}
        if wave > 1:
            next_wave(api, f"{slug}-{wave}", questions=asked)
        answer_with_crowd(store, api.slug, 600, seed=wave)
        api.post("/releases/joint", {"share": 1, "by": ["team"]}).raise_for_status()
