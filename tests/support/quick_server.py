"""A real server that starts in a moment, forked from a process that has done the importing."""

import multiprocessing
import os
from functools import cached_property

from dpsurvey.cli import main
from tests.support.server import COMMAND, Server
from tests.support.stored import run

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["dpsurvey.cli.serve", "httpx", "pytest"])


def _serve(arguments, log, env):
    os.setsid()
    os.environ.update(env)
    with open(log, "ab") as file:  # noqa: PTH123
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    multiprocessing.set_start_method("fork", force=True)
    main(arguments)


class _Forked:
    """A forked process with as much of Popen's interface as the tests use."""

    def __init__(self, command, stdout, env, **_):
        arguments = list(map(str, command[len(COMMAND) :]))
        self._process = _FORKS.Process(target=_serve, args=[arguments, stdout.name, env])
        self._process.start()
        self.pid = self._process.pid
        self.terminate, self.kill = self._process.terminate, self._process.kill

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        return self.poll()


class QuickServer(Server):
    start_process = _Forked

    @cached_property
    def token(self):
        return run("token", "create", "tests", "--data", self.data).stdout.strip()
