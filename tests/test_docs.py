import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from dpsurvey.cli import main
from tests.support.needs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")


def test_every_command_is_in_the_reference():
    commands = main.list_commands(click.Context(main))
    assert "serve" in commands
    assert [name for name in commands if f"`dpsurvey {name}" not in REFERENCE] == []


def test_every_api_route_is_documented(api):
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    paths = api.public.get("/api/v1/openapi.json").json()["paths"]
    tails = [path.replace("/api/v1/surveys/", "/").replace("{slug}", "SLUG") for path in paths]
    assert [tail for tail in tails if tail not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.skipif(not shutil.which("curl"), reason="there is no curl on PATH")
def test_script_in_the_reference_runs(server):
    script = re.search(r"```sh\n(API=.*?)```", REFERENCE, re.DOTALL)[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {"PATH": path, "DPSURVEY_DATA": str(server.data)}
    command = ["sh", "-ec", script.replace("http://127.0.0.1:8000", server.url)]
    printed = subprocess.check_output(command, env=env, text=True)
    assert '"releases":[{"id":1' in printed
