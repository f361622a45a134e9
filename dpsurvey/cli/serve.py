"""`dpsurvey serve`."""

import os
import threading
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import click
from flask import Flask
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from dpsurvey.cli.options import data_folder
from dpsurvey.service import accounts, demo, surveys
from dpsurvey.store import Store
from dpsurvey.web import create_app

THREADS = 32
CATCH_UP_SECONDS = 30


def _keep_catching_up(store: Store) -> None:
    while True:
        time.sleep(CATCH_UP_SECONDS)
        surveys.catch_up(store)


def _worker_app(data: Path) -> Flask:
    app = create_app({"DATA": data})
    threading.Thread(target=_keep_catching_up, args=[app.extensions["store"]], daemon=True).start()
    return app


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
@click.option("--workers", type=click.IntRange(1, 64), help="Processes.  [default: up to 2]")
@click.option("--demo", "with_demo", is_flag=True, help="Add a survey with simulated respondents.")
@data_folder
def command(host: str, port: int, workers: int | None, with_demo: bool, data: Path) -> None:
    """Create or migrate the data folder, and serve."""
    # Closed before the workers start: a connection must not cross a fork.
    with closing(Store.prepare(data)) as store:
        surveys.catch_up(store)
        demo_slug = demo.add_once(store) if with_demo else None
        setup_code = accounts.new_setup_code(store)
    shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    address = f"http://[{shown}]:{port}" if ":" in shown else f"http://{shown}:{port}"
    click.echo(f"Dashboard: {address}/admin")
    if demo_slug:
        click.echo(f"Demo survey, with simulated respondents: {address}/s/{demo_slug}")
    if setup_code:
        click.echo(f"Create the first account (works once): {address}/admin/setup/{setup_code}")
    server = Granian(
        "dpsurvey",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        workers=workers or min(os.cpu_count() or 1, 2),
        blocking_threads=THREADS,
        websockets=False,
        log_access=False,  # it would hold each respondent's address and time
        log_level=LogLevels.error,
    )
    server.serve(target_loader=partial(_worker_app, data.resolve()), wrap_loader=False)
