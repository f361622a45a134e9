"""Answer a ten-question survey with wrk, and read the figures that it prints."""

import json
import secrets
import subprocess
from dataclasses import dataclass
from pathlib import Path

CONNECTIONS = 32
QUESTIONS = [
    *({"id": f"q{n}", "type": "yes_no", "text": f"Question {n}?"} for n in range(5)),
    *({"id": f"q{n}", "type": "scale", "text": "?", "options": list("abcde")} for n in range(5, 9)),
    {"id": "q9", "type": "choice", "text": "?", "options": list("abcde"), "randomized": False},
]
ANSWERS = {question["id"]: "yes" if question["type"] == "yes_no" else "b" for question in QUESTIONS}


@dataclass(frozen=True)
class Run:
    answered: int
    errors: int  # any status but 201, and any connection that failed or timed out
    seconds: float
    p99: float
    slowest: float

    @property
    def rate(self) -> float:
        return self.answered / self.seconds


def start(url: str, seconds: int, connections: int = CONNECTIONS) -> subprocess.Popen[str]:
    """Start wrk, which ends after `seconds`, or sooner on SIGINT."""
    script = Path(__file__).with_name("submit.lua")
    options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "60s", "-s", str(script)]
    arguments = [secrets.token_hex(8), json.dumps(ANSWERS)]
    return subprocess.Popen(
        ["wrk", *options, url, "--", *arguments], stdout=subprocess.PIPE, text=True
    )


def finish(wrk: subprocess.Popen[str]) -> Run:
    return Run(*json.loads(wrk.communicate()[0].splitlines()[-1]))
