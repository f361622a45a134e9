"""Questions for surveys that combine answers."""

HIT = {"id": "hit", "type": "yes_no", "text": "Were you hit?", "stored": False}
ABUSE = {
    "id": "abuse",
    "type": "multi_choice",
    "text": "Which of these happened?",
    "options": ["Threats", "Insults", "Teasing"],
    "stored": False,
    "optional": True,
}
HARMED = {
    "id": "harmed",
    "type": "any_of",
    "text": "Harmed in any way",
    "of": [
        {"question": "hit", "answers": ["yes"]},
        {"question": "abuse", "answers": ["Threats", "Insults"]},
    ],
}
TOLD = {
    "id": "told",
    "type": "yes_no",
    "text": "Did you tell anybody?",
    "show_if": {"question": "harmed", "answers": ["yes"]},
}
SAD = {
    "id": "sad",
    "type": "scale",
    "text": "How often are you sad?",
    "options": ["Never", "Sometimes", "Always"],
    "stored": False,
}
TIRED = SAD | {"id": "tired", "text": "How often are you tired?", "optional": True}
MOOD = {"id": "mood", "type": "score", "text": "Mood score", "of": ["sad", "tired"]}
LOW = MOOD | {"id": "low", "text": "Low mood", "at_least": 3}
COMBINING = [HIT, ABUSE, HARMED, TOLD, SAD, TIRED, MOOD, LOW]


def plain(*questions):
    return [question | {"stored": True, "randomized": False} for question in questions]


def when(question, *answers):
    return {"question": question, "answers": list(answers or ["yes"])}
