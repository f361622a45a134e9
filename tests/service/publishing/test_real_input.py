"""A survey of the 944 people of the American National Election Studies 1996 (public domain)."""

import csv
import json
import random
from concurrent.futures import ThreadPoolExecutor

from tests.support.api import ODDS
from tests.support.needs import reference_file


def test_anes_1996_from_answers_to_releases(shared_server):
    people = list(csv.DictReader(reference_file("data/anes96.csv").read_text().splitlines()))
    survey = json.loads(reference_file("surveys/anes96.json").read_text())
    api = shared_server.api()
    api.open(**survey)
    ids = [question["id"] for question in survey["questions"]]
    levels = random.Random(0).choices(list(ODDS), [25, 35, 25, 15], k=len(people))

    def respond(person, level):
        return api.respond({name: person[name] for name in ids}, level).status_code

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(respond, people, levels)) == [201] * 944
    estimates = api.read("/estimates")["questions"]
    jointly = api.post("/releases/joint", {"share": 1}).json()["releases"]
    for name, release in zip(ids, jointly, strict=True):
        for estimated, public in zip(estimates[name]["shares"], release["shares"], strict=True):
            truth = sum(person[name] == estimated["value"] for person in people) / len(people)
            shown = (
                f"{s['estimate']:.3f} ({s['low']:.3f} to {s['high']:.3f})"
                for s in (estimated, public)
            )
            print(name, estimated["value"], f"{truth:.3f}", *shown, sep=" | ")
            # These bounds give a false alarm once in a million, even with Laplace noise's tails.
            assert abs(estimated["estimate"] - truth) < 6 * estimated["se"]
            assert abs(public["estimate"] - truth) < 13 * public["se"]
            if name == "education":
                assert abs(estimated["estimate"] - truth) < 1e-12
