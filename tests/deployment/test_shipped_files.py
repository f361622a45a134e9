import re
import shutil
import subprocess
import sys

import pytest

from dpsurvey.cli import serve
from tests.support.needs import ROOT

UNIT = (ROOT / "deploy/dpsurvey.service").read_text()


def test_the_docs_show_the_configuration_that_is_tested():
    assert (ROOT / "deploy/nginx.conf").read_text() in (ROOT / "docs/deployment.md").read_text()


def test_the_unit_sets_only_variables_that_serve_reads():
    variables = set(re.findall(r"^Environment=(\w+)", UNIT, re.MULTILINE))
    assert {"DPSURVEY_DATA"} < variables <= {option.envvar for option in serve.command.params}


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / "dpsurvey.service"
    unit.write_text(UNIT.replace("/opt/dpsurvey/bin/dpsurvey", sys.executable))
    checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert checked.returncode == 0
    assert "dpsurvey" not in checked.stderr
