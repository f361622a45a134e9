"""Everything that a survey's public results are made from, and a version that is cheap to read.

The version changes whenever the record does. So whatever is made from a record and from nothing
else can be kept until the store gives another version, whichever process changed it.
"""

import hashlib
from dataclasses import dataclass

from dpsurvey.errors import NotFound
from dpsurvey.model.outline import Outline
from dpsurvey.model.releases import Balances, Release
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.publishing.reading import as_read
from dpsurvey.service.publishing.steps import balances
from dpsurvey.store import Store, Transaction


@dataclass(frozen=True)
class WaveRecord:
    stored: StoredSurvey
    releases: list[Release]  # as they are stored
    budget: Balances


@dataclass(frozen=True)
class PublicRecord:
    version: bytes
    stored: StoredSurvey
    releases: list[Release]  # as the public reads them
    budget: Balances
    outline: Outline
    has_logo: bool
    waves: list[WaveRecord]  # those that have published, which may include this one


class _Summary:
    """What can be read of a record without going through its ledgers."""

    def __init__(self, transaction: Transaction, key: int) -> None:
        surveys, ledger = transaction.surveys, transaction.ledger
        opened = [own for own in surveys.waves(key) if own.state != "draft"]
        if not (stored := next((own for own in opened if own.key == key), None)):
            raise NotFound.at("slug", "there is no such survey")
        self.stored, self.outline = stored, surveys.outline(key)
        self.has_logo = bool(surveys.logo(key))
        numbers = {own.key: ledger.next_number(own.key) for own in opened}
        self.waves = [own for own in opened if own.key == key or numbers[own.key] > 1]
        # A ledger only grows. The one charge that can follow its last release is a write-off.
        ledgers = [
            (numbers[own.key], sorted(ledger.spent(own.key, numbers[own.key]).items()))
            for own in self.waves
        ]
        settings = [
            (own.key, own.state, own.simulated, own.revision, own.study.model_dump_json())
            for own in self.waves
        ]
        facts = key, self.outline.model_dump_json(), self.has_logo, settings, ledgers
        self.version = hashlib.sha256(repr(facts).encode()).digest()


def version(store: Store, stored: StoredSurvey) -> bytes:
    """Return the version that the survey's record has now."""
    with store.read() as transaction:
        return _Summary(transaction, stored.key).version


def read(store: Store, stored: StoredSurvey) -> PublicRecord:
    """Read the record and its version from one snapshot. It has the survey as it is by then."""
    with store.read() as transaction:
        found, ledger = _Summary(transaction, stored.key), transaction.ledger
        waves = [
            WaveRecord(own, ledger.releases(own.key), balances(own.survey, ledger.spent(own.key)))
            for own in found.waves
        ]
    (own,) = (wave for wave in waves if wave.stored.key == stored.key)
    return PublicRecord(
        found.version,
        found.stored,
        [as_read(found.stored, release, found.stored.survey) for release in own.releases],
        own.budget,
        found.outline,
        found.has_logo,
        [wave for wave in waves if wave.releases],
    )
