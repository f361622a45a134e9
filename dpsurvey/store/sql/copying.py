"""Copying everything from one store to an empty one, which may be of the other back end."""

from dpsurvey.store.sql.responses import COLUMNS, KEYS
from dpsurvey.store.sql.transaction import Transaction

# The columns of every table but those of responses. A table comes after those that it refers to.
TABLES = {
    "settings": "name, value",
    "accounts": "id, name, password_hash, role, totp_secret, totp_step",
    "sessions": "hash, account, started",
    "password_links": "account, hash, made",
    "recovery_codes": "account, hash",
    "tokens": "id, name, hash, created, account",
    "sign_in_failures": "name_hash, count, latest",
    "sent_forms": "hash, arrived, is_done, location, message",
    "actions": "id, at, actor, action, subject, series",
    "offices": "series, is_shared",
    "members": "series, account, role, is_paused",
    "surveys": "id, slug, state, simulated, definition, created_as, opened_as, outline, "
    "unfinished, logo, study, series, wave, last_deleted, revision",
    "releases": "survey, number, body, request, idempotency_key",
    "ledger": "survey, release, costs, mechanism, noise, items, credits, mark",
}
# The tables whose keys the database hands out.
NUMBERED = ("accounts", "actions", "surveys", "tokens")


def copy_all(source: Transaction, target: Transaction) -> None:
    """Copy every row. They go in the order of their keys, so the copy shows no order of arrival."""
    for table, columns in TABLES.items():
        rows = source.db.stream(f"SELECT {columns} FROM {table} ORDER BY 1, 2")
        target.db.insert(table, columns, rows)
    for (survey,) in list(source.db.run("SELECT id FROM surveys ORDER BY id")):
        target.responses.make_room(survey)
        for name, columns in COLUMNS.items():
            sql = f"SELECT {columns} FROM {source.db.table_of(name, survey)} WHERE survey = ?"
            rows = source.db.stream(f"{sql} ORDER BY {KEYS[name]}", survey)
            target.db.insert(target.db.table_of(name, survey), columns, rows)
