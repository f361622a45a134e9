"""Start granian's worker processes, each with the app and its background threads."""

import multiprocessing
import multiprocessing.util
import os
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.http import HTTP1Settings
from granian.log import LogLevels

from dpsurvey.server import memory
from dpsurvey.server.bridge import Bridge
from dpsurvey.service.health import Health
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Store
from dpsurvey.web import create_app
from dpsurvey.web.http.problems import HeldFaults

if sys.platform != "win32":
    import resource

CONNECTIONS = 4096  # for each worker; more wait in the kernel's queue
STOP_WAIT_SECONDS = 5
CATCH_UP_SECONDS = 2
PROBE_SECONDS = 60
FAULTS_HELD_SECONDS = 3600
_OPEN_FILES = 2 * CONNECTIONS


def _end_with_parent(faults: HeldFaults) -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        faults.write_out()
        os._exit(1)  # whatever was acknowledged is on disk already


def _keep_catching_up(store: Store, health: Health, faults: HeldFaults) -> None:
    """Keep closing surveys that are due, and write out the held faults once an hour."""
    wait, writing_time = CATCH_UP_SECONDS, time.monotonic() + FAULTS_HELD_SECONDS
    probing_time = time.monotonic() + PROBE_SECONDS
    while True:
        time.sleep(wait)
        try:
            is_done = life_cycle.catch_up(store)
        except Exception as error:
            is_done = False
            faults.hold(f"{type(error).__name__} while closing surveys that are due\n")
        # On a full disk each try writes as much as fits, so wait longer after each failure.
        wait = CATCH_UP_SECONDS if is_done else min(2 * wait, 30)
        if time.monotonic() > probing_time:  # A failure is then logged even if nobody asks.
            health.is_well()
            probing_time = time.monotonic() + PROBE_SECONDS
        if wait == 8 * CATCH_UP_SECONDS:  # warn once, at the third failure in a row
            with suppress(OSError):
                print(
                    "The database is away or cannot be rewritten yet, so it may still show the "
                    "order of a closed survey's responses. If it is running, free disk space, or "
                    "end other programs that have it open. The server keeps trying.",
                    file=sys.stderr,
                )
        if time.monotonic() > writing_time:
            faults.write_out()
            writing_time += FAULTS_HELD_SECONDS


def _load(config: Mapping[str, Any]) -> Bridge:
    # A submission needs Python's lock many times. Beside a long page, each wait would be 5 ms.
    sys.setswitchinterval(0.0002)
    app = create_app(config)
    memory.settle()
    faults = app.extensions["held_faults"] = HeldFaults()
    multiprocessing.util.Finalize(None, faults.write_out, exitpriority=0)
    threading.Thread(target=_end_with_parent, args=[faults], daemon=True).start()
    watched = [app.extensions["store"], app.extensions["health"], faults]
    threading.Thread(target=_keep_catching_up, args=watched, daemon=True).start()
    return Bridge(app, app.extensions["store"])


def _set_limits() -> None:
    if sys.platform != "win32":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold true answers
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _OPEN_FILES:
            wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def run(address: str, port: int, workers: int, config: Mapping[str, Any]) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    _set_limits()
    server = Granian(
        "dpsurvey",
        address=address,
        port=port,
        interface=Interfaces.ASGINL,  # ASGI with no lifespan events
        workers=workers,
        backlog=4096,
        backpressure=CONNECTIONS,
        http=HTTPModes.http1,  # with HTTP/2, the limit on connections would limit nothing
        http1_settings=HTTP1Settings(max_buffer_size=128 << 10),
        websockets=False,
        respawn_failed_workers=True,
        respawn_interval=0.5,
        workers_kill_timeout=STOP_WAIT_SECONDS,
        log_access=False,  # it would hold each respondent's address and time
        log_level=LogLevels.error,
    )
    server.serve(target_loader=partial(_load, config), wrap_loader=False)
