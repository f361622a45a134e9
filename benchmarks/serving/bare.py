"""A server to compare with: Flask and granian alone, started with the options of `serve`."""

import argparse
import sqlite3
import threading
from contextlib import closing
from functools import partial
from pathlib import Path

from flask import Flask, request
from granian import Granian


def create_app(path: Path) -> Flask:
    app, local = Flask("bare"), threading.local()

    @app.get("/healthz")
    @app.post("/empty")
    def empty() -> tuple[dict[str, str], int]:
        return {}, 201

    @app.post("/insert")
    def insert() -> tuple[dict[str, str], int]:
        if not hasattr(local, "db"):
            local.db = sqlite3.connect(path, timeout=60, isolation_level=None)
            local.db.execute("PRAGMA synchronous = FULL")
        local.db.execute("INSERT INTO bodies VALUES (?)", [request.get_data()])
        return {}, 201

    return app


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("command", choices=["serve"])
    parser.add_argument("--data", type=Path)
    for name in ("--port", "--workers", "--threads"):
        parser.add_argument(name, type=int)
    options = parser.parse_args()
    with closing(sqlite3.connect(options.data)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("CREATE TABLE bodies (body BLOB)")
    Granian(
        "bare",
        port=options.port,
        interface="wsgi",
        workers=options.workers,
        blocking_threads=options.threads,
        log_level="error",
    ).serve(target_loader=partial(create_app, options.data), wrap_loader=False)


if __name__ == "__main__":
    main()
