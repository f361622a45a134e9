"""Running a survey again. Each wave is a survey of its own, with its own responses and budget."""

from dataclasses import replace

from dpsurvey.model.accounts import COMMAND_LINE, Actor
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.access import log, offices
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Store


def add(store: Store, slug: str, new_slug: object, actor: Actor = COMMAND_LINE) -> StoredSurvey:
    """Add the next wave as a draft, with this one's definition, logo, weights, cuts and people."""
    with store.write() as transaction:
        surveys, earlier = transaction.surveys, offices.owned(transaction, slug, actor)
        survey = earlier.survey.changed(slug=new_slug, closes_at=None)
        life_cycle.check_storable(transaction, survey)
        stored = surveys.add(survey, earlier.simulated)
        surveys.set_logo(stored.key, surveys.logo(earlier.key))
        surveys.set_study(stored.key, earlier.study)
        wave = surveys.make_next_wave(stored.key, earlier.key)
        stored = replace(stored, wave=wave, study=earlier.study, series=earlier.series)
        log.add_to_survey(transaction, actor, "new wave", stored)
    return stored


def all_of(store: Store, stored: StoredSurvey) -> list[StoredSurvey]:
    """List this survey's waves, oldest first. It is among them, and so are any drafts."""
    with store.read() as transaction:
        return transaction.surveys.waves(stored.key)


def suggested_slug(store: Store, stored: StoredSurvey) -> str:
    stem = stored.survey.slug.removesuffix(f"-{stored.wave}")[:58]
    return life_cycle.free_slug(store, f"{stem}-{all_of(store, stored)[-1].wave + 1}")
