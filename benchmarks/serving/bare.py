"""A server to compare with: Flask and granian alone, started with the options of `serve`."""

import argparse
import sqlite3
import threading
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from flask import Flask, request
from granian import Granian


def _connect(path: Path | None, url: str | None) -> Any:
    if url:
        import psycopg

        return psycopg.connect(url, autocommit=True)
    db = sqlite3.connect(path, timeout=60, isolation_level=None)
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("PRAGMA synchronous = FULL")
    return db


def create_app(path: Path | None, url: str | None) -> Flask:
    sql = f"INSERT INTO bodies VALUES ({'%s' if url else '?'})"
    app, local = Flask("bare"), threading.local()

    @app.get("/healthz")
    @app.post("/empty")
    def empty() -> tuple[dict[str, str], int]:
        return {}, 201

    @app.post("/insert")
    def insert() -> tuple[dict[str, str], int]:
        if not hasattr(local, "db"):
            local.db = _connect(path, url)
        local.db.execute(sql, [request.get_data()])
        return {}, 201

    return app


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("command", choices=["serve"])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--database")
    for name in ("--port", "--workers", "--threads"):
        parser.add_argument(name, type=int)
    options = parser.parse_args()
    with closing(_connect(options.data, options.database)) as db:
        db.execute(f"CREATE TABLE bodies (body {'bytea' if options.database else 'BLOB'})")
    Granian(
        "bare",
        port=options.port,
        interface="wsgi",
        workers=options.workers,
        blocking_threads=options.threads,
        log_level="error",
    ).serve(target_loader=partial(create_app, options.data, options.database), wrap_loader=False)


if __name__ == "__main__":
    main()
