"""A small survey with sections, a grid, a note, an "any of these" and three languages.

Its translations are model-made.
"""

from tests.support.combined import when

_OFTEN = {
    "es": {"Never": "Nunca", "Sometimes": "A veces", "Often": "A menudo"},
    "ar": {"Never": "أبدًا", "Sometimes": "أحيانًا", "Often": "غالبًا"},
}
_STEM = {"en": "How often has someone", "es": "¿Con qué frecuencia alguien", "ar": "كم مرة قام أحد"}


def _row(name, **rest):
    texts = {language: f"{_STEM[language]} {rest[language]}" for language in _STEM}
    return {
        "id": name,
        "type": "scale",
        "text": texts["en"],
        "options": list(_OFTEN["es"]),
        "grid": "often",
        "stored": False,
        "translations": {own: {"text": texts[own], "options": _OFTEN[own]} for own in _OFTEN},
    }


QUESTIONS = [
    {
        "id": "role",
        "type": "choice",
        "text": "What is your role?",
        "help": "Choose the one that takes **most** of your time.",
        "options": ["Student", "Staff"],
        "randomized": False,
        "section": "you",
        "translations": {
            "es": {"text": "¿Cuál es su función?", "options": {"Student": "Estudiante"}},
            "ar": {"text": "ما دورك؟", "options": {"Student": "طالب", "Staff": "موظف"}},
        },
    },
    _row("mocked", en="mocked you?", es="se burló de usted?", ar="بالسخرية منك؟")
    | {"section": "events"},
    _row("shouted", en="shouted at you?", es="le gritó?", ar="بالصراخ عليك؟"),
    {
        "id": "harmed",
        "type": "any_of",
        "text": "Any of these",
        "of": [when(name, "Sometimes", "Often") for name in ("mocked", "shouted")],
    },
    {"id": "told", "type": "yes_no", "text": "Did you tell anybody?", "section": "after"},
    {
        "id": "tutor",
        "type": "yes_no",
        "text": "Was it your tutor?",
        "optional": True,
        "show_if": {"all": [when("role", "Student"), when("told")]},
    },
    {"id": "years", "type": "number", "text": "Years here", "min": 0, "max": 50, "section": "end"},
]
LAYOUT = {
    "sections": [
        {"id": "you", "title": "About you", "translations": {"es": {"title": "Sobre usted"}}},
        {"id": "events", "title": "What happened", "description": "Think of the *last year*."},
        {"id": "after", "title": "Afterwards", "show_if": when("harmed")},
        {"id": "end", "title": "Last of all"},
    ],
    "grids": [
        {
            "id": "often",
            "text": _STEM["en"],
            "translations": {own: {"text": _STEM[own]} for own in _OFTEN},
        }
    ],
    "notes": [
        {
            "id": "help",
            "text": "You can talk to us.",
            "after": "told",
            "show_if": when("told", "no"),
        }
    ],
    "translations": {"es": {"title": "Vida en el campus"}, "ar": {"title": "الحياة الجامعية"}},
    "support_contacts": "Nightline: https://nightline.example",
}
