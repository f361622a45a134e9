"""The reference campus survey, rebuilt with sections, grids, an "any of these" and Spanish.

The Spanish is model-made, and covers the title, the sections and the grids' shared options.
"""

import json

from tests.support.combined import when
from tests.support.needs import reference_file

_SECTIONS = {
    "gender": ("you", "About you", "Sobre usted"),
    "clim0": ("climate", "Life on campus", "La vida en el campus"),
    "har0": ("harassment", "Harassment", "Acoso"),
    "v0": ("violence", "Violence", "Violencia"),
    "who": ("incident", "What happened", "Lo que ocurrió"),
    "witness": ("end", "Last questions", "Últimas preguntas"),
}
_SCALES = {
    "clim": ["Muy en desacuerdo", "En desacuerdo", "Neutral", "De acuerdo", "Muy de acuerdo"],
    "har": ["Nunca", "Una o dos veces", "A veces", "A menudo", "Muchas veces"],
    "v": [],
}


def _shared_words(texts):
    columns = zip(*(text.split() for text in texts), strict=False)
    count = next(number for number, words in enumerate(columns) if len(set(words)) > 1)
    return " ".join(texts[0].split()[:count])


def rebuilt():
    survey = json.loads(reference_file("surveys/campus-climate.json").read_text(encoding="utf-8"))
    questions = {question["id"]: question for question in survey["questions"]}
    survey["grids"], survey["sections"] = [], []
    for name, spanish in _SCALES.items():
        rows = [own for own in questions.values() if own["id"][:-1] == name]
        survey["grids"].append({"id": name, "text": _shared_words([own["text"] for own in rows])})
        for row in rows:
            row["grid"] = name
            if spanish:
                options = dict(zip(row["options"], spanish, strict=True))
                row["translations"] = {"es": {"options": options}}
    for first, (name, title, spanish) in _SECTIONS.items():
        questions[first]["section"] = name
        survey["sections"].append(
            {"id": name, "title": title, "translations": {"es": {"title": spanish}}}
        )
    survey["sections"][4]["show_if"] = when("v2")
    for name in ("who", "where", "reported"):
        del questions[name]["show_if"]
    combined = {"id": "any", "type": "any_of", "text": "Any of these five"}
    combined["of"] = [when(f"v{number}") for number in range(5)]
    survey["questions"].insert(list(questions).index("who"), combined)
    return survey | {"translations": {"es": {"title": "Encuesta sobre el clima del campus"}}}
