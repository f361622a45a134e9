"""The tables of releases and their charges. Triggers keep the ledger append-only."""

import json
import secrets
from collections import defaultdict
from fractions import Fraction

from pydantic_core import to_json

from dpsurvey.model.releases import LedgerEntry, Release
from dpsurvey.store.sql.tables import Tables

WRITTEN_OFF = "written_off"  # the mechanism of a ledger entry that pays for no known release
WRITE_OFF_NUMBER = 2**31 - 1  # after every release, so that `spent` counts it from any start


class Ledger(Tables):
    def releases(self, survey: int) -> list[Release]:
        rows = self._run("SELECT body FROM releases WHERE survey = ? ORDER BY number", survey)
        return [Release.model_validate_json(body) for (body,) in rows]

    def next_number(self, survey: int) -> int:
        return (self._value("SELECT max(number) FROM releases WHERE survey = ?", survey) or 0) + 1

    def append(
        self, survey: int, release: Release, entry: LedgerEntry, request: str, key: str | None
    ) -> None:
        fields = release.model_dump(exclude_unset=True)
        if release.noisy_counts:
            fields["noisy_counts"] = release.noisy_counts
        number, body = release.id, to_json(fields).decode()
        self._run("INSERT INTO releases VALUES (?, ?, ?, ?, ?)", survey, number, body, request, key)
        costs = json.dumps({level: str(cost) for level, cost in entry.costs.items()})
        details = map(json.dumps, (entry.noise, entry.items, entry.credits))
        sql = "INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        self._run(sql, survey, number, costs, entry.mechanism, *details, secrets.token_bytes(16))

    def made_with(self, survey: int, key: str, start: int = 1) -> list[tuple[str, Release]]:
        sql = """SELECT request, body FROM releases
            WHERE survey = ? AND idempotency_key = ? AND number >= ? ORDER BY number"""
        rows = self._run(sql, survey, key, start)
        return [(request, Release.model_validate_json(body)) for request, body in rows]

    def spent(self, survey: int, start: int = 1) -> defaultdict[int, Fraction]:
        sql = "SELECT costs FROM ledger WHERE survey = ? AND release >= ?"
        # Whole numbers add up many times faster than fractions.
        numerators: defaultdict[tuple[str, str], int] = defaultdict(int)
        for (costs,) in self._run(sql, survey, start):
            for level, cost in json.loads(costs).items():
                numerator, _, denominator = cost.partition("/")
                numerators[level, denominator] += int(numerator)
        totals: defaultdict[int, Fraction] = defaultdict(Fraction)
        for (level, denominator), total in numerators.items():
            totals[int(level)] += Fraction(total, int(denominator or 1))
        return totals

    def credits(self, survey: int, start: int = 1) -> list[str]:
        sql = """SELECT credits FROM ledger
            WHERE survey = ? AND release >= ? AND credits != '[]' ORDER BY release"""
        return [item for (items,) in self._run(sql, survey, start) for item in json.loads(items)]

    def is_written_off(self, survey: int) -> bool:
        sql = "SELECT 1 FROM ledger WHERE survey = ? AND release = ?"
        return bool(self._value(sql, survey, WRITE_OFF_NUMBER))
