import doctest
import subprocess
import sys

import numpy as np
import pytest

import dpsurvey
from tests.support.needs import ROOT

MANUAL = ROOT / "docs" / "python.md"
WARNER = dpsurvey.design("warner", p=0.75)


def test_examples_in_the_manual_run():
    text = MANUAL.read_text(encoding="utf-8").replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, MANUAL.name, str(MANUAL), 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted and not failed


@pytest.mark.parametrize("name", dpsurvey.__all__)
def test_public_name_exists_and_is_documented(name):
    assert getattr(dpsurvey, name).__doc__
    assert f"dpsurvey.{name}" in MANUAL.read_text(encoding="utf-8")


@pytest.mark.slow
def test_import_is_cheap_and_starts_no_web_app():
    program = (
        "import sys, dpsurvey; assert 'numpy' not in sys.modules;"
        "from dpsurvey import *; assert not {'flask', 'dpsurvey.web'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_missing_reports_designs_and_groups_are_counted():
    design = dpsurvey.design(epsilon=[1, 1, 1, np.nan, 1, 1])
    reports = [1, None, np.nan, 1, 0, 0]
    found = dpsurvey.estimate(reports, design)
    assert (found.responses, found.missing) == (3, 3)
    groups = dpsurvey.compare(reports, design, ["a", "a", "a", "a", "b", np.nan])
    assert (groups.groups, groups.responses, groups.missing) == (["a", "b"], [1, 1], 4)


@pytest.mark.parametrize("reports", [[], [2], [-1], [0.5], [np.inf], ["yes"], [[1]], [[1], 0], 1])
def test_bad_reports_are_refused(reports):
    with pytest.raises(dpsurvey.InvalidInput, match="reports"):
        dpsurvey.estimate(reports, WARNER)


@pytest.mark.parametrize("counts", [[1], [1, -1], [0.5, 1], [1, np.nan]])
def test_bad_counts_are_refused(counts):
    with pytest.raises(dpsurvey.InvalidInput, match="counts"):
        dpsurvey.estimate([0, 1], WARNER, counts=counts)
