"""Where a test's data is kept.

A test names its stores by folders. While it runs against PostgreSQL, each folder stands for a
schema of its own, and is never made.
"""

import hashlib
import shutil
import sqlite3
from contextlib import closing, contextmanager

from dpsurvey.store import DatabaseUrl, open_store
from dpsurvey.store.sql.copying import NUMBERED
from dpsurvey.web import create_app

_server, _schemas, _opened = None, set(), []


@contextmanager
def kept_in(postgres):
    """Let folders stand for schemas in this server, for as long as the block lasts."""
    global _server
    _server = postgres
    try:
        yield
    finally:
        _server = None
        while _opened:
            _opened.pop().close()
        _schemas.clear()


def is_postgres():
    return _server is not None


def schema_of(folder):
    return f"s{hashlib.sha256(bytes(folder)).hexdigest()[:20]}"


def place(folder):
    if _server is None:
        return folder
    if (schema := schema_of(folder)) not in _schemas:
        with _server.as_superuser() as db:
            db.execute(f"CREATE SCHEMA {schema} AUTHORIZATION dpsurvey")
        _schemas.add(schema)
    return DatabaseUrl(f"{_server.url}?options=-csearch_path%3D{schema}")


def flags(folder):
    return ["--database", place(folder).text] if _server else ["--data", folder]


def store_at(folder, **options):
    store = open_store(place(folder), **options)
    _opened.extend([store] if _server else [])
    return store


def app_at(folder):
    app = create_app({"DATABASE": place(folder).text} if _server else {"DATA": folder})
    _opened.extend([app.extensions["store"]] if _server else [])
    return app


def copy(folder, to):
    """Copy a store whole, as somebody would who copies its folder or dumps its database."""
    if _server is None:
        return shutil.copytree(folder, to)
    with closing(store_at(folder)) as source, source.read() as read, closing(store_at(to)) as new:
        last = "SELECT coalesce(max(id), 0) FROM "
        new.fill(read, {name: read.db.run(last + name).fetchone()[0] for name in NUMBERED})
    return to


def files_of(folder):
    """List a store's files. In PostgreSQL those are its tables' and indexes', once flushed."""
    if _server is None:
        return list(folder.iterdir())
    sql = """WITH own AS (
            SELECT oid, reltoastrelid FROM pg_class WHERE relnamespace = %s::regnamespace)
        SELECT pg_relation_filepath(oid) FROM pg_class WHERE relkind IN ('r', 'i', 't')
            AND (oid IN (SELECT oid FROM own) OR oid IN (SELECT reltoastrelid FROM own))"""
    with _server.as_superuser() as db:
        db.execute("CHECKPOINT")
        return [_server.data / name for (name,) in db.execute(sql, [schema_of(folder)])]


def connect(folder):
    """Open a connection that goes round the app, as a block that closes it."""
    if _server is None:
        return closing(sqlite3.connect(folder / "dpsurvey.db", isolation_level=None))
    place(folder)
    db = _server.as_superuser()
    db.execute(f"SET search_path = {schema_of(folder)}")
    return db
