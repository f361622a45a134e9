"""Whether the designs that the planner offers give the margins that it states.

Run `python -m benchmarks.planning [RUNS]`. People are simulated. Everything else is the app's own
code: the design, the randomizing, the store, the estimates and the joint release with its noise.
"""

import random
import secrets
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dpsurvey.model.releases import JointRequest
from dpsurvey.model.responses import Answers
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import comparing, designs
from dpsurvey.service.publishing import publish
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Arrival, Store, open_store

# People, the true share, yes/no questions, and whom respondents must be protected from.
CASES = [(164, 0.03, 4, "organiser"), (164, 0.03, 4, "public"), (900, 0.1, 12, "organiser")]


@dataclass(frozen=True)
class Measured:
    half_width: float  # of the published intervals, on average
    error: float  # that 95% of the published estimates stay within
    coverage: float


def planned(people: int, share: float, questions: int, party: str) -> Survey:
    asked = [
        {"id": f"q{n}", "type": "yes_no", "text": "Has it happened?"} for n in range(questions)
    ]
    plan = {"people": people, "rarest": share, "protect_from": party}
    return Survey.parse({"slug": "trial", "title": "Trial", "questions": asked, "plan": plan})


def measure(store: Store, survey: Survey, runs: int) -> Measured:
    """Run the survey again and again, on people drawn from a population with the rarest share."""
    assert survey.plan and survey.plan.rarest
    people, truth, found = random.Random(0), survey.plan.rarest, []

    def arrival(key: int) -> Arrival:
        given = {q.id: "yes" if people.random() < truth else "no" for q in survey.questions}
        report = Answers(survey, given).randomize(people.randrange(len(survey.levels)))
        return Arrival(key, secrets.token_hex(16), None, report)

    for _ in range(runs):
        slug = life_cycle.create(store, survey.changed(slug=secrets.token_hex(8))).survey.slug
        key = life_cycle.open_survey(store, slug).key
        store.submit([arrival(key) for _ in range(survey.plan.people)])
        releases = publish.release_all(
            store, life_cycle.close_survey(store, slug), JointRequest(share=1)
        )
        found += [release.shares[0] for release in releases if release.shares]
        life_cycle.delete(store, slug)
    return Measured(
        float(np.mean([(own.high - own.low) / 2 for own in found])),
        float(np.quantile([abs(own.estimate - truth) for own in found], 0.95)),
        float(np.mean([own.low <= truth <= own.high for own in found])),
    )


def main(runs: int) -> None:
    head = "People | True share | Questions | Protected from | Design | Budget"
    print(f"| {head} | Stated | Half-width | Error | Coverage |")
    print("|---" * 10 + "|")
    with tempfile.TemporaryDirectory() as folder:
        store = open_store(Path(folder))
        for people, share, questions, party in CASES:
            survey = planned(people, share, questions, party)
            compared = comparing.compare(survey)
            assert compared and survey.plan
            (offer,) = (own for own in compared.offers if own.name == compared.recommended)
            made = designs.designed(survey, survey.plan, offer.name)
            assert made
            found = measure(store, made, runs)
            margins = (offer.accuracy.margin, found.half_width, found.error)
            cells = [people, f"{share:.0%}", questions, party, offer.name, made.levels[0].budget]
            cells += [*(f"{100 * margin:.1f}" for margin in margins), f"{found.coverage:.1%}"]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
        store.close()


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
