import re
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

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


def test_every_dependency_is_pinned_to_a_version_that_it_allows():
    lines = (ROOT / "requirements-run.txt").read_text().splitlines()
    pins = dict(line.partition(";")[0].lower().split("==") for line in lines if "==" in line)
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert [n for n in map(Requirement, needs) if pins.get(n.name, "0") not in n.specifier] == []
    assert not pins.keys() & {"playwright", "pytest"}
