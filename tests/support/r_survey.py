"""Asking R's survey package for the figures that weighted estimates should have."""

import shutil
import subprocess

import numpy as np
import pytest

from tests.support.needs import skip_unless

_START = """
suppressMessages(library(survey))
d <- read.csv("sample.csv")
say <- function(name, fit) cat(name, sprintf("%.12g", rbind(coef(fit), SE(fit))), "\n")
"""


def as_csv(sample):
    rows = [sample, *zip(*sample.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def results_of(script, sample, folder):
    """Run a script on the columns `d`. Map each name that it says to rows of (estimate, error)."""
    skip_unless(shutil.which("Rscript"), "there is no R on PATH")
    (folder / "sample.csv").write_text(as_csv(sample))
    (folder / "script.R").write_text(_START + script)
    done = subprocess.run(["Rscript", "script.R"], cwd=folder, text=True, capture_output=True)
    skip_unless("there is no package called" not in done.stderr, "R has no survey package")
    assert done.returncode == 0, done.stderr
    lines = map(str.split, done.stdout.splitlines())
    return {name: np.array(numbers, float).reshape(-1, 2) for name, *numbers in lines}


def assert_matches(found, expected):
    found = [own if isinstance(own, dict) else vars(own) for own in found]
    assert [own["estimate"] for own in found] == pytest.approx(expected[:, 0], abs=1e-4)
    assert [own["se"] for own in found] == pytest.approx(expected[:, 1], rel=0.02)
