"""Releases and what they cost. Both are only ever added to."""

import json
from collections import defaultdict
from fractions import Fraction

from dpsurvey.model.releases import LedgerEntry, Release
from dpsurvey.store.sqlite.tables import Tables

WRITTEN_OFF = "written_off"  # the mechanism of a ledger entry that pays for no known release


class Ledger(Tables):
    def spent(self, survey: int, start: int = 1) -> defaultdict[int, Fraction]:
        """For each level's number, the fraction of its budget that went from release `start` on."""
        sql = "SELECT costs FROM ledger WHERE survey = ? AND release >= ?"
        # Whole numbers add up many times faster than fractions.
        numerators: defaultdict[tuple[str, str], int] = defaultdict(int)
        for (costs,) in self._db.execute(sql, [survey, start]):
            for level, cost in json.loads(costs).items():
                numerator, _, denominator = cost.partition("/")
                numerators[level, denominator] += int(numerator)
        totals: defaultdict[int, Fraction] = defaultdict(Fraction)
        for (level, denominator), total in numerators.items():
            totals[int(level)] += Fraction(total, int(denominator or 1))
        return totals

    def is_written_off(self, survey: int) -> bool:
        sql = "SELECT 1 FROM ledger WHERE survey = ? AND mechanism = ?"
        return self._db.execute(sql, [survey, WRITTEN_OFF]).fetchone() is not None

    def releases(self, survey: int) -> list[Release]:
        """Oldest first."""
        sql = "SELECT body FROM releases WHERE survey = ? ORDER BY number"
        return [Release.model_validate_json(body) for (body,) in self._db.execute(sql, [survey])]

    def made_with(
        self, survey: int, idempotency_key: str, start: int = 1
    ) -> list[tuple[str, Release]]:
        """The releases made under this key, each with the request that made it."""
        rows = self._db.execute(
            "SELECT request, body FROM releases WHERE survey = ? AND idempotency_key = ?"
            " AND number >= ? ORDER BY number",
            [survey, idempotency_key, start],
        )
        return [(request, Release.model_validate_json(body)) for request, body in rows]

    def next_number(self, survey: int) -> int:
        sql = "SELECT coalesce(max(number), 0) + 1 FROM releases WHERE survey = ?"
        return int(self._db.execute(sql, [survey]).fetchone()[0])

    def append(
        self,
        survey: int,
        release: Release,
        entry: LedgerEntry,
        request: str,
        idempotency_key: str | None,
    ) -> None:
        body = release.model_dump_json(exclude_unset=True)
        self._db.execute(
            "INSERT INTO releases VALUES (?, ?, ?, ?, ?)",
            [survey, release.id, body, request, idempotency_key],
        )
        costs = json.dumps({level: str(cost) for level, cost in entry.costs.items()})
        noise, items = json.dumps(entry.noise), json.dumps(entry.items)
        self._db.execute(
            "INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?)",
            [survey, release.id, costs, entry.mechanism, noise, items],
        )
